// Package split is the built-in that cuts text into fields, or into a tuple for each piece.
package split

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/carry"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/tuple"
)

const (
	formatDelimited = "delimited"
	formatJSON      = "json"
	formatRegex     = "regex"

	pieceField = "piece"
	// maxEmittedBytes bounds what comes of one tuple, whose kept fields are repeated for each piece.
	maxEmittedBytes = 128 << 20
)

// New returns the definition of a split bolt.
func New() component.Definition { return new(definition) }

type definition struct {
	field, format, fields, keep           *option.Value
	separator, quote, trim, pattern, path *option.Value
	eachGiven                             *option.Value
	each                                  bool
	delimited                             delimited

	at        []int // By input.
	names     []string
	kept      carry.Fields
	newCutter func() cutter
}

// A cutter emits the tuples that come of one value. An error is the fault of the value.
type cutter interface {
	cut(v tuple.Value, to *emitter) error
}

func (*definition) Manual() component.Manual {
	return component.Manual{
		Summary: "Cuts delimited text, JSON or a pattern's matches into fields or tuples.", Page: "transforms.md#split",
		Example: `{"inputs": ["lines"], "with": {"separator": "|", "fields": {"start": 0, "url": 30}}}`,
	}
}

func (d *definition) Declare(spec *option.Spec) {
	spec.Name(&d.field, "field", "The field to split.").Otherwise(`the only field, or "line"`)
	spec.Name(&d.format, "format", "How the text is laid out.").OneOf(formatDelimited, formatJSON, formatRegex).
		Otherwise(`"regex" with "pattern", "json" with "path", else "delimited"`)
	spec.Any(&d.fields, "fields", "The fields to make.").
		Shaped(option.Either(option.SomeNames(), option.MapOf(option.Either(option.AName(), option.Shape{Kind: option.Number}))).Called("names or object")).
		More("They are [columns](transforms.md#delimited-text) of delimited text, or [paths](transforms.md#json) in JSON.")
	spec.Bool(&d.each, "each", "Whether each match, or each item of a list, makes a tuple.").Note(&d.eachGiven).Tolerate(nil).
		Otherwise(`true without "fields" or named groups`).
		More("In JSON, null makes none. If it is false, a pattern's first match counts, and a text with none is a dead letter.")
	spec.Any(&d.keep, "keep", `The input's fields to put in front, or "*".`).
		Shaped(option.SomeNames()).More(`"*" is all that the new fields do not replace.`)
	spec.Name(&d.separator, "separator", "The text between pieces, if not white space.").Tolerate(nil).
		Otherwise("runs of white space").More("For delimited text.")
	spec.String(&d.delimited.quote, "quote", `The character around a piece that holds separators, or "" for none.`).Note(&d.quote).Tolerate(nil).
		Otherwise(`a double quote with "fields", else none`).More("For delimited text. Two together stand for one.")
	spec.Bool(&d.delimited.trim, "trim", "Whether to remove white space around pieces.").Note(&d.trim).Tolerate(nil).
		More("For delimited text. Pieces in quotes keep theirs.")
	spec.Name(&d.pattern, "pattern", "A regular expression, whose named groups become fields.").
		More("It is in [RE2's syntax](https://pkg.go.dev/regexp/syntax). A group that took no part is null. Without named groups, the match is the piece.")
	spec.Name(&d.path, "path", "The part of the JSON to split.").Otherwise("the whole").More("A record without it is a dead letter.")
}

func (d *definition) Plan(plan *component.Plan) {
	format := formatDelimited
	switch {
	case d.format != nil:
		format = d.format.Text
	case d.pattern != nil:
		format = formatRegex
	case d.path != nil:
		format = formatJSON
	}
	for owner, options := range map[string][]*option.Value{
		formatDelimited: {d.separator, d.quote, d.trim}, formatRegex: {d.pattern}, formatJSON: {d.path},
	} {
		for _, given := range options {
			if given != nil && owner != format {
				plan.Problem(given, fmt.Sprintf("It belongs to the format %q.", owner), "this has no effect with the format %q", format)
			}
		}
	}
	d.findField(plan)
	d.names = []string{pieceField}
	switch format {
	case formatDelimited:
		d.planDelimited(plan)
	case formatJSON:
		d.planJSON(plan)
	case formatRegex:
		d.planRegex(plan)
	}
	d.planKept(plan)
	d.kept.Emit(plan, d.names...)
}

