package probe

import (
	"fmt"
	"time"

	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/multilang/internal/wire"
)

// A spoutTrial follows the ids that a spout has emitted.
type spoutTrial struct {
	*trial
	ids []tuple.Value
}

func (t *trial) checkSpout() {
	s := &spoutTrial{trial: t}
	s.optionalTurn("activate", nil)
	const enough = 2
	answered := true
	for began := time.Now(); answered && s.emits < enough && time.Since(began) < s.Timeout; {
		answered = s.turn("next", nil)
	}
	switch {
	case s.conn == nil:
		return
	case !answered:
		s.Failf(`it did not end its turn with {"command": "sync"} within %s of "next"`, s.Timeout)
		return
	case s.emits == 0:
		s.Warnf("it emitted nothing in %s", s.Timeout)
	}
	s.Passf(`it answers "next" with a sync`)
	for i, id := range s.ids[:min(len(s.ids), 2)] {
		s.optionalTurn([]string{wire.Ack, wire.Fail}[i], id)
	}
	s.optionalTurn("deactivate", nil)
}

func (s *spoutTrial) optionalTurn(command string, id tuple.Value) {
	if s.turn(command, id) {
		s.Passf("it answers %q with a sync", command)
	} else if s.conn != nil {
		s.Warnf("it did not answer %q with a sync within %s. topohost goes on, but Storm would wait for ever", command, s.Timeout)
	}
}

// turn sends a command, and reports whether the answer came.
func (s *spoutTrial) turn(command string, id tuple.Value) bool {
	if s.conn == nil {
		return false
	}
	when := fmt.Sprintf("at %q", command)
	s.conn.Send(s.serializer.AppendCommand(nil, command, id))
	s.lastError = ""
	if !s.until(s.Timeout, when, s.take) {
		return false
	}
	s.until(30*time.Millisecond, when, func(m *wire.Message) bool {
		if s.take(m) && s.lastError == "" {
			s.Failf("it sent two syncs for one command, which puts a host out of step")
		} else if m.Command == wire.Emit {
			s.Failf("it emitted after its sync, when Storm is not reading; emit first")
		}
		return false
	})
	if s.lastError == "" {
		s.likeness = max(s.likeness, 1)
	} else {
		s.Warnf("%s, it reported an error\n%s", when, s.lastError)
	}
	return true
}

// take reports whether a message ends the turn.
func (s *spoutTrial) take(m *wire.Message) bool {
	switch m.Command {
	case wire.Ack, wire.Fail:
		s.Failf("it sent %q, which only a bolt may", m.Command)
	case wire.Emit:
		if s.likeness = certain; m.ID != nil {
			s.ids = append(s.ids, m.ID)
		}
	}
	return m.Command == wire.Sync
}
