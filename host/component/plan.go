package component

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/topohost/topohost/host/option"
)

// DefaultStream is the stream that a component emits on unless it names another.
const DefaultStream = "default"

// A Stream is a named sequence of tuples with the same fields.
type Stream struct {
	Name   string
	Fields []string
}

// An Input is a stream that a bolt subscribes to.
type Input struct {
	From string
	Stream
	// Unknown says that the fields could not be worked out, for a reason already reported.
	Unknown bool

	// Revises says that the producer may emit a newer value for a key that it has emitted before.
	Revises bool

	// Grouping is as the file spells it during Plan, so it may be empty, and complete afterwards.
	Grouping Grouping

	// Unstable: the fields from here on are for the module's own components.

	// FieldsHint and Named are those of the producer's Plan.
	FieldsHint string
	Named      map[string]bool `msgpack:"-"`
	// Gathered is the producer's Plan.Gathered, for its default stream.
	Gathered int
	// Streams are all that the producer has. They are filled in after every Plan.
	Streams []Stream
}

// A Grouping is how a stream's tuples are shared among a bolt's tasks.
type Grouping struct {
	Name   string
	Fields []string
}

// A Reader is a bolt's subscription to one of a component's streams.
//
// Unstable: it is for the host itself.
type Reader struct {
	Bolt, Stream string
	Grouping     Grouping
}

// A Plan is a component's place in its topology, and what it will do there.
type Plan struct {
	option.Reporter

	// The host fills these in.

	Name        string
	At          *option.Value // The component's name in the file.
	IsSpout     bool
	Parallelism int
	Topology    string
	TaskIDs     map[string][]int // Of every component.
	Dir         string           // The folder of the topology file.
	Config      *option.Value    // The topology's, overlaid with the component's.
	Inputs      []Input
	Declared    []Stream // The file's "outputs", or nil.
	// Clustered says that several hosts share the topology. Task.Folder and local tables then stay behind when a share
	// moves, so a component that depends on them reports a problem.
	Clustered bool

	// The definition's Plan fills these in.

	Outputs []Stream
	// Keyed says that all tuples with equal values in Key must reach the same task.
	Keyed bool
	Key   []string
	// KeyByInput takes the place of Key where the inputs name its fields differently.
	KeyByInput [][]string
	// Timing is set for a Timed bolt.
	Timing *Timing
	// Revises says that a later tuple may replace the value that an earlier one gave for its key.
	Revises bool
	// StateShape describes the options that give stored state its meaning. State of another shape is refused.
	StateShape string
	// Accumulates says that a tuple delivered twice would change the results.
	Accumulates bool
	// Replays says why the component may deliver a tuple twice, if it may.
	Replays string
	// Caveat names what the guarantee does not cover, if anything.
	Caveat string
	// Addresses says that the component can emit to a task of its choice.
	Addresses bool
	// Tick is the period of a Ticker, or 0.
	Tick time.Duration
	Sharing

	// Unstable: the fields from here on are for the module's own components.

	// The host fills these in.

	Settings  Settings
	Guarantee string // The one that the topology asks for, as its file spells it, or "".
	Start     Start  `msgpack:"-"`
	// Requests says that its tuples are those of DRPC requests, which no checkpoint covers. Each emit needs the Origin of its input.
	Requests bool

	// The host fills these in after every Plan.

	// Named has the fields that any bolt of the topology asks for by name, with Input.Find.
	// Those that a bolt would take but can do without are false.
	Named   map[string]bool `msgpack:"-"`
	Readers []Reader
	Acking  bool // Trees are tracked, for a component that Tracks.
	// MayWrite is for a component whose Writes is only an example of its files. It says why one of them is not
	// to be written: it is the topology file, another bolt's output or a spout's input. Any goroutine may call it.
	MayWrite func(path string) error `msgpack:"-"`

	// The definition's Plan fills these in.

	// OutputsUnknown says that a problem, already reported, hides what would be emitted.
	OutputsUnknown bool
	// OutputsHint says how to give the component outputs, for a bolt that reads it when it has none.
	// By default a runtime is told to add "outputs".
	OutputsHint string
	// FieldsHint says how to get other fields, for a bolt that asks for one that is not emitted.
	FieldsHint string
	// Respells reports whether Named has other spellings of the fields, which Prepare would take.
	// The topology is then loaded again, with Named filled in from the start.
	Respells func() bool `msgpack:"-"`
	// Gathered says that each tuple is a closed window or a request's tuples, and ends with this many lists of their values.
	// Before those a window has its key, its start and its end.
	Gathered int
	// StateLayout says how "topohost state" can show the state.
	StateLayout StateLayout
	// Tracks says that the component takes part in trees itself, through a capability.TrackingTask.
	// The engine acks for the others, as they finish each tuple.
	Tracks bool
	// Writes is the file that the component appends to, as a path or a URL; Reads says whether it would read one.
	Writes *option.Value
	Reads  func(path string) bool
	// Claims names things outside that no other component of the topology may claim, such as `the counter F:n of table "t"`.
	Claims []string
	// Language is that of the subprocess which does the component's work, such as "Python". It is empty if there is none.
	Language string
	// Concurrency is how many tuples a task can work on at once, if more than one.
	Concurrency int
	// Listens says that a spout stores what it is sent while Next is not called. It is then
	// opened before the output of an earlier run is delivered, which may have to wait for a server.
	Listens bool
	// Prints says that the component writes to standard output.
	Prints bool
}

