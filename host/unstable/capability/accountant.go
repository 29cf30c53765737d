package capability

import "time"

// An Accountant is the Task of a component in the host's own process. It takes the
// figures that the engine cannot see for itself. Any goroutine may call it.
type Accountant interface {
	// Settled is for a component that Tracks. It counts tuples that were acked, each after
	// the given time since a spout emitted it or a bolt was given it, and others that failed.
	// port is the index of their stream in a spout's Plan.Outputs, or of their input in a bolt's Plan.Inputs.
	Settled(port, acked, failed int, after time.Duration)

	// The rest are for a component that has a Plan.Language.

	// Worked adds to the time for which the subprocess has had work.
	Worked(spent time.Duration)
	// Executed says how long the work on some tuples took in all.
	Executed(tuples int, spent time.Duration)
	// Oversee counts a process and its group as the task's, until ended is called with the CPU time that it used.
	Oversee(pid int) (ended func(cpu time.Duration))
}
