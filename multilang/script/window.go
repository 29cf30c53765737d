package script

import (
	"fmt"
	"io"
	"slices"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/multilang/internal/keep"
)

// With "per": "window" each input tuple is a closed window, and a batch by itself. Its last fields are lists.

// checkWindows reports whether every input is one of windows.
func checkWindows(plan *component.Plan, per *option.Value) (ok bool) {
	ok = true
	for _, input := range plan.Inputs {
		if input.Gathered > 0 || input.Unknown {
			continue
		}
		ok = false
		hint := fmt.Sprintf(`Read a "window" bolt that has no "rows", such as:
  "hourly": {"use": "window", "inputs": [%q], "with": {"by": […], "window": "1h", "time": "…"}}`, input.From)
		plan.Problem(per, hint, `with "per": "window" it needs closed windows, which %s does not emit`, input)
	}
	return ok
}

// divide returns the fields of an input that have one value for a window, and those that have a list.
func divide(input component.Input) (single, lists []string) {
	n := len(input.Fields) - input.Gathered
	return input.Fields[:n], input.Fields[n:]
}

// planFront returns the fields that go in front of the program's: the key and the window, unless "keep" chooses.
func (d *definition) planFront() (fields []string) {
	fronts := *d.plan
	fronts.Inputs = slices.Clone(fronts.Inputs)
	for i, input := range fronts.Inputs {
		if fronts.Inputs[i].Fields, _ = divide(input); d.keep == nil && !input.Unknown && !d.plan.Requests {
			fronts.Inputs[i].Fields = fronts.Inputs[i].Fields[:len(fronts.Inputs[i].Fields)-1] // Without the end.
		}
	}
	chosen := d.keep
	if chosen == nil {
		chosen = d.plan.At.Part("*")
	}
	fields, d.kept = keep.Plan(&fronts, chosen, component.Stream{Fields: d.layout.fields})
	d.plan.OutputsUnknown = fronts.OutputsUnknown
	return fields
}

// unpack gives a window's tuples to each, a piece at a time. They have the window's fields, with one item of each list.
func (e *encoder) unpack(in *tuple.Batch, row int, each func(tuples *tuple.Batch) error) error {
	single, names := divide(e.inputs[in.Input])
	lists, count := make([]tuple.Reader, len(names)), 0
	for i := range lists {
		lists[i], count = in.Value(row, len(single)+i).Items()
	}
	out := tuple.NewBuilder(in.Width())
	for nth := range count {
		for field := range single {
			out.Value(in.Value(row, field))
		}
		for i := range lists {
			out.Value(lists[i].Next())
		}
		if out.End(tuple.Origin{}); out.EncodedSize() >= readBytes/2 || nth == count-1 {
			piece := out.Take()
			piece.Input = in.Input
			if err := each(&piece); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkWindow is check for all the tuples of a window, since a result from only some would be wrong.
func (e *encoder) checkWindow(in *tuple.Batch, row int) error {
	nth := 0
	return e.unpack(in, row, func(tuples *tuple.Batch) error {
		for row := range tuples.Len() {
			nth++
			if err := e.checkTuple(tuples, row); err != nil {
				return fmt.Errorf("tuple %d of the window: %w", nth, err)
			}
		}
		return nil
	})
}

func (b *batchBolt) feedWindow(input io.Writer, window *tuple.Batch) error {
	return b.encoder.unpack(window, 0, func(tuples *tuple.Batch) error {
		b.records = b.encoder.appendAll(b.records[:0], tuples)
		_, err := input.Write(b.records)
		return err
	})
}