func (d *definition) findField(plan *component.Plan) {
	d.at = nil
	for _, input := range plan.Inputs {
		at := slices.Index(input.Fields, "line")
		switch {
		case d.field != nil:
			at = input.Positions(plan.Reporter, "it splits", []*option.Value{d.field})[0]
		case input.Lone() >= 0:
			at = input.Lone()
		case at < 0 && !input.Unknown:
			plan.Problem(plan.At, `Name one with "field". `+input.Suggest(""), "it does not say which field to split")
		}
		d.at = append(d.at, at)
	}
}

func (d *definition) planKept(plan *component.Plan) {
	switch {
	case d.keep == nil:
		d.kept = carry.Only(plan, nil)
	case d.keep.Kind == option.String && d.keep.Text == "*":
		d.kept = carry.Only(plan, slices.DeleteFunc(carry.All(plan).Names, func(name string) bool { return slices.Contains(d.names, name) }))
	default:
		names, err := d.keep.Names()
		if err != nil {
			unusable(plan, d.keep, `Give a list of fields, or "*".`, `"keep" %v`, err)
		}
		d.kept = carry.Named(plan, "it keeps", names)
	}
}

// unusable reports a problem that hides which fields would be emitted.
func unusable(plan *component.Plan, at *option.Value, hint, format string, args ...any) {
	plan.OutputsUnknown = true
	plan.Problem(at, hint, format, args...)
}

// planFields sets the names from "fields", and returns where each is to be found: an object's values, or else a list's names.
func (d *definition) planFields(plan *component.Plan, hint string) (places []*option.Value) {
	d.names = nil
	if d.fields.Kind == option.Object {
		for _, member := range d.fields.Members {
			d.names, places = append(d.names, member.Key.Text), append(places, member.Value)
		}
	} else if names, err := d.fields.Names(); err != nil {
		unusable(plan, d.fields, hint, `"fields" %v`, err)
		return nil
	} else {
		d.names, places = option.Texts(names), names
	}
	if len(places) == 0 || slices.Contains(d.names, "") {
		unusable(plan, d.fields, hint, `"fields" must name at least one field, and none can be empty`)
	}
	return places
}

func (d *definition) OpenBolt(_ context.Context, task component.Task) (component.Bolt, error) {
	return &bolt{definition: d, task: task, cutter: d.newCutter()}, nil
}

type bolt struct {
	*definition
	task    component.Task
	cutter  cutter
	emitter emitter
}

func (b *bolt) Process(ctx context.Context, in tuple.Batch) error {
	return carry.Steps(ctx, b.task, &in, func(out *tuple.Builder, row int) error {
		b.emitter = emitter{out, &b.kept, &in, row, out.EncodedSize(), out.Len()}
		return b.cutter.cut(in.Value(row, b.at[in.Input]), &b.emitter)
	})
}

// An emitter makes the tuples that come of one input.
type emitter struct {
	*tuple.Builder
	kept                  *carry.Fields
	in                    *tuple.Batch
	row                   int
	startBytes, startRows int
}

func (e *emitter) begin() { e.kept.Append(e.Builder, e.in, e.row) }

var errTooMuch = fmt.Errorf("its pieces, with the fields that are kept, are over the limit of %d MiB", maxEmittedBytes>>20)

func (e *emitter) end() error {
	const overhead = 32
	if e.End(e.in.Origin(e.row)); e.EncodedSize()-e.startBytes+overhead*(e.Len()-e.startRows) > maxEmittedBytes {
		return errTooMuch
	}
	return nil
}

func (e *emitter) piece(text []byte) error {
	e.begin()
	e.Text(text)
	return e.end()
}

// textOf takes null as empty, and a number as its digits.
func textOf(v tuple.Value) ([]byte, error) {
	switch kind := v.Kind(); kind {
	case tuple.Text:
		return v.Content(), nil
	case tuple.Bytes:
		return nil, fmt.Errorf("it is given %s, not text", kind)
	case tuple.List, tuple.Map:
		return nil, fmt.Errorf(`it is given %s, not text; "format": "json" takes that apart`, kind)
	}
	return tuple.AppendPlain(nil, v)
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return strconv.Itoa(n) + " " + noun + "s"
}
