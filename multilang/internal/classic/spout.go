package classic

import (
	"context"
	"fmt"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/acker"
	"github.com/topohost/topohost/multilang/internal/process"
	"github.com/topohost/topohost/multilang/internal/wire"
)

const (
	next       = "next"
	activate   = "activate"
	deactivate = "deactivate"

	// muteAfter is how long the first answer to a command other than next may take. storm.js never
	// answers those that a script does not override. An answer that comes later does no harm.
	muteAfter = time.Second
	// secondSync is how long to wait after an error and a sync, since pystorm may or may not send another.
	secondSync = 50 * time.Millisecond
)

// A spout gives a subprocess one command at a time. The process's turn lasts until its sync.
type spout struct {
	child
	trees   trees
	source  *tuple.Source
	emitted int64
	deaths  int

	turn       string    // The command that is unanswered, or "".
	turnEnds   time.Time // When to stop waiting for the answer, unless zero.
	turnEmits  bool
	answers    map[string]bool // Whether each command is answered, once that is known.
	state      string          // The last of activate and deactivate that this process was sent.
	quietSince time.Time       // When the first next began since an emit, an ack or a fail.
	restUntil  time.Time
	stopSeen   time.Time
	inactive   bool // The topology is.
}

func newSpout(d *Definition, task component.Task) *spout {
	s := &spout{child: newChild(d, task), source: &tuple.Source{Spout: d.plan.Name, Task: task.Index()}, answers: map[string]bool{next: true}}
	s.trees = newTrees(&s.child)
	return s
}

func (s *spout) Next(ctx context.Context, _ int) (component.Flow, error) {
	s.inactive = false
	return s.step(ctx)
}

// Rest implements capability.Rester. The process is still sent its acks and fails, and may emit in answer.
func (s *spout) Rest(ctx context.Context) (settled bool, err error) {
	s.inactive, s.quietSince = true, time.Time{}
	flow, err := s.step(ctx)
	if flow == component.More {
		s.task.Wake()
	}
	return s.state != activate && s.turn == "" && s.trees.pending == 0, err
}

func (s *spout) step(ctx context.Context) (component.Flow, error) {
	if s.conn == nil && s.task.Stopping() {
		return component.Done, nil
	}
	if err := s.revive(ctx); s.conn == nil {
		return component.Idle, err
	}
	death, err := s.receive(s.turn != "" && s.turnEnds.IsZero(), func(m *wire.Message) error { return s.handle(ctx, m) })
	if death != nil {
		return component.More, s.recoverFrom(death)
	} else if err != nil {
		return component.Idle, err
	}
	// Waiting for room comes before the next turn, or it would count as time with nothing to emit.
	if _, err := s.task.Send(ctx); err != nil {
		return component.Idle, err
	}
	now := s.task.Now()
	if s.trees.collect(now); !s.turnEnds.IsZero() && !now.Before(s.turnEnds) {
		if _, known := s.answers[s.turn]; !known {
			s.answers[s.turn] = false
			s.debugf("it does not answer %q, so no answer will be waited for", s.turn)
		}
		s.endTurn(now)
	}
	if s.finished(now) {
		return component.Done, nil
	}
	for more := true; more && s.turn == ""; {
		more = s.command(now)
	}
	if s.send(); !s.turnEnds.IsZero() {
		s.task.WakeAt(s.turnEnds)
	} else if s.turn != "" {
		s.task.WakeAt(s.heardAt.Add(s.settings.ProcessTimeout))
	}
	return component.Idle, nil
}

func (s *spout) handle(ctx context.Context, m *wire.Message) error {
	switch {
	case m.Command == wire.Emit:
		return s.takeEmit(ctx, m)
	case m.Command != wire.Sync:
		s.note(m)
	case s.turn == "": // An answer that was given up on has come after all.
		for command, answered := range s.answers {
			if !answered {
				delete(s.answers, command)
			}
		}
	case s.afterError:
		s.answers[s.turn], s.turnEnds = true, s.task.Now().Add(secondSync)
	default:
		s.stopwatch.Answered(s.arrival, 0, 0)
		if s.answers[s.turn], s.lastError = true, ""; !s.ready && s.turn == next {
			s.quietSince = s.task.Now() // Starting up is not being idle.
		}
		s.becomeReady()
		s.endTurn(s.task.Now())
	}
	return nil
}

