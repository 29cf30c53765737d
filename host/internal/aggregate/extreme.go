package aggregate

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/topohost/topohost/host/internal/window"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/numeral"
	"github.com/topohost/topohost/host/unstable/timestamp"
)

// An order is how min and max read, compare and store one type of value.
// Only values that are emitted alike compare as equal, so arrival order never shows.
type order[T any] interface {
	read(v tuple.Value) (value T, present bool, err error)
	compare(a, b T) int
	encode(dst []byte, value T) []byte
	decode(summary []byte) T
	appendValue(dst []byte, value T) []byte
}

// extreme keeps the least or the greatest value. Its summary is empty until there is one.
type extreme[T any] struct {
	small
	column[T]
	order order[T]
	sign  int // 1 for the greatest, -1 for the least.
}

func (e *extreme[T]) read(row int, _ int64, v, _ tuple.Value) (err error) {
	e.column[row].value, e.column[row].present, err = e.order.read(v)
	return err
}

func (e *extreme[T]) stored(summary []byte) (c cell[T]) {
	if len(summary) == 0 {
		return c
	}
	return cell[T]{e.order.decode(summary), true}
}

func (e *extreme[T]) better(best, c cell[T]) cell[T] {
	if c.present && (!best.present || e.sign*e.order.compare(c.value, best.value) > 0) {
		return c
	}
	return best
}

func (e *extreme[T]) encode(dst []byte, best cell[T]) []byte {
	if !best.present {
		return dst
	}
	return e.order.encode(dst, best.value)
}

func (e *extreme[T]) add(dst []byte, w window.Stored, rows []int32) []byte {
	best := e.stored(w.Summary)
	for _, row := range rows {
		best = e.better(best, e.column[row])
	}
	return e.encode(dst, best)
}

func (e *extreme[T]) merge(dst []byte, w, other window.Stored) []byte {
	return e.encode(dst, e.better(e.stored(w.Summary), e.stored(other.Summary)))
}

func (e *extreme[T]) result(dst, summary []byte, _ *result) []byte {
	if len(summary) == 0 {
		return tuple.AppendNull(dst)
	}
	return e.order.appendValue(dst, e.order.decode(summary))
}

type numberOrder struct {
	notation
	partial bool
}

func (o numberOrder) read(v tuple.Value) (number, bool, error) {
	n, present, err := o.notation.read(v)
	if errors.Is(err, numeral.ErrNotNumber) {
		err = fmt.Errorf(`%w; to compare other values, add "as": "text" or "as": "time" to the result`, err)
	}
	return n, present, err
}

func (numberOrder) compare(a, b number) int {
	if c := a.compare(b); c != 0 || a.float == b.float {
		return c
	} else if a.float {
		return 1
	}
	return -1
}

func (numberOrder) encode(dst []byte, n number) []byte { return n.encode(dst) }

func (numberOrder) decode(summary []byte) number {
	r := tuple.NewReader(summary)
	return nextNumber(&r)
}

func (o numberOrder) appendValue(dst []byte, n number) []byte {
	if o.partial {
		return n.appendExact(dst)
	}
	return n.appendValue(dst)
}

// textOrder goes by code points.
type textOrder struct{}

func (textOrder) read(v tuple.Value) ([]byte, bool, error) {
	if absent(v) {
		return nil, false, nil
	} else if v.Kind() != tuple.Text {
		return nil, false, fmt.Errorf("%s is not text", v)
	}
	return v.Content(), true, nil
}

func (textOrder) compare(a, b []byte) int             { return bytes.Compare(a, b) }
func (textOrder) encode(dst, text []byte) []byte      { return append(dst, text...) }
func (textOrder) decode(summary []byte) []byte        { return summary }
func (textOrder) appendValue(dst, text []byte) []byte { return tuple.AppendText(dst, text) }

// A moment is emitted as it was written.
type moment struct {
	at      time.Time
	written tuple.Value
}

type timeOrder struct{ parser timestamp.Parser }

func (o timeOrder) read(v tuple.Value) (moment, bool, error) {
	if absent(v) {
		return moment{}, false, nil
	}
	at, err := o.parser.Parse(v)
	if errors.Is(err, timestamp.ErrSpelling) {
		err = fmt.Errorf(`%w; for other spellings, add "time_format" to the result`, err)
	}
	return moment{at, v}, err == nil, err
}

func (timeOrder) compare(a, b moment) int {
	return cmp.Or(a.at.Compare(b.at), bytes.Compare(a.written, b.written))
}

func (timeOrder) encode(dst []byte, m moment) []byte {
	return append(tuple.AppendInt(tuple.AppendInt(dst, m.at.Unix()), int64(m.at.Nanosecond())), m.written...)
}

func (timeOrder) decode(summary []byte) moment {
	r := tuple.NewReader(summary)
	return moment{time.Unix(window.NextInt(&r), window.NextInt(&r)), r.Next()}
}

func (timeOrder) appendValue(dst []byte, m moment) []byte { return append(dst, m.written...) }
