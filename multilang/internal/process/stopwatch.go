package process

import (
	"sync/atomic"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/unstable/capability"
)

// ChargeTo counts the process's CPU time and memory as a task's, and returns a stopwatch for its work.
func (p *Process) ChargeTo(task component.Task) *Stopwatch {
	w := &Stopwatch{account: AccountOf(task), origin: time.Now()}
	ended := w.account.Oversee(p.cmd.Process.Pid)
	go func() {
		<-p.Exited
		if since := w.busySince.Load(); since > 0 { // It crashed or hung, so no answer will end this time.
			w.account.Worked(time.Since(w.origin) - time.Duration(since))
		}
		ended(p.cmd.ProcessState.UserTime() + p.cmd.ProcessState.SystemTime())
	}()
	return w
}

// AccountOf returns where a task's figures go, which may be nowhere.
func AccountOf(task component.Task) capability.Accountant {
	if account, ok := task.(capability.Accountant); ok {
		return account
	}
	return unaccounted{}
}

type unaccounted struct{}

func (unaccounted) Settled(int, int, int, time.Duration) {}
func (unaccounted) Worked(time.Duration)                 {}
func (unaccounted) Executed(int, time.Duration)          {}
func (unaccounted) Oversee(int) func(time.Duration)      { return func(time.Duration) {} }

// An Arrival is when an answer was read from a process. The task may get to it much later.
type Arrival struct {
	at   time.Time
	late bool // The reader was held up before, so the answer may have lain in the pipe.
}

// Arrivals are kept by the goroutine that reads a process's answers.
type Arrivals struct{ heldUp bool }

// Next is for an answer that has just been read. mustWait says that the task's queue has no room for it.
func (a *Arrivals) Next(mustWait bool) Arrival {
	arrival := Arrival{time.Now(), a.heldUp}
	a.heldUp = mustWait
	return arrival
}

// A Stopwatch times a process that works in order. Each piece of work begins when it is sent or when
// the one before is answered, whichever is later, so the time for which it waits in the pipe is left out.
//
// It is told how much the process owes, in any unit.
type Stopwatch struct {
	account  capability.Accountant
	sendings []sending // Unanswered, oldest first.
	owed     int
	answered time.Time

	origin    time.Time
	busySince atomic.Int64 // The nanoseconds after origin at which the work in hand began, or 0.

	// Recent work that was timed truly, with older work counting for less and less.
	tuples, spent float64
}

type sending struct {
	at    time.Time
	units int
}

// Sent follows the sending of more work. If no more is owed than before, the earlier work has been written off.
func (w *Stopwatch) Sent(owed int) {
	if owed <= w.owed {
		w.sendings, w.owed = nil, 0
	}
	w.sendings, w.owed = append(w.sendings, sending{time.Now(), owed - w.owed}), owed
	w.noteStart()
}

func (w *Stopwatch) noteStart() {
	var since time.Duration
	if len(w.sendings) > 0 {
		since = max(w.sendings[0].at.Sub(w.origin), w.answered.Sub(w.origin), 1)
	}
	w.busySince.Store(int64(since))
}

// Answered charges the time up to an answer, which finishes some tuples and leaves owed to come.
func (w *Stopwatch) Answered(a Arrival, tuples, owed int) {
	if spent, timed := w.Lap(a, tuples, owed); timed {
		w.account.Executed(tuples, spent)
	}
}

// Lap is Answered for tuples that the process has timed by itself. It returns the time, if the answer was awaited.
func (w *Stopwatch) Lap(a Arrival, tuples, owed int) (spent time.Duration, timed bool) {
	const memory = 0.9
	if len(w.sendings) == 0 {
		return 0, false
	}
	spent = max(0, min(a.at.Sub(w.sendings[0].at), a.at.Sub(w.answered)))
	if a.late && tuples > 0 && w.tuples > 0 {
		spent = min(spent, time.Duration(float64(tuples)*w.spent/w.tuples))
	} else if tuples > 0 {
		w.tuples, w.spent = memory*w.tuples+float64(tuples), memory*w.spent+float64(spent)
	}
	w.account.Worked(spent)
	for w.answered = a.at; w.owed > owed; {
		oldest := &w.sendings[0]
		done := min(oldest.units, w.owed-owed)
		if oldest.units, w.owed = oldest.units-done, w.owed-done; oldest.units == 0 {
			w.sendings = w.sendings[1:]
		}
	}
	w.noteStart()
	return spent, true
}
