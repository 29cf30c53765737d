package script

import (
	"bytes"
	stdcsv "encoding/csv"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
)

var awkwardText = rapid.StringOfN(rapid.RuneFrom([]rune("\"\\,\t\r\n nN\uFEFF浏")), 0, 6, -1)

// What can be sent comes back the same, however the pipe cuts it up.
func TestTextSurvivesEveryFormat(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := format(rapid.IntRange(0, len(formatNames)-1).Draw(t, "format"))
		fields := []string{"a", "b,\"\n", "c"}[:rapid.IntRange(1, 3).Draw(t, "width")]
		if f == lines {
			fields = fields[:1]
		}
		header := f.hasColumns() && rapid.Bool().Draw(t, "header")
		e := encoder{
			format: f, positions: [][]int{[]int{0, 1, 2}[:len(fields)]}, inputs: []component.Input{{Stream: component.Stream{Fields: fields}}},
		}
		e.name(fields, header)
		text := slices.Clone(e.header)
		var want, got [][]string
		for _, row := range rapid.SliceOf(rapid.SliceOfN(awkwardText, len(fields), len(fields))).Draw(t, "rows") {
			b := tuple.NewBuilder(len(row))
			for _, value := range row {
				b.Text([]byte(value))
			}
			b.End(tuple.Origin{})
			in := b.Take()
			if err := e.check(&in, 0); err == nil {
				text, want = e.appendAll(text, &in), append(want, row)
			} else if f != lines || !strings.ContainsAny(row[0], "\r\n") {
				t.Fatal(err)
			}
		}

		l := layout{format: f, header: header, fields: fields, types: make([]cellType, len(fields))}
		err := l.readAll(iotest.OneByteReader(bytes.NewReader(text)), func(piece tuple.Batch) error {
			for row := range piece.Len() {
				got = append(got, nil)
				for field := range fields {
					got[len(got)-1] = append(got[len(got)-1], string(piece.Value(row, field).Content()))
				}
			}
			return nil
		})
		if err != nil || !slices.EqualFunc(got, want, slices.Equal) {
			t.Fatalf("%q came back from %q as %q, %v", want, text, got, err)
		}
		if f == csv && !header && !bytes.Contains(text, []byte("\r")) { // That reader changes line endings inside fields.
			if got, err = stdcsv.NewReader(bytes.NewReader(text)).ReadAll(); err != nil || !slices.EqualFunc(got, want, slices.Equal) {
				t.Fatalf("another reader took %q for %q, %v", text, got, err)
			}
		}
	})
}

func FuzzOutputGivesSoundTuplesOrAnError(f *testing.F) {
	for kind, seed := range []string{"fig\r\n\xff", "a\tb\n\\\t[1]", "\uFEFF\"a\",b\n\"x\"\"\n\",{}\n\"", "{\"b\":[1e9]}\n[1,2]\n"} {
		f.Add([]byte(seed), uint8(kind), kind%3 != 0)
	}
	f.Fuzz(func(t *testing.T, text []byte, kind uint8, header bool) {
		l := layout{format: format(kind % 4), fields: []string{"a", "b"}, types: []cellType{textCell, cellType(kind / 4 % 6)}}
		if l.header = header && l.format.hasColumns(); l.format == lines {
			l.fields = l.fields[:1]
		}
		_ = l.readAll(bytes.NewReader(text), func(piece tuple.Batch) error {
			for i := range piece.Len() * piece.Width() {
				if err := piece.Value(i/piece.Width(), i%piece.Width()).Check(); err != nil {
					t.Error(err)
				}
			}
			return nil
		})
	})
}
