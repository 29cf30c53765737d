package write

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/topohost/topohost/adapters/internal/encode"
	"github.com/topohost/topohost/adapters/internal/sink"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/unstable/timestamp"
)

// options are those of a write bolt, as the file gives them.
type options struct {
	path, formatName, rotate, types *option.Value
	time, timeFormat, zone          *option.Value
	unsoundFormat, unsoundKey       bool

	key, fields []*option.Value
	refresh     time.Duration
	separator   byte
	guard, bom  bool

	keyGiven, fieldsGiven, refreshGiven, separatorGiven, guardGiven, bomGiven *option.Value
}

func (*options) Manual() component.Manual {
	return component.Manual{
		Summary: "Writes JSON Lines, plain lines, CSV, TSV and Parquet, exactly once.", Page: "write.md",
		Example: `{"inputs": ["orders"], "with": {"path": "log/orders.parquet", "rotate": {"size": "500MB", "every": "1h"}}}`,
	}
}

func (o *options) Declare(spec *option.Spec) {
	o.guard = true
	spec.Name(&o.path, "path", `The file to write, or "-" for standard output.`).Required().Tolerate(nil).
		More(`It may be an [hdfs:// URL](hdfs.md), and may have [times and fields](write.md#paths-by-time-and-field), as in "logs/%Y/%m/%d/{host}.log".`)
	spec.Name(&o.formatName, "format", "How records are written; by default as the extension says.").
		OneOf("jsonl", "lines", "csv", "tsv", "parquet").Tolerate(&o.unsoundFormat)
	spec.Names(&o.fields, "fields", "The fields to write, in this order.").Note(&o.fieldsGiven).Tolerate(&o.unsoundFormat).Otherwise("all")
	spec.Name(&o.time, "time", `The field with the time that goes into "path".`).Tolerate(nil).
		Otherwise("the clock's time").More("See [how times are read](builtins.md#times).")
	spec.Name(&o.timeFormat, "time_format", "How that time is written, if not as ISO 8601 or epoch time.").Tolerate(nil).
		Offer("%d/%m/%Y %H:%M", timestamp.Seconds, timestamp.Milliseconds, timestamp.Spreadsheet).More("It is a strftime pattern, or a kind of number.")
	spec.Name(&o.zone, "zone", `The zone of the times in "path", and of times that name none.`).Tolerate(nil).Otherwise("UTC").Offer("Asia/Shanghai")
	spec.Names(&o.key, "key", "The fields for each of whose values the file keeps one current row.").Note(&o.keyGiven).Tolerate(&o.unsoundKey).
		More("See [key](write.md#key).")
	spec.Object(&o.rotate, "rotate", `When to begin a new file, such as {"size": "100MB"} or {"every": "1h"}.`).Tolerate(nil).
		Shaped(option.ObjectOf(func(spec *option.Spec) { declareRotation(spec, new(sink.Rotation)) })).More("See [rotation](write.md#rotation).")
	spec.Duration(&o.refresh, 0, "refresh", "The least time between rewrites of a keyed or Parquet file.").Note(&o.refreshGiven).Tolerate(nil).
		Otherwise(`"1s"; for Parquet, "10s"`).More("See [when rows appear](write.md#when-rows-appear).")
	spec.Func("separator", `The character between the cells of CSV, such as ";".`, o.readSeparator).Note(&o.separatorGiven).Tolerate(nil).
		Shaped(option.AName()).Otherwise(`","; for TSV, a tab`)
	spec.Bool(&o.guard, "guard", "Whether CSV text that a spreadsheet would run as a formula gets an apostrophe.").Note(&o.guardGiven).Tolerate(nil)
	spec.Bool(&o.bom, "bom", "Whether a CSV file starts with the byte order mark that Excel needs.").Note(&o.bomGiven).Tolerate(nil)
	spec.Object(&o.types, "types", `The types of Parquet columns, such as {"amount": "float"}.`).Tolerate(nil).
		Shaped(option.MapOf(option.Words(encode.TypeNames...))).Otherwise("[by the values](write.md#parquet)")
}

func (o *options) readSeparator(v *option.Value) error {
	// A letter, a digit or a quote could not be told from a cell, nor the apostrophe from the guard.
	if v.Kind != option.String || len(v.Text) != 1 || !strings.Contains("\t\x01\x1f !#$%&*,/:;<>?\\^_`|~", v.Text) {
		return fmt.Errorf(`must be one character such as ",", ";", "|" or "\t", not %s`, v)
	}
	o.separator = v.Text[0]
	return nil
}