func (s *spout) takeEmit(ctx context.Context, m *wire.Message) error {
	s.becomeReady()
	s.emitted++
	s.turnEmits, s.quietSince = true, time.Time{}
	origin := tuple.Origin{Source: s.source, Line: s.emitted}
	var root acker.Edge
	if m.ID != nil {
		stream, _ := s.stream(m.Stream) // A wrong one is reported below.
		root = s.trees.start(m.ID, stream, s.task.Now())
		origin.Tree = root.Tree
	} else if s.plan.Acking {
		origin.Tree = acker.Unanchored
	}
	err := s.emit(ctx, m, origin, func() tuple.Batch { return tuple.Batch{} })
	s.task.Ack(root)
	return err
}

// endTurn rests a spout that had nothing, for longer as that goes on.
func (s *spout) endTurn(now time.Time) {
	if s.turn == next && !s.turnEmits {
		s.restUntil = now.Add(min(max(now.Sub(s.quietSince)/10, time.Millisecond), 100*time.Millisecond))
		s.trees.hurry()
	}
	s.turn, s.turnEnds = "", time.Time{}
}

// command starts the next turn, and reports whether there was one to start.
func (s *spout) command(now time.Time) bool {
	halted, most := s.inactive || s.task.Stopping(), s.settings.MaxPending
	switch {
	case s.state != activate && !halted:
		s.state = activate
		s.ask(verdict{command: activate}, now)
	case s.state == activate && halted:
		s.state = deactivate
		s.ask(verdict{command: deactivate}, now)
	case len(s.trees.verdicts) > 0:
		v := s.trees.take()
		s.debugf("is sent %s for %s", v.command, v.id)
		s.quietSince, s.restUntil = time.Time{}, now // Either may give it more to emit.
		s.ask(v, now)
	case halted || most > 0 && s.trees.pending >= most:
		s.trees.hurry()
		return false
	case now.Before(s.restUntil):
		s.task.WakeAt(s.restUntil)
		return false
	default:
		if s.quietSince.IsZero() {
			s.quietSince = now
		}
		s.ask(verdict{command: next}, now)
	}
	return true
}

func (s *spout) ask(v verdict, now time.Time) {
	s.out = s.serializer.AppendCommand(s.out, v.command, v.id)
	answered, known := s.answers[v.command]
	if known && !answered {
		return
	}
	s.turn, s.turnEmits, s.heardAt = v.command, false, now
	s.stopwatch.Sent(1)
	if !known {
		s.turnEnds = now.Add(muteAfter)
	}
}

// finished reports whether the run no longer needs the spout.
func (s *spout) finished(now time.Time) bool {
	if s.task.Stopping() {
		if s.stopSeen.IsZero() {
			s.stopSeen = now
		}
		deadline := s.stopSeen.Add(s.settings.StopGrace())
		s.task.WakeAt(deadline)
		return s.state != activate && s.turn == "" && s.trees.pending == 0 || !now.Before(deadline)
	}
	if s.quietSince.IsZero() || !s.ready || s.trees.pending > 0 || s.turn != "" && s.turn != next {
		return false
	}
	idle := s.task.IdleTime()
	if end := s.quietSince.Add(idle); now.Before(end) {
		s.task.WakeAt(end)
		return false
	}
	if s.emitted == 0 {
		s.notices.warnOnce("it has emitted nothing in %s. It is being asked for tuples, so look at its source and at what it does on \"next\". "+
			"Under --once, --idle gives it longer", idle)
	}
	return s.task.Once()
}

// recoverFrom forgets the dead process's trees, whose ids would mean nothing to the next.
func (s *spout) recoverFrom(d *process.Death) error {
	s.trees = newTrees(&s.child)
	s.turn, s.turnEnds, s.state, s.quietSince = "", time.Time{}, "", time.Time{}
	if !s.ready {
		return s.failStart(d)
	}
	if s.deaths++; s.deaths >= s.settings.Attempts && s.task.Once() {
		return fmt.Errorf("its process ended %d times (topohost.attempts); a spout with nothing left should go on answering. The last time it %w", s.deaths, d)
	}
	s.schedule.RestartAfter(d)
	return nil
}
