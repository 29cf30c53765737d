package aggregate

import (
	"github.com/topohost/topohost/host/internal/window"
	"github.com/topohost/topohost/host/tuple"
)

// members numbers the different values of a field in a batch. They differ as keys do.
type members struct {
	column[int32]
	index   window.Index
	key     []byte
	lastUse []int // By member: the last call of each that met it.
	use     int
}

func (m *members) start(rows int) {
	m.column.start(rows)
	m.index.Reset()
	m.lastUse = m.lastUse[:0]
}

func (m *members) note(row int, v tuple.Value) {
	if m.column[row].present = !absent(v); !m.column[row].present {
		return
	}
	m.key = tuple.AppendCanonical(m.key[:0], v)
	n, added := m.index.Number(m.key)
	if m.column[row].value = int32(n); added {
		m.lastUse = append(m.lastUse, 0)
	}
}

// each visits the rows that have a member, and says whether each is the first with it.
func (m *members) each(rows []int32, visit func(row, member int32, first bool)) {
	m.use++
	for _, row := range rows {
		if c := m.column[row]; c.present {
			visit(row, c.value, m.lastUse[c.value] != m.use)
			m.lastUse[c.value] = m.use
		}
	}
}

// A roll lists the members that a window has keys for, since state cannot be searched.
type roll struct {
	window.Log
	size int64
}

func (l *roll) load(w window.Stored) (rest tuple.Reader) {
	r := tuple.NewReader(w.Summary)
	l.size = window.NextInt(&r)
	l.Load(w.Place, &r)
	return r
}

func (l *roll) encode(dst []byte) []byte { return l.Append(tuple.AppendInt(dst, l.size)) }

func (l *roll) enter(member []byte) {
	l.size++
	l.Add(member)
}

func (l *roll) free(w window.Stored) {
	l.load(w)
	for member := range l.All() {
		w.Set(member, nil)
	}
	l.Free()
}

// distinct counts different values exactly, with a key for each.
type distinct struct {
	members
	roll
	other roll
}

var included = []byte{1}

func (d *distinct) read(row int, _ int64, v, _ tuple.Value) error {
	d.note(row, v)
	return nil
}

func (d *distinct) include(w window.Stored, member []byte) {
	if w.Get(member) == nil {
		w.Set(member, included)
		d.enter(member)
	}
}

func (d *distinct) add(dst []byte, w window.Stored, rows []int32) []byte {
	d.load(w)
	d.each(rows, func(_, member int32, first bool) {
		if first {
			d.include(w, d.index.Key(int(member)))
		}
	})
	return d.encode(dst)
}

func (d *distinct) merge(dst []byte, w, other window.Stored) []byte {
	d.load(w)
	d.other.load(other)
	for member := range d.other.All() {
		d.include(w, member)
	}
	return d.encode(dst)
}

func (d *distinct) result(dst, summary []byte, _ *result) []byte {
	return tuple.AppendInt(dst, firstInt(summary))
}
