package check

import (
	"slices"

	"github.com/topohost/topohost/host/internal/siddhi/function"
	"github.com/topohost/topohost/host/internal/siddhi/syntax"
	"github.com/topohost/topohost/host/internal/siddhi/value"
)

// An App is a text whose names are resolved and whose types agree. Times are in milliseconds. It never changes.
type App struct {
	Name, Description string
	Streams           []*Stream
	Blocks            []*Block
}

// Stream returns the one with a name, unless it is private to a partition, or nil.
func (a *App) Stream(name string) *Stream {
	if at := slices.IndexFunc(a.Streams, func(s *Stream) bool { return s.Name == name && !s.Inner }); at >= 0 {
		return a.Streams[at]
	}
	return nil
}

// A Stream is defined, or is made by the first query that inserts into it.
type Stream struct {
	Index      int // In App.Streams.
	Name       string
	Pos        syntax.Position
	Attributes []string
	Types      []value.Type

	Defined, Inner, Read, Written bool
}

// A Block is a partition, or one query outside any.
type Block struct {
	Keys    map[*Stream][]Key // Nil outside a partition.
	Purge   int64             // How long a silent key lasts, or 0 for ever.
	Queries []*Query
	// Identity is the same for two blocks that differ only in layout, comments and annotations, and read equal streams.
	Identity string
}

// A Key is the text of Value, for the events that When holds for. A nil condition always holds.
type Key struct{ When, Value *Expr }

// A Query has one source, or the two of a Join, or those of a Pattern.
type Query struct {
	Name    string // From @info, or else that of Into.
	Pos     syntax.Position
	Sources []*Source
	Join    *Join
	Pattern *Pattern
	Select
	Into             *Stream
	Current, Expired bool   // The kinds of row that are inserted.
	Alert            *Alert // Nil if the rows are no alerts.
}

// A Source is one use of a stream. Its index in the query is its slot.
type Source struct {
	Stream        *Stream
	Alias         string
	Before, After *Expr // The filters on either side of the window.
	Window        Window

	// The rest are for patterns.
	Counted, Absent bool
	For             int64 // How long an absence lasts, or 0 until its partner comes.
	Match           Condition
}

// A Window with a zero Kind passes events on and never expires them.
type Window struct {
	Kind      WindowKind
	Length    int64 // -1 if there is no such bound.
	Span      int64 // -1 if there is no such bound.
	Time      *Expr // The attribute that stands for the clock, or nil.
	Start     *Expr // A time on the grid of batches, or nil.
	Timeout   int64
	Streaming bool // A batch's events pass as they come.
	Replace   bool // Time is overwritten with the end of the batch.
}

// A WindowKind says whether events expire one by one or together.
type WindowKind uint8

// The kinds of Window.
const (
	Sliding WindowKind = iota + 1
	Batch
)

// A Join has an entry for each side.
type Join struct {
	Probes, Preserved [2]bool
	On                [2]Condition // For an event of that side, against those of the other.
}

// A Condition on a new event and held ones is taken apart, so that few of the held need be tried.
type Condition struct {
	Gate *Expr // It reads only the new event.
	// Each of New must equal its counterpart in Held, for which the events can be indexed.
	New, Held []*Expr
	Rest      *Expr // All but the Gate.
}

// A Pattern is also a sequence.
type Pattern struct {
	Sequence bool
	Within   int64 // -1 without a bound.
	Steps    []Step
}

// A Step has one slot, or two of which it needs both or Either.
type Step struct {
	Slots    []int
	Either   bool
	Min, Max int
	// Every is the group of steps that repeats, if this is in one.
	Every *Group
}

// A Group is the steps from First to Last.
type Group struct {
	First, Last int
	Optional    bool // Each of them is.
}

// A Select makes rows.
type Select struct {
	Items         []*Expr // Any beyond the attributes of Into are only for OrderBy.
	Totals        []Total
	GroupBy       []*Expr
	Having        *Expr
	OrderBy       []Order
	Offset, Limit int // Limit is -1 if there is none.
}

// A Total is one call of an aggregator.
type Total struct {
	function.Aggregator
	Argument *Expr
}

// An Order names an item.
type Order struct {
	Item       int
	Descending bool
}

// An Alert says how a query's rows are reported.
type Alert struct {
	Severity string
	Suppress int64
	// Key lists the items that tell repeats apart. Without any, the keys of the partition and of "group by" do.
	Key []int
}

// An Expr is a typed expression. The operands of an operator have one type.
type Expr struct {
	Op       Op
	Type     value.Type
	Args     []*Expr
	Constant value.Value
	Body     function.Body
	Slot     int // Or Candidate.
	Pick     Pick
	Index    int // Of an attribute, an item or a total.
}

// Candidate is the slot of the event that a filter is trying, and of the event of a query with one source.
const Candidate = -1

// A Pick chooses among the events of a slot: by default the newest.
type Pick struct {
	N         int
	FromFirst bool
	// OrCandidate says that the candidate counts as following those that are collected.
	OrCandidate bool
}

// An Op is one of these, or an operator as it is written: + - * / % < <= > >= == != and or not.
type Op string

// The Ops that are no operators.
const (
	Constant   Op = "constant"
	Attribute  Op = "attribute"
	Collected  Op = "collected" // The list of an attribute's values in a slot.
	Missing    Op = "missing"   // Whether a slot has no such event.
	Item       Op = "item"
	Aggregated Op = "aggregated"
	Widen      Op = "widen"
	IsNull     Op = "is null"
	Call       Op = "call"
	EventTime  Op = "eventTimestamp"
	Now        Op = "currentTimeMillis"
	UUID       Op = "UUID"
)
