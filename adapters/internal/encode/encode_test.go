package encode

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"pgregory.net/rapid"

	"github.com/topohost/topohost/host/tuple"
)

func TestCSVIsReadBackAsItWasAndCutOnlyBetweenRows(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := Format{Kind: CSV, Columns: make([]string, rapid.IntRange(1, 3).Draw(t, "width")), Separator: ';'}
		cell := rapid.StringOf(rapid.RuneFrom([]rune("a李\";,\n =")))
		records := rapid.SliceOfN(rapid.SliceOfN(cell, len(f.Columns), len(f.Columns)), 1, 5).Draw(t, "records")
		var text []byte
		ends := []int{0}
		for _, record := range records {
			var row []tuple.Value
			for _, cell := range record {
				row = append(row, tuple.AppendText(nil, cell))
			}
			text, _ = NewEncoder(f).AppendRow(text, row)
			ends = append(ends, len(text))
		}
		reader := csv.NewReader(bytes.NewReader(text))
		reader.Comma = ';'
		if got, err := reader.ReadAll(); err != nil || !slices.EqualFunc(got, records, slices.Equal) {
			t.Fatalf("%q is read as %q, %v", text, got, err)
		}
		most := rapid.IntRange(0, len(text)+1).Draw(t, "most")
		beyond, _ := slices.BinarySearch(ends, most+1)
		if fitting, first := f.Fit(text, int64(most)); fitting != ends[beyond-1] || first != ends[1] {
			t.Fatalf("%q is cut at %d and %d", text, fitting, first)
		}
	})
}

// column gives a row for each item of a JSON list.
func column(t *testing.T, list string) Rows {
	values, err := tuple.AppendFromJSON(nil, []byte(list))
	if err != nil {
		t.Fatal(err)
	}
	return func(visit func([]tuple.Value) error) (err error) {
		items, n := tuple.Value(values).Items()
		for ; n > 0 && err == nil; n-- {
			err = visit([]tuple.Value{items.Next()})
		}
		return err
	}
}

// extend writes a file with the rows of earlier, unless it is nil, and of list.
func extend(t *testing.T, declared Type, earlier []byte, list string) (_ []byte, err error) {
	f := Format{Kind: Parquet, Columns: []string{"c"}, Types: []Type{declared}}
	var opened *ParquetFile
	if earlier != nil {
		if opened, err = f.OpenParquet(bytes.NewReader(earlier), int64(len(earlier))); err != nil {
			return nil, err
		} else if err := opened.CheckTypes(&f); err != nil {
			return nil, err
		}
	}
	var file bytes.Buffer
	err = f.WriteParquet(&file, opened, column(t, list), make([]Seen, 1))
	return file.Bytes(), err
}

func describe(file []byte) string {
	reader := parquet.NewGenericReader[any](bytes.NewReader(file))
	rows := make([]parquet.Row, reader.NumRows())
	_, _ = reader.ReadRows(rows) // Any that are missing show in the result.
	text := reader.Schema().Fields()[0].Type().String()
	for _, row := range rows {
		text += fmt.Sprint(" ", row[0])
	}
	return text
}

func TestAParquetColumnWidensToHoldAllItsValues(t *testing.T) {
	for _, c := range []struct {
		declared          Type
		first, then, want string
	}{
		{Inferred, `[]`, `[true, null]`, "BOOLEAN true <null>"},
		{Inferred, `[null]`, `[-1]`, "INT(64,true) <null> -1"},
		{Inferred, `[1]`, `[2.5]`, "DOUBLE 1 2.5"},
		{Inferred, `[2.5]`, `[1]`, "DOUBLE 2.5 1"},
		{Inferred, `[9007199254740993]`, `[0.5]`, "STRING 9007199254740993 0.5"},
		{Inferred, `[1]`, `[9223372036854775808]`, "INT(64,false) 1 -9223372036854775808"},
		{Inferred, `[18446744073709551615]`, `[-1]`, "STRING 18446744073709551615 -1"},
		{Inferred, `["a", ""]`, `[1]`, "STRING a  1"},
		{Inferred, `[true]`, `[[1], {"a": "b"}]`, `STRING true [1] {"a":"b"}`},
		{Int, `[" 7", ""]`, `[8.0]`, "INT(64,true) 7 <null> 8"},
		{Float, `[1]`, `["1.5"]`, "DOUBLE 1 1.5"},
		{Time, `["1970-01-01 01:00:01+01:00"]`, `[null]`, "TIMESTAMP(isAdjustedToUTC=true,unit=MICROS) 1000000 <null>"},
	} {
		file, err := extend(t, c.declared, nil, c.first)
		if err == nil {
			file, err = extend(t, c.declared, file, c.then)
		}
		if err != nil {
			t.Errorf("%s then %s: %v", c.first, c.then, err)
		} else if got := describe(file); got != c.want {
			t.Errorf("%s then %s: got %s, want %s", c.first, c.then, got, c.want)
		}
	}
}

func TestAParquetFileThatCannotBeCarriedOverIsRefused(t *testing.T) {
	type narrow struct {
		C int32 `parquet:"c"`
	}
	var others, narrows bytes.Buffer
	if parquet.Write(&others, []struct{ D int64 }{{1}}) != nil || parquet.Write(&narrows, []narrow{{1}}) != nil {
		t.Fatal("cannot write the samples")
	}
	texts, _ := extend(t, Inferred, nil, `["fig"]`)
	times, _ := extend(t, Time, nil, `[1700000000]`)
	for want, file := range map[string][]byte{
		`has the columns "D", but these rows have "c"`: others.Bytes(),
		`has the column "c" of the type INT(32,true)`:  narrows.Bytes(),
		`field "c": "fig" is not a whole number`:       texts,
		`has timestamps in the column "c"`:             times,
		"is not a whole Parquet file":                  texts[:len(texts)-1],
	} {
		if _, err := extend(t, Int, file, `[1]`); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
