package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/store"
)

// A Replay chooses the dead letters to feed back in.
type Replay struct {
	Component string // Empty means all.
}

// A ReplayStatus is what became of the dead letters that a Replay chose.
type ReplayStatus struct {
	Replayed int64
	Left     []LeftLetters
}

// LeftLetters are dead letters that cannot be replayed, for one reason.
type LeftLetters struct {
	Component, Reason string
	Count             int64
}

func (l LeftLetters) String() string {
	return fmt.Sprintf("left %s of %q: %s", english.Plural(int(l.Count), "dead letter", ""), l.Component, l.Reason)
}

// A feeder is a spout of dead letters, in the task of the first real one. Each letter is removed by
// the checkpoint that has its effects, so it is replayed exactly once. One that fails is a new letter.
type feeder struct {
	*letterScan
	task    *task
	stage   store.Stage      // As the earlier runs left it.
	streams map[receiver]int // The task's outputs.
}

// A letterScan goes through the dead letters of a replay.
type letterScan struct {
	engine    *Engine
	component string // Empty means all.
	next, end uint64 // The numbers of the letters that are yet to be looked at.
	way       way    // That of the last letter.
	replayed  int64
	left      map[LeftLetters]int64
}

func newLetterScan(e *Engine, component string) *letterScan {
	return &letterScan{engine: e, component: component, left: map[LeftLetters]int64{}}
}

func (e *Engine) prepareReplay() (err error) {
	if len(e.spouts) == 0 {
		return errors.New(`there is nothing to replay: the topology has only "drpc" spouts, and requests make no dead letters`)
	}
	for _, n := range e.nodes {
		n.Settings.Blameless = true // All of them may fail again.
	}
	f := &feeder{letterScan: newLetterScan(e, e.Replay.Component), task: e.spouts[0], streams: map[receiver]int{}}
	f.end = e.store.NextLetter()
	for _, n := range e.nodes {
		for input := range n.Edges {
			f.connect(receiver{n, input})
		}
	}
	e.feeder = f
	f.stage, err = e.store.Stage()
	return err
}

// inputUnread reports whether the end of this run is not that of the input, though the spouts are done.
func (e *Engine) inputUnread() bool { return e.feeder != nil && e.feeder.stage.Reading }

func (e *Engine) replay(ctx context.Context) error {
	f := e.feeder
	defer func() { e.replayed.Store(f.status()) }()
	// With nothing to replay no bolt may run, since the end of a run can make it emit.
	if err := f.visit(func(uint64, *store.Letter) (taken, more bool) { return false, false }); err != nil {
		return err
	} else if f.next == f.end && !f.stage.Replaying && len(f.left) == 0 {
		return e.store.CheckKnown(e.Replay.Component)
	} else if f.next == f.end && !f.stage.Replaying {
		return nil
	}
	if err := e.store.SetStage(store.Stage{Reading: f.stage.Reading, Replaying: true}); err != nil {
		return err
	}
	if err := e.process(ctx); err != nil || e.stopping.Load() {
		return err
	}
	if err := e.store.SweepLetters(); err != nil {
		return err
	}
	return e.store.SetStage(store.Stage{Reading: f.stage.Reading})
}

// visit offers take the next letters that can be replayed, by s.way, and counts those that cannot.
func (s *letterScan) visit(take func(number uint64, letter *store.Letter) (taken, more bool)) error {
	from := s.next
	s.next = s.end
	return s.engine.store.Letters(from, func(number uint64, letter store.Letter) (bool, error) {
		if number >= s.end || !letter.IsOf(s.component) {
			return number < s.end, nil
		}
		reason := s.findWay(&letter)
		if reason == "" && !s.engine.shared.mayReplay(number, &letter, &s.way) {
			reason = "it belongs to another host's share, so replay there too"
		}
		if reason != "" {
			s.left[LeftLetters{Component: letter.Component, Reason: reason}]++
			return true, nil
		}
		taken, more := take(number, &letter)
		if !more {
			if s.next = number; taken {
				s.next++
			}
		}
		return more, nil
	})
}

// Next goes by the appetite of the bolts that the letters are for. That of the others, which get nothing, stays at one tuple.
func (f *feeder) Next(context.Context, int) (component.Flow, error) {
	if f.task.Stopping() || f.next == f.end {
		return component.Done, nil
	}
	room := queueBytes
	return component.More, f.visit(func(number uint64, letter *store.Letter) (taken, more bool) {
		out := f.outlet(letter)
		room -= f.way.build(f.task.use(out), letter)
		f.task.writer.RemoveLetter(number)
		f.replayed++
		return true, room > 0 && out.builder.Len() < out.routes[0].appetite()
	})
}

func (f *feeder) outlet(letter *store.Letter) *outlet {
	out := f.task.streams[f.streams[f.way.receiver]]
	if tasks := f.way.node.tasks; out.direct != nil {
		return out.direct[tasks[letter.Task%len(tasks)].taskID]
	}
	return out
}

func (s *letterScan) status() *ReplayStatus {
	status := &ReplayStatus{Replayed: s.replayed}
	for _, left := range slices.SortedFunc(maps.Keys(s.left), compareLeft) {
		left.Count = s.left[left]
		status.Left = append(status.Left, left)
	}
	return status
}

func compareLeft(a, b LeftLetters) int {
	return slices.Compare([]string{a.Component, a.Reason}, []string{b.Component, b.Reason})
}

// A silentSpout stands in for the real ones during a replay, and only passes barriers.
type silentSpout struct{}

func (silentSpout) Next(context.Context, int) (component.Flow, error) { return component.Done, nil }
