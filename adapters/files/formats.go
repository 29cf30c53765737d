package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/topohost/topohost/adapters/internal/filesystem"
	"github.com/topohost/topohost/adapters/internal/records"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/tuple"
)

// The formats. Those of records are also the extensions that stand for them.
const (
	linesFormat   = "lines"
	csvFormat     = "csv"
	tsvFormat     = "tsv"
	jsonlFormat   = "jsonl"
	parquetFormat = "parquet"
)

var (
	recordFormats = []string{csvFormat, tsvFormat, jsonlFormat, parquetFormat}
	cellKindNames = []string{"int", "float", "bool", "text"}
	cellKinds     = map[string]tuple.Kind{"text": tuple.Text, "int": tuple.Int, "float": tuple.Float, "bool": tuple.Bool}
)

// recordOptions say how the spout turns what files hold into fields.
type recordOptions struct {
	fields        []*option.Value
	hasHeader     bool
	unsoundFields bool
	given         struct{ fields, separator, header, ragged, totals, types, decimal *option.Value }

	holds   string // The format, whether it was given or not.
	dialect records.Dialect
	learnt  bool // The fields came from files at this path.
}

func (o *recordOptions) declareRecords(spec *option.Spec) {
	spec.Names(&o.fields, "fields", "The columns or keys to emit; without it, those of the files that are there.").
		Note(&o.given.fields).Tolerate(&o.unsoundFields).More("See [fields](files.md#fields).")
	spec.Func("separator", `What stands between cells, such as ";" or "\t"; without it, each file's own.`, func(v *option.Value) error {
		text := strings.NewReplacer(`\t`, "\t", "tab", "\t").Replace(v.Text)
		if v.Kind != option.String || len(text) != 1 || strings.ContainsAny(text, "\"\r\n\x00") {
			return errors.New("must be one ASCII character, other than a quote or a line's end")
		}
		o.dialect.Separator = text[0]
		return nil
	}).Note(&o.given.separator).Tolerate(nil).Shaped(option.AName()).
		More(`For CSV and TSV. It is one character. Commas, semicolons, tabs and "|" are recognised, and a first line such as "sep=;" is obeyed.`)
	spec.Bool(&o.hasHeader, "header", "Whether files have a row that names their columns.").Note(&o.given.header).Tolerate(nil).
		Otherwise("true").More(`For CSV and TSV. With false, the columns are "fields" in order, or "column_1", "column_2" and so on.`)
	spec.Bool(&o.dialect.Ragged, "ragged", "Whether rows may differ in the blank cells at their ends.").Note(&o.given.ragged).Tolerate(nil).
		More("For CSV and TSV. Rows may then lack cells at their ends, which are blank, or have spare blank ones.")
	spec.Bool(&o.dialect.Totals, "totals", "Whether rows that look like totals are records.").Note(&o.given.totals).Tolerate(nil).
		More("For CSV and TSV.")
	spec.Object(&o.given.types, "types", `The fields to convert from text, such as {"amount": "float"}.`).Tolerate(nil).
		Shaped(option.MapOf(option.Words(cellKindNames...))).Otherwise("all text").
		More("For CSV and TSV. A blank cell is null, unless its type is text.")
	spec.Name(&o.given.decimal, "decimal", "The decimal mark, for numbers such as 1.234 that read both ways.").OneOf(".", ",").Tolerate(nil).
		More("For CSV and TSV. See [numbers](files.md#numbers).")
}

func (d *definition) chooseFormat() {
	if d.holds = linesFormat; d.format != nil {
		d.holds = d.format.Text
	} else if d.path != nil && !d.unsound.format {
		d.holds = cmp.Or(recordFormatOf(d.path.Text), linesFormat)
	}
}

func recordFormatOf(path string) string {
	if format := strings.TrimPrefix(formatExtension(path), "."); slices.Contains(recordFormats, format) {
		return format
	}
	return ""
}

func (d *definition) hasCells() bool { return d.holds == csvFormat || d.holds == tsvFormat }

