package wire

import (
	"errors"
	"log/slog"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/tuple"
)

// A Call names the method that a Request is for. Each gets one Result, in order.
type Call uint8

// The calls. A Request with NoCall carries an Answer, or only news.
const (
	NoCall Call = iota
	CallPlan
	CallReads
	CallOpen
	CallNext
	CallProcess
	CallTick
	CallFinish
	CallClose
)

// A Request goes from the host to a plugin.
type Request struct {
	Call   Call
	Answer *Answer

	Now       time.Time // On the engine's clock, for a task's calls.
	Stopping  bool
	Committed int64 // How many of this process's AfterCommit actions are due, in all.

	Plan    *Plan         // For CallPlan and CallOpen.
	With    *option.Value // For CallPlan.
	Path    string        // For CallReads.
	Opening *Opening
	Limit   int    // For CallNext.
	In      *Batch // For CallProcess.
}

// A Plan is a component.Plan without its function.
type Plan struct {
	Reads          bool // It hides the function from the encoder.
	component.Plan `msgpack:",inline"`
}

// An Opening is what never changes about a task.
type Opening struct {
	Index int
	Once  bool
	Owns  []bool // By key group.
}

// A Message goes from a plugin to the host. One of its fields is set.
type Message struct {
	Result   *Result
	Question *Question
	Log      *Record
	Wake     bool
	Stepped  bool // The call has got to another tuple, so it is slow and not hung.
}

// A Result ends a call.
type Result struct {
	Err Failure

	Outcome  Outcome // Of CallPlan.
	Problems []option.Problem
	// Yes is what Reads and Finish returned, and after CallOpen whether the bolt is a Finisher.
	Yes  bool
	Flow component.Flow

	Effects
}

// An Outcome is what a definition's Plan filled in.
type Outcome struct {
	Outputs                     []component.Stream
	Key                         []string
	StateShape, Replays, Caveat string
	Tick                        time.Duration
	Writes                      *option.Value
	Sharing                     component.Sharing // Without SplitOf, since a plugin's task owns whole key groups.

	OutputsUnknown, Keyed, Accumulates, Addresses, Reads bool
}

// OutcomeOf takes the outcome from a plan.
func OutcomeOf(p *component.Plan) Outcome {
	return Outcome{
		Outputs: p.Outputs, Key: p.Key, StateShape: p.StateShape, Replays: p.Replays, Caveat: p.Caveat,
		Tick: p.Tick, Writes: p.Writes, OutputsUnknown: p.OutputsUnknown, Keyed: p.Keyed,
		Accumulates: p.Accumulates, Addresses: p.Addresses, Reads: p.Reads != nil, Sharing: p.Sharing,
	}
}

// Fill puts the outcome into a plan, but for Reads.
func (o *Outcome) Fill(p *component.Plan) {
	p.Outputs, p.Key, p.StateShape, p.Replays, p.Caveat = o.Outputs, o.Key, o.StateShape, o.Replays, o.Caveat
	p.Tick, p.Writes, p.OutputsUnknown, p.Keyed = o.Tick, o.Writes, o.OutputsUnknown, o.Keyed
	p.Accumulates, p.Addresses, p.Sharing = o.Accumulates, o.Addresses, o.Sharing
}

// Effects are what a call did through its Task.
type Effects struct {
	Letters     []Letter
	WakeAt      *time.Time
	Progress    *[2]int64
	AfterCommit int64 // The number of new actions.
	Restarts    int
	Changes     Changes
	// Runs gives the order of the emits, as pairs: an index in Emits, and how many of its tuples come next.
	Runs  []int
	Emits []Emits
}

// An Outlet is a stream, and on a direct one the receiving task.
type Outlet struct{ Stream, TaskID int }

// Emits are the tuples for one outlet.
type Emits struct {
	Outlet Outlet
	Tuples *Batch
}

// A Letter is a component.Letter.
type Letter struct {
	In            *Batch
	Fields        map[string]tuple.Value
	Source        *tuple.Source
	Line          int64
	Cause, Detail string
}

// A Topic names the method of Task that a Question is for.
type Topic uint8

// The topics.
const (
	AskState Topic = iota
	AskOutlet
	AskTable
	AskFolder
	AskWaiting
)

// A Question is a method of Task that only the host can answer. The call waits for the Answer.
type Question struct {
	Topic   Topic
	Keys    [][]byte
	Outlet  Outlet
	Table   string
	Columns []string
	Cause   Failure
}

// An Answer follows a Question.
type Answer struct {
	Err    Failure
	Values [][]byte // For at least the first of the keys.
	Table  int
	Folder string
}

// A Failure is an error's text, or empty if there was none.
type Failure string

// FailureOf returns err as a Failure.
func FailureOf(err error) Failure {
	switch {
	case err == nil:
		return ""
	case err.Error() == "":
		return "an error without a message"
	}
	return Failure(err.Error())
}

// Err returns the failure as an error, or nil.
func (f Failure) Err() error {
	if f == "" {
		return nil
	}
	return errors.New(string(f))
}

// A Record is one entry for the task's log. With and Attrs are keys and values in turn.
type Record struct {
	Level       slog.Level
	Message     string
	With, Attrs []any
}
