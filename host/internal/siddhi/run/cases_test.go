package run

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/topohost/topohost/host/internal/siddhi/check"
	"github.com/topohost/topohost/host/internal/siddhi/value"
	"github.com/topohost/topohost/host/tuple"
)

// A siddhiCase is one from Siddhi's own suite. The file has its format and credit beside it.
type siddhiCase struct {
	Name, App, Output string
	Events            []struct {
		Stream string
		At     int64 `json:"at_ms"`
		Values []json.RawMessage
	}
	End     int64 `json:"end_ms"`
	Count   int
	Rows    [][]json.RawMessage
	Expired json.RawMessage
}

func typed(t *testing.T, stream *check.Stream, row []json.RawMessage) (values []value.Value) {
	for i, text := range row[:len(stream.Types)] {
		encoded, _ := tuple.AppendFromJSON(nil, text)
		v, err := value.FromTuple(encoded, stream.Types[i])
		if values = append(values, v); err != nil {
			t.Fatal(err)
		}
	}
	return values
}

func (c *siddhiCase) run(t *testing.T, text string) (b *bench, rows []string) {
	b = newBench(t, text)
	b.Listener = rowsOf{b, c.Output, &rows}
	for _, e := range c.Events {
		stream := b.app.Stream(e.Stream)
		if err := b.Send(stream, e.At, typed(t, stream, e.Values)); err != nil {
			t.Fatal(err)
		}
	}
	b.Advance(c.End)
	return b, rows
}

type rowsOf struct {
	*bench
	stream string
	rows   *[]string
}

func (r rowsOf) Row(q *check.Query, row *Event) {
	if q.Into.Name == r.stream {
		*r.rows = append(*r.rows, show(row.Values))
	}
}

func TestCasesFromSiddhisSuite(t *testing.T) {
	lines, err := os.ReadFile("../../../../../shared/data/siddhi-cases.jsonl")
	if err != nil {
		t.Skip("there is no folder of outside test data")
	}
	for line := range strings.Lines(string(lines)) {
		var c siddhiCase
		if err := json.Unmarshal([]byte(line), &c); err != nil {
			t.Fatal(err)
		}
		t.Run(c.Name, func(t *testing.T) {
			b, rows := c.run(t, c.App)
			if c.Expired != nil { // The count and the rows are of the current events alone.
				var expired *int
				if _ = json.Unmarshal(c.Expired, &expired); expired != nil && len(rows) != c.Count+*expired {
					t.Errorf("got %d rows, want %d and %d expired", len(rows), c.Count, *expired)
				}
				if b, rows = c.run(t, strings.Replace(c.App, "all events", "", 1)); strings.Contains(c.App, "expired events") {
					rows = nil
				}
			}
			var want []string
			for _, row := range c.Rows {
				want = append(want, show(typed(t, b.app.Stream(c.Output), row)))
			}
			if len(rows) != c.Count || c.Rows != nil && !slices.Equal(rows, want) {
				t.Errorf("%s\ngot  %v\nwant %d: %v", c.App, rows, c.Count, want)
			}
		})
	}
}
