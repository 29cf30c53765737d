package script

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
)

// A format is how a tuple is spelled as a record: one line, or in CSV several.
type format uint8

const (
	lines format = iota
	tsv
	csv
	jsonl
)

var formatNames = []string{"lines", "tsv", "csv", "jsonl"}

func (f format) String() string { return formatNames[f] }

func (f format) hasColumns() bool { return f == tsv || f == csv }

func (f format) separator() byte {
	if f == csv {
		return ','
	}
	return '\t'
}

// formatOptions are the keys of "with" that say what crosses the pipes.
type formatOptions struct {
	both, input, output string
	header, types       *option.Value
	fields              []*option.Value
	null                []byte // Nil if nothing stands for null.
	windows             bool   // Each input tuple is a closed window.
}

func (o *formatOptions) declare(spec *option.Spec, isSpout bool) {
	spec.String(&o.both, "format", "How tuples are spelled.").OneOf(formatNames...).Default(lines.String()).
		More("It holds in both directions. See [formats](scripts.md#formats).")
	header := spec.Any(&o.header, "header", "Whether the first line names the columns.").OneOf("true", "false").
		Otherwise("false").More("For CSV and TSV, in every run.")
	spec.Object(&o.types, "types", `The type of each output field that is not text, such as {"count": "int"}.`).
		Shaped(option.MapOf(option.Words(typeNames...))).Otherwise("all text")
	spec.Func("null", `The text that stands for null, such as "" or "NA".`, func(v *option.Value) error {
		if o.null = append([]byte{}, v.Text...); v.Kind != option.String || strings.ContainsAny(v.Text, "\t\r\n,\"") {
			return errors.New("must be text without tabs, line breaks, commas or quotes")
		}
		return nil
	}).Shaped(option.Shape{Kind: option.String}).More(`It holds in both directions. A database's dump may have "\\N".`)
	if !isSpout {
		header.OneOf("true", "false", "input", "output").More(`For CSV and TSV, in every run. "input" and "output" are for one direction.`)
		spec.String(&o.input, "input_format", `What the program reads, over "format".`).OneOf(formatNames...)
		spec.String(&o.output, "output_format", `What the program prints, over "format".`).OneOf(formatNames...)
		spec.Names(&o.fields, "fields", "The input fields to send, in order.").Otherwise("all")
	}
}

func (o *formatOptions) plan(plan *component.Plan) (e encoder, l layout) {
	named := func(name string) format { return format(slices.Index(formatNames, cmp.Or(name, o.both))) }
	e = encoder{format: named(o.input), null: o.null, inputs: plan.Inputs, windows: o.windows}
	l = layout{format: named(o.output), null: o.null, fromOutside: plan.IsSpout}
	var headed bool
	if o.header != nil && o.header.Text != "false" {
		headed, l.header = e.format.hasColumns() && o.header.Text != "output", l.format.hasColumns() && o.header.Text != "input"
		if !headed && !l.header {
			plan.Problem(o.header, `Add "format": "csv" or "tsv".`, "only CSV and TSV have a header")
		}
	}
	var sent []string
	if !plan.IsSpout {
		sent, e.positions = o.planFields(plan, e.format)
		e.name(sent, headed)
	}
	l.fields = planOutputs(plan, l.format, sent)
	l.types = o.planTypes(plan, &l)
	return e, l
}

// planFields returns the names of the fields to send, and where each input has them.
func (o *formatOptions) planFields(plan *component.Plan, f format) (names []string, positions [][]int) {
	const hint = `Choose one with "fields": ["…"] in "with", or send them all with "format": "tsv", "csv" or "jsonl".`
	fields := o.fields
	switch {
	case len(fields) > 1 && f == lines:
		plan.Problem(fields[1], hint, "a plain line holds one field, not %d", len(fields))
	case len(fields) > 0:
	case f == lines:
		for _, input := range plan.Inputs {
			all := o.sentByDefault(input)
			if lone := input.Lone(); lone >= 0 && !o.windows {
				positions = append(positions, []int{lone})
			} else if positions = append(positions, []int{len(input.Fields) - len(all)}); len(all) > 1 {
				plan.Problem(plan.At, hint, "a plain line holds one field, but %s emits %s", input, strings.Join(all, ", "))
			}
		}
		return []string{"line"}, positions
	default:
		for _, field := range o.sentByDefault(firstInput(plan)) {
			fields = append(fields, plan.At.Part(field))
		}
	}
	return option.Texts(fields), plan.Positions("it sends", fields...)
}

func (o *formatOptions) sentByDefault(input component.Input) []string {
	if _, lists := divide(input); o.windows {
		return lists
	}
	return input.Fields
}

// planOutputs returns the fields that the program prints.
func planOutputs(plan *component.Plan, f format, sent []string) []string {
	declared := plan.Declared
	switch {
	case len(declared) > 1 || len(declared) == 1 && declared[0].Name != component.DefaultStream:
		plan.Problem(plan.At, `Give "outputs" as a list of fields.`, "a script has only the default stream")
	case len(declared) == 1 && f == lines && len(declared[0].Fields) > 1:
		plan.Problem(plan.At, `Say how its lines are divided, with "format" or "output_format" in "with".`,
			`a plain line holds one field, but "outputs" names %d`, len(declared[0].Fields))
	case len(declared) == 1:
		return declared[0].Fields
	case f == lines:
		return []string{"line"}
	case plan.IsSpout:
		plan.Problem(plan.At, `Name its fields: add "outputs": ["…"].`, "it does not say what its %s records hold", f)
	default:
		return sent
	}
	plan.OutputsUnknown = true
	return nil
}

func (o *formatOptions) planTypes(plan *component.Plan, l *layout) []cellType {
	types := make([]cellType, len(l.fields))
	for _, entry := range o.types.Entries() {
		field, kind := slices.Index(l.fields, entry.Key.Text), slices.Index(typeNames, entry.Value.Text)
		switch {
		case plan.OutputsUnknown:
		case l.format == jsonl:
			plan.Problem(o.types, `Remove "types".`, "JSON has types of its own")
		case field < 0:
			plan.Problem(entry.Key, option.Suggest(entry.Key.Text, "It prints", l.fields), "it prints no field %s", entry.Key)
		case kind < 0:
			plan.Problem(entry.Value, option.Suggest(entry.Value.Text, "The types are", typeNames), "there is no type %s", entry.Value)
		default:
			types[field] = cellType(kind)
		}
	}
	return types
}