func (d *definition) planRecords(ctx context.Context) {
	d.checkRecordOptions()
	d.dialect.Headless, d.dialect.Named = d.given.header != nil && !d.hasHeader, d.plan.Named
	if d.dialect.Usual = ','; d.holds == tsvFormat {
		d.dialect.Usual = '\t'
	}
	switch declared := d.plan.Declared; {
	case d.holds == linesFormat:
		d.dialect.Fields, d.plan.FieldsHint = []string{"line"}, d.formatHint()
		return
	case d.unsoundFields:
	case d.given.fields != nil && len(d.fields) == 0:
		d.plan.Problem(d.given.fields, "Name some, or leave it out to get all.", `"fields" is empty`)
	case d.fields != nil:
		d.dialect.Fields, d.plan.FieldsHint = option.Texts(d.fields), `Add the column to its "fields".`
	case len(declared) == 1 && len(declared[0].Fields) > len(d.include):
		// To rename columns by their places would give each file's order a meaning.
		d.dialect.Fields = declared[0].Fields[:len(declared[0].Fields)-len(d.include)]
	default:
		d.inferFields(ctx)
	}
	d.planTypes()
}

func (d *definition) checkRecordOptions() {
	given := d.given
	for _, v := range []*option.Value{given.fields, given.separator, given.header, given.ragged, given.totals, given.types, given.decimal} {
		switch {
		case v == nil || d.unsound.format || d.path == nil || d.hasCells():
		case d.holds == linesFormat:
			d.plan.Problem(v, `Say what they hold, such as "format": "csv".`, "this has no effect, as the files are read as lines")
		case v != given.fields:
			d.plan.Problem(v, "Remove it.", "this is only for csv and tsv, not for %s", d.holds)
		}
	}
	if given.decimal != nil && d.hasCells() {
		if d.dialect.Decimal = given.decimal.Text[0]; given.types == nil && d.dialect.Decimal == ',' {
			d.plan.Problem(given.decimal, `Name the fields that are numbers: "types": {"…": "float"}.`, `this has no effect without "types"`)
		}
	}
}

func (d *definition) planTypes() {
	fields := d.dialect.Fields
	d.dialect.Types = make([]tuple.Kind, len(fields))
	for _, entry := range d.given.types.Entries() {
		kind, known := cellKinds[entry.Value.Text]
		if !known {
			d.plan.Problem(entry.Value, option.Suggest(entry.Value.Text, "The types are", cellKindNames), "there is no type %s", entry.Value)
		}
		if field := records.Find(entry.Key.Text, fields); field >= 0 {
			d.dialect.Types[field] = kind
		} else if fields != nil {
			d.plan.Problem(entry.Key, option.Suggest(entry.Key.Text, "Its fields are", fields)+" "+d.plan.FieldsHint, "it has no field %s", entry.Key)
		}
	}
}

// formatHint is for a bolt that names a column of files that are read as lines.
func (d *definition) formatHint() string {
	const hint = `To get the columns of its files, give it "format": %q.`
	if d.format != nil || d.planned.root == "" || !d.source.IsLocal() {
		return ""
	}
	// Listing a deep glob could hold up the start, for a hint that is seldom shown.
	if strings.Contains(d.planned.glob, "/") {
		return ""
	}
	for _, path := range d.planned.list(filesystem.Local).paths {
		if format := recordFormatOf(path); format != "" {
			return fmt.Sprintf(hint, format)
		} else if extension := formatExtension(path); extension == ".json" || extension == ".ndjson" {
			return fmt.Sprintf(hint, jsonlFormat)
		}
	}
	return ""
}

// describeTerms is called once all bolts have said what they need.
func (d *definition) describeTerms() string {
	if d.holds == linesFormat {
		return d.encoding.name
	}
	needed := slices.DeleteFunc(slices.Clone(d.dialect.Fields), func(field string) bool { return d.dialect.Inferred && !d.plan.Named[field] })
	return fmt.Sprintf("%s %s %q %t %x", d.encoding.name, d.holds, d.dialect.Separator, d.dialect.Headless,
		xxhash.Sum64String(fmt.Sprintf("%q %q", d.dialect.Fields, needed)))
}
