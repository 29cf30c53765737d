package aggregate

import (
	"github.com/topohost/topohost/host/internal/window"
	"github.com/topohost/topohost/host/tuple"
)

// counter counts tuples, or those that have a value in a field.
type counter struct {
	small
	column[struct{}]
}

func (c *counter) read(row int, _ int64, v, _ tuple.Value) error {
	c.column[row].present = v == nil || !absent(v)
	return nil
}

func firstInt(summary []byte) int64 {
	r := tuple.NewReader(summary)
	return window.NextInt(&r)
}

func (c *counter) add(dst []byte, w window.Stored, rows []int32) []byte {
	n := firstInt(w.Summary)
	for _, row := range rows {
		if c.column[row].present {
			n++
		}
	}
	return tuple.AppendInt(dst, n)
}

func (c *counter) merge(dst []byte, w, other window.Stored) []byte {
	return tuple.AppendInt(dst, firstInt(w.Summary)+firstInt(other.Summary))
}

func (c *counter) result(dst, summary []byte, _ *result) []byte {
	return tuple.AppendInt(dst, firstInt(summary))
}

// adder serves sums and means. Its summary is the number of terms, and their total.
type adder struct {
	small
	column[number]
	notation notation
	partial  bool
}

func (a *adder) read(row int, _ int64, v, _ tuple.Value) (err error) {
	a.column[row].value, a.column[row].present, err = a.notation.read(v)
	return err
}

func decodeSum(summary []byte) (terms int64, total number) {
	r := tuple.NewReader(summary)
	return window.NextInt(&r), nextNumber(&r)
}

func (a *adder) add(dst []byte, w window.Stored, rows []int32) []byte {
	terms, total := decodeSum(w.Summary)
	for _, row := range rows {
		if c := &a.column[row]; c.present {
			terms, total = terms+1, total.plus(c.value)
		}
	}
	return total.encode(tuple.AppendInt(dst, terms))
}

func (a *adder) merge(dst []byte, w, other window.Stored) []byte {
	terms, total := decodeSum(w.Summary)
	moreTerms, more := decodeSum(other.Summary)
	return total.plus(more).encode(tuple.AppendInt(dst, terms+moreTerms))
}

func (a *adder) result(dst, summary []byte, r *result) []byte {
	switch terms, total := decodeSum(summary); {
	case len(summary) == 0 && r.function == sum: // There were no tuples at all, which only a request can have.
		return tuple.AppendInt(dst, 0)
	case terms == 0:
		return tuple.AppendNull(dst)
	case r.function == mean:
		return tuple.AppendFloat(dst, total.over(terms))
	case a.partial:
		return total.appendExact(dst)
	default:
		return total.appendValue(dst)
	}
}