// A Start describes the run that is starting. A spout may learn its fields from its input, in Prepare. If there is
// none yet, it gives a warning and sets OutputsUnknown, and the topology is valid but is not run.
//
// Unstable: it is for the host itself.
type Start struct {
	// Folder is what Task.Folder will return. It may not exist, and if Fresh it will be emptied.
	Folder string
	Fresh  bool
	// Waits reports whether there is still time to wait for input. It is nil unless the run is one that would.
	Waits func() bool
	Log   *slog.Logger
	// Running says that the topology runs already, and a rebalance is planning new tasks for the component.
	Running bool
}

// A StateLayout is stored with a component's state, so that it can be shown without the topology.
//
// Unstable: it is for the host itself.
type StateLayout struct {
	// Kind is one of those below, or a built-in's own that host/internal/inspect/kinds.go lists. Others are shown as bytes.
	Kind   string
	Key    []string // The names of the values in the tuple.Key that each key starts with.
	Detail []byte   // Whatever else the Kind needs.
}

// The kinds of StateLayout that several packages know. They are stored, so their text cannot change.
//
// Unstable: they are for the host itself.
const (
	MsgpackLayout  = "msgpack"  // Each value is one tuple.Value.
	SubkeyedLayout = "subkeyed" // The same, but a key may have several entries, which are shown with their subkeys.
	FunctionLayout = "function" // What an SDK's function keeps.
	CountLayout    = "count"    // A count without windows.
)

// Emit makes the default stream, with the given fields, the only output. "outputs" may rename them.
func (p *Plan) Emit(fields ...string) {
	p.Outputs = []Stream{{DefaultStream, fields}}
	if len(p.Declared) == 1 && p.Declared[0].Name == DefaultStream && len(p.Declared[0].Fields) == len(fields) {
		p.Outputs = p.Declared
	}
}

// Positions returns where the named fields are in the tuples of each input. A
// field that an input lacks is reported, with verb saying what it was wanted for.
func (p *Plan) Positions(verb string, names ...*option.Value) [][]int {
	positions := make([][]int, len(p.Inputs))
	for i, input := range p.Inputs {
		positions[i] = input.Positions(p.Reporter, verb, names)
	}
	return positions
}

// Positions is Plan.Positions for one input.
func (in Input) Positions(r option.Reporter, verb string, names []*option.Value) []int {
	positions := make([]int, len(names))
	for i, name := range names {
		if positions[i] = in.Find(name.Text); positions[i] < 0 && !in.Unknown {
			r.Problem(name, in.Suggest(name.Text), "%s field %q, which %s does not emit", verb, name.Text, in)
		}
	}
	return positions
}

// Find returns where a field that the bolt needs is, or -1.
func (in Input) Find(field string) int {
	if in.Named != nil {
		in.Named[field] = true
	}
	return slices.Index(in.Fields, field)
}

// Suggest returns a hint for a field that the input does not have.
func (in Input) Suggest(wrong string) string {
	return strings.TrimSpace(option.Suggest(wrong, in.String()+" emits", in.Fields) + " " + in.FieldsHint)
}

// String names the input in a message.
func (in Input) String() string {
	if in.Name == DefaultStream {
		return fmt.Sprintf("%q", in.From)
	}
	return fmt.Sprintf("stream %q of %q", in.Name, in.From)
}
