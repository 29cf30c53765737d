package records

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"

	"github.com/topohost/topohost/host/tuple"
)

type part struct {
	Name  *string `parquet:"name"`
	Sizes []int32 `parquet:"sizes,list"`
}

type order struct {
	Skipped string           `parquet:"skipped"`
	City    string           `parquet:"City,dict,zstd"`
	At      time.Time        `parquet:"at,timestamp(millisecond)"`
	Hive    deprecated.Int96 `parquet:"hive"`
	Day     int32            `parquet:"day,date"`
	Price   [4]byte          `parquet:"price,decimal(2:9)"`
	Big     uint64           `parquet:"big"`
	Parts   []part           `parquet:"parts,list"`
	Counts  map[string]int64 `parquet:"counts"`
	Main    *part            `parquet:"main"`
}

func TestParquetRowsAreReadFromAnyRowOn(t *testing.T) {
	name := "fig"
	orders := []order{
		{
			City: "Köln", At: time.UnixMilli(-1500), Hive: deprecated.Int96{5e8, 0, 2440589}, Day: 19731, Price: [4]byte{0xff, 0xff, 0xff, 0xfb},
			Big: 1<<64 - 1, Parts: []part{{&name, []int32{1, -2}}, {}}, Counts: map[string]int64{"a": 1}, Main: &part{Sizes: []int32{3}},
		},
		{City: "\xff", At: time.UnixMilli(0)},
		{City: "Rome", At: time.UnixMilli(0), Hive: deprecated.Int96{0, 0, 2440588}, Price: [4]byte{0, 0, 4, 0xe2}},
	}
	want := slices.Repeat([]string{
		`["Köln","1969-12-31T23:59:58.5Z","1970-01-02T00:00:00.5Z","2024-01-09","-0.05",18446744073709551615,` +
			`[{"name":"fig","sizes":[1,-2]},{"name":null,"sizes":[]}],{"a":1},{"name":null,"sizes":[3]}]`,
		`column "City": the text is not valid UTF-8`,
		`["Rome","1970-01-01T00:00:00Z","1970-01-01T00:00:00Z","1970-01-01","12.50",0,[],{},null]`,
	}, 3)
	var file bytes.Buffer
	if err := parquet.Write(&file, slices.Repeat(orders, 3), parquet.MaxRowsPerRowGroup(4)); err != nil {
		t.Fatal(err)
	}
	wanted := Wanted{Fields: []string{"city", "at", "hive", "day", "price", "big", "parts", "counts", "main"}}
	for after := range len(want) + 1 {
		p, err := OpenParquet(bytes.NewReader(file.Bytes()), int64(file.Len()))
		if err == nil {
			err = p.Choose(&wanted, int64(after), nil)
		}
		if err != nil {
			t.Fatal(err)
		}
		if got := rowsOf(t, p, len(wanted.Fields)); !slices.Equal(got, want[after:]) {
			t.Errorf("after %d rows: %q", after, got)
		}
	}
}

func rowsOf(t *testing.T, p *Parquet, width int) (rows []string) {
	defer p.Close()
	for {
		out := tuple.NewBuilder(width)
		switch err := p.Append(out); {
		case errors.Is(err, io.EOF):
			return rows
		case errors.As(err, new(BadRow)):
			rows = append(rows, err.Error())
			continue
		case err != nil:
			t.Fatal(err)
		}
		out.End(tuple.Origin{})
		batch, row := out.Take(), tuple.AppendListHeader(nil, width)
		for field := range width {
			row = append(row, batch.Value(0, field)...)
		}
		text, _ := tuple.AppendJSON(nil, row, tuple.Display)
		rows = append(rows, string(text))
	}
}
