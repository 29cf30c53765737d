package script

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/multilang/internal/process"
)

// stopGrace is how long a stop waits for the topology to take what the program had already printed.
const stopGrace = 5 * time.Second

// A spout emits what its program prints: either as it comes, or from a result once the program has succeeded.
type spout struct {
	result
	streams bool

	child    *child
	block    block // What is left of the last that the child gave.
	schedule process.Schedule
	stopped  time.Time
}

func (d *definition) OpenSpout(_ context.Context, task component.Task) (component.Spout, error) {
	l, err := openLedger(task)
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(l.path(l.Output)); err != nil && d.plan.Clustered {
		task.Log().Warn("the rest of what its program printed is on another host's disk, so it is run again, and lines may be repeated")
		l.held = held{}
		if err := l.save(); err != nil {
			return nil, err
		}
	} else if l.Output != "" {
		task.Log().Info("going on with what its program printed in an earlier run")
	}
	return &spout{
		result:  result{definition: d, ledger: l, source: &tuple.Source{Spout: d.plan.Name}},
		streams: d.per == perLine || d.per == "" && !task.Once(), schedule: process.Schedule{Task: task},
	}, nil
}

func (s *spout) Next(ctx context.Context, limit int) (component.Flow, error) {
	switch {
	case s.child != nil:
		return s.stream(limit)
	case s.task.Stopping():
		if s.job != nil {
			s.task.Log().Warn(`its program had not finished, so none of its output counts; "per": "line" takes lines as they come`)
		}
		return component.Done, s.close()
	case s.Output != "":
		if err := s.emit(limit, 2*readBytes); err != nil || s.Output != "" || s.streams {
			return component.More, err
		}
		return s.finish(), nil
	case s.streams:
		if !s.schedule.Due() {
			return component.Idle, nil
		}
		return component.More, s.startStream()
	case s.job == nil:
		return component.Idle, s.produce(ctx, s.task.Wake, nil, s.checkHeader)
	case s.job.finished():
		return component.More, s.accept(ctx)
	}
	return component.Idle, nil
}

func (s *spout) Close() error {
	if s.child != nil {
		s.child.End(0)
		s.child.windUp(stopGrace)
	}
	return s.close()
}

// checkHeader refuses output of which no record could be read, so that it is not kept for the next run.
func (s *spout) checkHeader(output io.Reader) error {
	split, d, none := newSplitter(output, s.layout.format), s.layout.newDecoder(), tuple.NewBuilder(0)
	for split.scan() {
		for d.awaitsHeader() && len(split.block.text) > 0 {
			if record, err := d.decode(&split.block, none, tuple.Origin{}); err != nil {
				return unreadable(record, err)
			}
		}
	}
	return lost(split.err())
}

func (s *spout) finish() component.Flow {
	if !s.task.Once() && !s.task.Stopping() {
		s.task.Log().Info("its program has finished; the topology runs until it is stopped, which --once would not wait for")
	}
	return component.Done
}

func (s *spout) startStream() error {
	var f *failure
	if s.child, f = s.startChild(s.task); f != nil {
		return s.recoverFrom(f)
	}
	s.child.endInput()
	s.schedule.Started()
	return nil
}

func (s *spout) stream(limit int) (component.Flow, error) {
	c := s.child
	if s.task.Stopping() && s.stopped.IsZero() {
		s.stopped = s.task.Now()
		c.Terminate()
	} else if s.task.Stopping() && s.task.Now().Sub(s.stopped) > stopGrace {
		s.task.Log().Warn(fmt.Sprintf("the lines that it had printed could not all be processed within %s; the rest are dropped", stopGrace))
		return component.Done, nil
	}
	if len(s.block.text) == 0 {
		var open bool
		if s.block, open = c.poll(); !open {
			if s.child = nil; s.succeeded(c.Process) || s.task.Stopping() {
				return s.finish(), nil
			}
			return component.More, s.recoverFrom(s.exit(c.Process))
		} else if len(s.block.text) == 0 {
			return component.Idle, nil
		} else if s.block.unended && !s.succeeded(c.Process) { // It may have been cut short.
			s.block = block{}
		}
	}
	for ; limit > 0 && len(s.block.text) > 0; limit-- {
		if err := emitRecord(s.task, c.decoder, &s.block, s.source); err != nil {
			return component.Done, err
		}
	}
	return component.More, nil
}

// recoverFrom does not restart the program under --once, where that could only repeat its lines.
func (s *spout) recoverFrom(f *failure) error {
	if s.task.Once() {
		return fmt.Errorf("the program %w", &f.Death)
	}
	s.task.Restarted()
	s.schedule.RestartAfter(&f.Death)
	return nil
}
