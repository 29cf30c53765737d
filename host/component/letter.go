package component

import (
	"fmt"
	"strings"

	"github.com/topohost/topohost/host/tuple"
)

// A Letter is a tuple that could not be processed.
type Letter struct {
	// In holds the tuple alone, as the bolt received it. A spout leaves it empty and fills Fields.
	In     tuple.Batch
	Fields map[string]tuple.Value
	Origin tuple.Origin // Taken from In, if that is set.

	Cause  string
	Detail string // A traceback, or the last output of a process.
}

// Place returns where the tuple came from.
func (l *Letter) Place() tuple.Origin {
	if l.In.Len() > 0 {
		return l.In.Origin(0)
	}
	return l.Origin
}

// Describe gives the place, the cause, the tuple and the detail, for a log. inputs are the bolt's.
func (l *Letter) Describe(inputs []Input) string {
	text := l.Cause
	if place := l.Place().String(); place != "" {
		text = place + ": " + text
	}
	if l.In.Len() > 0 {
		var values []string
		for i, field := range inputs[l.In.Input].Fields {
			values = append(values, fmt.Sprintf("%q: %s", field, l.In.Value(0, i)))
		}
		text += "\ntuple: {" + strings.Join(values, ", ") + "}"
	}
	if l.Detail != "" {
		text += "\n" + l.Detail
	}
	return text
}

// Refused is the error of an Outbox's Deliver that has delivered all but these tuples. They become dead
// letters as the delivery is forgotten, so a Deliver that is repeated after a crash must return them again.
type Refused []Refusal

func (r Refused) Error() string { return fmt.Sprintf("%d tuples were refused", len(r)) }

// A Refusal is a tuple that the outside world will not take. It names its input, since it may be from an earlier run.
type Refusal struct {
	From   string
	Stream Stream
	Values []tuple.Value
	Origin tuple.Origin
	Cause  string
}

// Steps calls step for each tuple of in. When step returns an error, what it did
// is undone, the tuple becomes a dead letter, and the rest go on.
func Steps(task Task, in *tuple.Batch, step func(row int) error) {
	for row := range in.Len() {
		task.Begin()
		if err := step(row); err != nil {
			task.Undo()
			task.Reject(Letter{In: in.Slice(row, row+1), Cause: err.Error()})
		}
	}
}
