package component

import (
	"context"
	"math"
	"time"

	"github.com/topohost/topohost/host/tuple"
)

// Never is the time of a bolt on event time before its watermark has first moved. Times are epoch milliseconds.
const Never = math.MinInt64

// Timing says which time a Timed bolt goes by.
type Timing struct {
	// Field holds each tuple's event time. If it is empty the bolt goes by the clock, and Lateness, Patient and Idle do not apply.
	Field string
	// FieldByInput has its name in each input, where they differ.
	FieldByInput []string
	// Lateness is how far the watermark stays behind the slowest split.
	Lateness time.Duration
	// Patient keeps the watermark still while a spout has unread input, since that may be in any order.
	Patient bool
	// Idle is how long a split with nothing unread must send the bolt nothing before it is no longer waited for.
	Idle time.Duration
	// Horizons are for output fields that hold times, such as "window". Each returns the earliest that
	// can still be emitted in its field once the timers up to now have fired. Later bolts take their watermarks from it.
	Horizons map[string]func(now int64) int64
	// Delayed is the horizon of a bolt that emits tuples long after it got them, and out of order. It holds
	// back later bolts whose times are in none of those fields, since a bolt between may have renamed one.
	Delayed func(now int64) int64
}

// A Timer wakes a bolt for one key. Key starts with the tuple.Key that the bolt's tuples are grouped by.
type Timer struct {
	At  int64
	Key []byte
}

// A Timed is a Bolt that sets timers. Its Plan must have a Timing, and its Task is a TimedTask.
type Timed interface {
	// Fire is given timers that are due, by time and then by key. In a Pipeline's Backlog each is a step.
	Fire(ctx context.Context, due []Timer) error
}

// A TimedTask is the Task of a Timed bolt.
type TimedTask interface {
	Task
	// Time returns the watermark, or the clock's time. It never goes back, and changes only between calls into the bolt.
	// Timers up to it are due, though more tuples can come before they all have fired.
	Time() int64
	// Observe reports the event time of a tuple that the bolt was given. Watermarks come from these.
	Observe(origin tuple.Origin, at int64)
	// SetTimer copies t, which becomes durable with the state. Setting it twice is the same as once. It cannot
	// be cancelled, and Undo leaves it, so Fire must check in the state whether it is still wanted.
	SetTimer(t Timer)
	// StoredTimers returns up to limit of the task's timers that come after the given one, as of the last checkpoint.
	// It is for a Finisher, whose second call finds all that came before the first. Start with Timer{At: Never}.
	StoredTimers(after Timer, limit int) ([]Timer, error)
}

// A Splitter is a Spout whose input has parts, such as files, each with a tuple.Source of its own.
// The task of any other spout is one split.
type Splitter interface {
	// Unread returns the splits that have input waiting and have not been read to their end since the last
	// call. A nil one stands for splits that are not known yet. It is called at each barrier, if any bolt needs it.
	Unread() []*tuple.Source
}
