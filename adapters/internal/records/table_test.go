package records

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/topohost/topohost/host/tuple"
)

func TestWhatEncodingCSVWritesIsSplitBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		separator := rapid.SampledFrom([]byte(",;\t|")).Draw(t, "separator")
		want := rapid.SliceOfN(rapid.StringOf(rapid.RuneFrom([]rune("aé \",;\t\n"))), 1, 5).Draw(t, "cells")
		var text bytes.Buffer
		writer := csv.NewWriter(&text)
		writer.Comma = rune(separator)
		if err := writer.WriteAll([][]string{want}); err != nil {
			t.Fatal(err)
		}
		s := splitter{separator: separator}
		err := s.split(text.Bytes()[:text.Len()-1])
		if err != nil || !slices.EqualFunc(s.cells, want, func(got []byte, want string) bool { return string(got) == want }) {
			t.Fatalf("%q gave %q, %v", &text, s.cells, err)
		}
	})
}

func linesOf(text string) [][]byte { return bytes.Split([]byte(text), []byte("\n")) }

func TestTheHeaderIsFoundByItsShape(t *testing.T) {
	for text, want := range map[string]string{
		"a;b\n1,5;2,5\n3,5;4,5":                       "1: a b",
		"amount\n1,5\n2,5":                            "1: amount",
		"word\nfig\nplum":                             "1: word",
		",a\n0,x\n1,y":                                "1: column_1 a",
		"a,A,a,,b,,\n1,2,3,4,5,,":                     "1: a A a_2 column_4 b",
		"a,b,\n1,2,note\n3,4,note":                    "1: a b",
		"name,2023,2024\nfig,1,2":                     "1: name 2023 2024",
		"\"first\nname\"\tn\nfig, ripe\t1":            "2: first name n",
		"Sales, by city\n\na;b;c\n1;2;3":              "3: a b c",
		"# made by us, today\na,b\nx,y":               "2: a b",
		"Account,Main\nYear,2024\n\na,b\nx,1\ny,2":    "4: a b",
		"a,b\nx,1\n\ny,z\nw,2":                        "1: a b",
		"a,b\n\nx,y\nw,2\nv,3":                        "1: a b",
		"\"sep=;\"\r\na,b;c\n1;2":                     "2: a,b c",
		"a|b\nfig, plum, pear|1\nlime, date, kiwi|2":  "1: a b",
		"a,b\nfig;plum;pear,1\nlime;date;kiwi;pear,2": "1: a b",
	} {
		h := (&Dialect{Usual: ','}).FindHeader(linesOf(strings.ReplaceAll(text, "\r", "")))
		if got := fmt.Sprintf("%d: %s", h.Lines, strings.Join(h.Names, " ")); got != want {
			t.Errorf("%q has the header %q, not %q", text, got, want)
		}
	}
}

func TestTheFirstRowWithTheFieldsIsTheHeader(t *testing.T) {
	d := Dialect{Usual: ',', Wanted: Wanted{Fields: []string{"order_date", "n"}}}
	if h := d.FindHeader(linesOf("n\nOrder Date,N\n1,2\nOrder Date,N,more\n1,2,3\n4,5,6")); h.Lines != 2 {
		t.Errorf("found %+v", h)
	}
}

// read returns the value of a row's first cell, or its fault, and any warnings.
func read(t *testing.T, d Dialect, separator byte, cell string) (result string, notes []string) {
	d.Fields = []string{"a"}
	table, err := d.NewTable(&Header{Separator: separator, Names: []string{"a", "b"}, Width: 2}, func(note string) { notes = append(notes, note) })
	if err != nil {
		t.Fatal(err)
	}
	out := tuple.NewBuilder(1)
	if err = table.Split(fmt.Appendf(nil, `"%s"%c1`, cell, separator)); err == nil {
		err = table.Append(out)
	}
	if err != nil {
		return err.Error(), notes
	}
	out.End(tuple.Origin{})
	batch := out.Take()
	return batch.Value(0, 0).String(), notes
}

func TestANumberIsRightOrRefused(t *testing.T) {
	const twoWays, noNumber = "can be read in two ways", "is not a"
	for _, c := range []struct {
		cell               string
		separator, decimal byte
		kind               tuple.Kind
		want               string
	}{
		{"12,5", ';', 0, tuple.Float, "12.5"},
		{" 12.5 ", ';', ',', tuple.Float, "12.5"},
		{"0,125", ';', 0, tuple.Float, "0.125"},
		{"-1.234,5", ';', 0, tuple.Float, "-1234.5"},
		{"1,234.5", ',', 0, tuple.Float, "1234.5"},
		{"1\u00a0234,567", ';', 0, tuple.Float, "1234.567"},
		{"1 234.567", ';', 0, tuple.Float, "1234.567"},
		{"12,34,567", ',', 0, tuple.Int, "1234567"},
		{"1.234.567", ';', 0, tuple.Int, "1234567"},
		{"1,5E+03", ';', 0, tuple.Float, "1500.0"},
		{"1.234e3", ',', 0, tuple.Float, "1234.0"},
		{"(7.25)", ',', 0, tuple.Float, "-7.25"},
		{"7,25-", ';', 0, tuple.Float, "-7.25"},
		{"12,00", ';', 0, tuple.Int, "12"},
		{"", ';', 0, tuple.Int, "null"},
		{"TRUE", ';', 0, tuple.Bool, "true"},
		{"1.234", ',', 0, tuple.Float, "1.234"},
		{"1.234", ';', ',', tuple.Int, "1234"},
		{"1,234", ';', ',', tuple.Float, "1.234"},
		{"1,234", ',', '.', tuple.Int, "1234"},
		{"1.234", ';', 0, tuple.Float, twoWays},
		{"+1.234", ';', 0, tuple.Float, twoWays},
		{"(1,234)", ',', 0, tuple.Float, twoWays},
		{"1.234", ',', ',', tuple.Float, twoWays},
		{"12,5", ';', 0, tuple.Int, noNumber},
		{"1,2,3", ';', 0, tuple.Float, noNumber},
		{"1.23.456", ';', 0, tuple.Int, noNumber},
		{"1,234 567.5", ';', 0, tuple.Float, noNumber},
		{"(inf)", ';', 0, tuple.Float, noNumber},
		{"-3-", ';', 0, tuple.Float, noNumber},
		{"09.01.2024", ';', ',', tuple.Float, noNumber},
		{"-", ';', 0, tuple.Float, noNumber},
		{"$5", ',', 0, tuple.Float, noNumber},
	} {
		got, _ := read(t, Dialect{Types: []tuple.Kind{c.kind}, Decimal: c.decimal}, c.separator, c.cell)
		if refused := c.want == twoWays || c.want == noNumber; got != c.want && (!refused || !strings.Contains(got, c.want)) {
			t.Errorf("%+v gave %s", c, got)
		}
	}
}

func TestTextThatWouldBeMisreadIsPointedOut(t *testing.T) {
	for cell, warns := range map[string]bool{"1.234": true, "12,5": true, "1.234,5": true, "Total": true, "12.5": false, "a,b": false} {
		if got, notes := read(t, Dialect{Types: make([]tuple.Kind, 1)}, ';', cell); got != `"`+cell+`"` || (notes != nil) != warns {
			t.Errorf("%s gave %s and %q", cell, got, notes)
		}
	}
}