// planFormat gives a table the fields of all inputs, in the order in which they first appear.
func (o *options) planFormat(plan *component.Plan) (f encode.Format) {
	for _, input := range plan.Inputs {
		for _, field := range input.Fields {
			if !slices.Contains(f.Columns, field) {
				f.Columns = append(f.Columns, field)
			}
		}
	}
	if o.fieldsGiven != nil && len(o.fields) == 0 && !o.unsoundFormat {
		plan.Problem(o.fieldsGiven, "Name some, or leave it out to write all.", `"fields" is empty`)
	} else if len(o.fields) > 0 {
		plan.Positions("it writes", o.fields...)
		f.Columns = option.Texts(o.fields)
	}
	name := o.chooseFormat(plan)
	switch f.Kind = encode.Kind(name); name {
	case "csv":
		f.Separator, f.Guard, f.BOM = cmp.Or(o.separator, ','), o.guard, o.bom
	case "tsv":
		f.Kind, f.Separator, f.Guard, f.BOM = encode.CSV, cmp.Or(o.separator, '\t'), o.guard, o.bom
	case "parquet":
		f.Types = o.planTypes(plan, f.Columns)
	}
	if o.unsoundFormat || o.path == nil {
		return f
	}
	for _, given := range []*option.Value{o.separatorGiven, o.guardGiven, o.bomGiven} {
		if given != nil && f.Kind != encode.CSV {
			plan.Problem(given, `Write to a .csv file, or add "format": "csv".`, "this is for CSV, but it writes %s", name)
		}
	}
	if o.types != nil && f.Kind != encode.Parquet {
		plan.Problem(o.types, `Write to a .parquet file, or add "format": "parquet".`, "this is for Parquet, but it writes %s", name)
	}
	if len(f.Columns) == 0 && allKnown(plan.Inputs) && (f.Kind == encode.CSV || f.Kind == encode.Parquet) {
		plan.Problem(o.path, "", "its input has no fields to make columns of")
	}
	return f
}

// written returns the fields that are written of an input's tuples.
func (o *options) written(in component.Input) []string {
	if len(o.fields) > 0 {
		return option.Texts(o.fields)
	}
	return in.Fields
}

func allKnown(inputs []component.Input) bool {
	return len(inputs) > 0 && !slices.ContainsFunc(inputs, func(in component.Input) bool { return in.Unknown })
}

func (o *options) chooseFormat(plan *component.Plan) string {
	var extension string
	if o.path != nil && !o.unsoundFormat {
		extension = strings.ToLower(filepath.Ext(o.path.Text))
	}
	several := slices.IndexFunc(plan.Inputs, func(in component.Input) bool { return len(o.written(in)) > 1 })
	switch {
	case o.formatName != nil:
		if o.formatName.Text == "lines" && len(o.fields) > 1 {
			plan.Problem(o.formatName, `Use "jsonl", or name one field.`, `"lines" writes a lone field, but "fields" has %d`, len(o.fields))
		} else if o.formatName.Text == "lines" && several >= 0 {
			plan.Problem(o.formatName, `Use "jsonl", or choose one with "fields".`, `"lines" writes a lone field, but %s emits %d`,
				plan.Inputs[several], len(plan.Inputs[several].Fields))
		}
		return o.formatName.Text
	case extension == ".csv" || extension == ".tsv" || extension == ".parquet":
		return extension[1:]
	case extension == ".txt" || extension == ".log":
		if several < 0 {
			return "lines"
		}
		plan.Warn(o.path, `Add "format": "jsonl" to say so, or choose one with "fields".`, "it writes JSON Lines, because its input has several fields")
	}
	return "jsonl"
}

func (o *options) planTypes(plan *component.Plan, columns []string) []encode.Type {
	types := make([]encode.Type, len(columns))
	for _, member := range o.types.Entries() {
		column := slices.Index(columns, member.Key.Text)
		if column < 0 && allKnown(plan.Inputs) {
			plan.Problem(member.Key, option.Suggest(member.Key.Text, "The columns are", columns), "there is no column %s", member.Key)
		}
		if !slices.Contains(encode.TypeNames, member.Value.Text) {
			plan.Problem(member.Value, option.Suggest(member.Value.Text, "It can be", encode.TypeNames), "%s is not a type", member.Value)
		} else if column >= 0 {
			types[column] = encode.Type(member.Value.Text)
		}
	}
	return types
}

func declareRotation(spec *option.Spec, r *sink.Rotation) {
	spec.Size(&r.Size, "size", "The most that one file holds.").
		More(`It is in bytes, or has a unit such as "KB", "MB" or "GiB".`)
	spec.Duration(&r.Every, time.Second, "every", "How long one file is written to.")
}

func (o *options) planRotation(plan *component.Plan) (r sink.Rotation) {
	if o.rotate == nil {
		return r
	}
	var spec option.Spec
	declareRotation(&spec, &r)
	switch sound := spec.Decode(plan.Reporter, o.rotate, o.rotate); {
	case o.keyGiven != nil:
		plan.Problem(o.rotate, "Use two bolts, one for each.", `a file with "key" is replaced whole, so it cannot rotate`)
	case r.Every%time.Second != 0:
		plan.Problem(o.rotate.Get("every"), "", `"every" must be a whole number of seconds, since it goes into the files' names`)
	case sound && r == sink.Rotation{} && !slices.ContainsFunc(o.rotate.Members, func(m option.Member) bool { return m.Value.Kind != option.Null }):
		plan.Problem(o.rotate, `Give it a "size" such as "100MB", an "every" such as "1h", or both.`, `"rotate" does not say when`)
	}
	return r
}

func (o *options) planRefresh(plan *component.Plan, planned *sink.Options) time.Duration {
	switch {
	case o.refreshGiven == nil && planned.Format.Kind == encode.Parquet:
		return 10 * time.Second
	case o.refreshGiven == nil:
		return time.Second
	case (planned.IsText() || o.rotate != nil) && !o.unsoundFormat && !o.unsoundKey && o.path != nil:
		plan.Problem(o.refreshGiven, "Leave it out.", `this is for a file that is rewritten: one with "key", or Parquet without "rotate"`)
	}
	return o.refresh
}
