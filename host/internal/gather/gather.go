// Package gather is the built-in "window", which emits all the tuples of a closed window as one.
package gather

import (
	"context"
	"fmt"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/carry"
	"github.com/topohost/topohost/host/internal/window"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/tuple"
)

// maxWindowBytes keeps a window well within the limit of a message.
const maxWindowBytes = 64 << 20

// New returns the definition of a window bolt.
func New() component.Definition { return new(definition) }

type definition struct {
	windows window.Options
	given   []*option.Value
	rows    *option.Value
	unsound struct{ fields, rows bool }

	names []string
	at    [][]int  // By input.
	keys  [][]byte // The names as values, if rows are emitted.
}

func (*definition) Manual() component.Manual {
	return component.Manual{
		Summary: "Gathers each window's tuples into one, for a function or a script.", Page: "windows.md#window",
		Example: `{"inputs": ["orders"], "with": {"by": ["user"], "session": "30m", "time": "at"}}`,
	}
}

func (d *definition) Declare(spec *option.Spec) {
	d.windows.Declare(spec, window.Final, window.Closed)
	spec.Names(&d.given, "fields", `The fields to gather; the default is all but those of "by".`).Tolerate(&d.unsound.fields)
	spec.Name(&d.rows, "rows", "The name of one field for all the tuples, as a list of maps.").Tolerate(&d.unsound.rows).
		More("It is emitted in place of a list for each field.")
}

func (d *definition) Plan(plan *component.Plan) {
	plan.OutputsUnknown = d.unsound.fields || d.unsound.rows
	fields := d.given
	if fields == nil {
		fields = carry.Besides(plan, option.Texts(d.windows.By))
	}
	d.names, d.at, d.keys = option.Texts(fields), plan.Positions("it gathers", fields...), nil
	if len(fields) == 0 && !plan.OutputsUnknown {
		plan.Problem(plan.At, `Name some with "fields", or use "count".`, "it has no fields to gather")
	}
	purpose := window.Purpose{
		Verb: "it groups by", Shape: fmt.Sprintf("a gathering of %q", d.names), Fields: d.names, Gathers: true, Kind: Kind,
	}
	if d.rows != nil {
		purpose.Fields = []string{d.rows.Text}
		for _, name := range d.names {
			d.keys = append(d.keys, tuple.AppendText(nil, name))
		}
	} else {
		plan.Gathered = len(fields)
	}
	for _, input := range plan.Inputs {
		if input.Revises {
			plan.Warn(plan.At, `Give the bolt that makes those values a window and "emit": "closed".`,
				"%s revises what it has emitted, and every revision will be gathered", input)
		}
	}
	d.windows.Plan(plan, purpose)
}

func (d *definition) OpenBolt(_ context.Context, task component.Task) (component.Bolt, error) {
	return d.windows.Open(task, &contents{definition: d, task: task}), nil
}
