package table

import (
	"slices"

	"github.com/topohost/topohost/adapters/internal/hbase"
	"github.com/topohost/topohost/adapters/internal/posted"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
)

// A poster is the sink that stores rows in the checkpoint.
//
// They are msgpack values, and say what their columns are, since the topology may be edited before they are
// delivered. Two lists name the columns and the counters, each as a family and a qualifier. Rows follow, each as
// its key, its timestamp, and bytes or null for every column and counter. Then there may be new lists.
type poster struct {
	posted.Poster
	heading []byte
	rows    []byte
}

func newPoster(d *definition, task component.Task) *poster {
	const plenty = 4 << 20
	return &poster{Poster: posted.Poster{Task: task, Plenty: plenty}, heading: headingOf(d)}
}

func headingOf(d *definition) (heading []byte) {
	for _, columns := range [][]column{d.columns, d.counters} {
		heading = tuple.AppendListHeader(heading, 2*len(columns))
		for _, c := range columns {
			heading = tuple.AppendText(tuple.AppendText(heading, c.Family), c.Qualifier)
		}
	}
	return heading
}

func (p *poster) write(key []byte, cells, amounts [][]byte, timestamp int64) {
	if len(p.rows) == 0 {
		p.rows = append(p.rows, p.heading...)
	}
	p.rows = tuple.AppendInt(tuple.AppendBytes(p.rows, key), timestamp)
	for _, contents := range [][][]byte{cells, amounts} {
		for _, content := range contents {
			if content == nil {
				p.rows = tuple.AppendNull(p.rows)
			} else {
				p.rows = tuple.AppendBytes(p.rows, content)
			}
		}
	}
}

func (p *poster) flush() {
	p.Post(p.rows)
	p.rows = p.rows[:0]
}

// parseRows returns what was posted, with one row for each key and timestamp, and the sums for the counters of each key.
func parseRows(data []byte) (rows, additions []hbase.Row) {
	var written, added merger
	var columns, counters []hbase.Column
	for r := tuple.NewReader(data); r.Len() > 0; {
		if r.Peek() == tuple.List {
			columns, counters = parseHeading(&r), parseHeading(&r)
		}
		key := r.Next().Content()
		timestamp, _ := r.Next().Int()
		written.add(&r, key, timestamp, columns, func(_, newer []byte) []byte { return newer })
		added.add(&r, key, hbase.Now, counters, sum)
	}
	return written.rows, added.rows
}

func parseHeading(r *tuple.Reader) []hbase.Column {
	columns := make([]hbase.Column, r.Open(tuple.List)/2)
	for i := range columns {
		columns[i] = hbase.Column{Family: string(r.Next().Content()), Qualifier: string(r.Next().Content())}
	}
	return columns
}

type version struct {
	key       string
	timestamp int64
}

type merger struct {
	rows  []hbase.Row
	index map[version]int
}

// add reads a value for each of columns.
func (m *merger) add(r *tuple.Reader, key []byte, timestamp int64, columns []hbase.Column, combine func(older, newer []byte) []byte) {
	var row *hbase.Row
	var existed bool
	for i := range columns {
		v := r.Next()
		if v.Kind() == tuple.Null {
			continue
		}
		if row == nil {
			row, existed = m.row(key, timestamp, len(columns))
		}
		at := -1
		if existed {
			at = indexOf(row.Cells, &columns[i])
		}
		if at >= 0 {
			row.Cells[at].Value = combine(row.Cells[at].Value, v.Content())
		} else {
			row.Cells = append(row.Cells, hbase.Cell{Column: &columns[i], Value: v.Content()})
		}
	}
}

func (m *merger) row(key []byte, timestamp int64, width int) (_ *hbase.Row, existed bool) {
	at, existed := m.index[version{string(key), timestamp}]
	if !existed {
		if m.index == nil {
			m.index = map[version]int{}
		}
		at, m.index[version{string(key), timestamp}] = len(m.rows), len(m.rows)
		m.rows = append(m.rows, hbase.Row{Key: key, Timestamp: timestamp, Cells: make([]hbase.Cell, 0, width)})
	}
	return &m.rows[at], existed
}

func indexOf(cells []hbase.Cell, column *hbase.Column) int {
	return slices.IndexFunc(cells, func(c hbase.Cell) bool { return *c.Column == *column })
}
