package run

import (
	"fmt"
	"math"

	"github.com/google/uuid"
	"github.com/zeebo/xxh3"

	"github.com/topohost/topohost/host/internal/siddhi/check"
	"github.com/topohost/topohost/host/internal/siddhi/value"
)

// Expressions become closures. A condition has two values: null counts as false.
type (
	expression func(*frame) value.Value
	condition  func(*frame) bool
)

func (m *Machine) expressions(list []*check.Expr) (compiled []expression) {
	for _, e := range list {
		compiled = append(compiled, m.expression(e))
	}
	return compiled
}

func (m *Machine) expression(e *check.Expr) expression {
	if e == nil {
		return nil
	}
	switch index := e.Index; e.Op {
	case check.Constant:
		return func(*frame) value.Value { return e.Constant }
	case check.Attribute:
		return attribute(e)
	case check.Collected:
		return func(f *frame) value.Value {
			var items []value.Value
			for _, event := range f.of(e.Slot) {
				items = append(items, event.Values[index])
			}
			return value.OfList(items)
		}
	case check.Item:
		return func(f *frame) value.Value { return f.row[index] }
	case check.Aggregated:
		return func(f *frame) value.Value { return f.group.totals[index].Result() }
	case check.Widen:
		narrow := m.expression(e.Args[0])
		return func(f *frame) value.Value { return narrow(f).Convert(e.Type) }
	case check.Call:
		arguments, values := m.expressions(e.Args), make([]value.Value, len(e.Args))
		return func(f *frame) value.Value {
			for i, argument := range arguments {
				values[i] = argument(f)
			}
			return e.Body(values)
		}
	case check.EventTime:
		return eventTime(e)
	case check.Now:
		return func(*frame) value.Value { return value.OfWhole(value.Long, m.now) }
	case check.UUID:
		return func(*frame) value.Value {
			return value.OfString(uuid.NewSHA1(uuid.Nil, fmt.Append([]byte(m.seed), m.next())).String())
		}
	case "+", "-", "*", "/", "%":
		return arithmetic(e.Op, e.Type, m.expression(e.Args[0]), m.expression(e.Args[1]))
	}
	holds := m.condition(e)
	return func(f *frame) value.Value { return value.OfBool(holds(f)) }
}

func attribute(e *check.Expr) expression {
	index := e.Index
	if e.Slot == check.Candidate {
		return func(f *frame) value.Value { return f.candidate.Values[index] }
	}
	return func(f *frame) value.Value {
		if event := f.pick(e.Slot, e.Pick); event != nil {
			return event.Values[index]
		}
		return value.Value{}
	}
}

func eventTime(e *check.Expr) expression {
	return func(f *frame) value.Value {
		if len(e.Args) == 0 {
			return value.OfWhole(value.Long, f.at)
		} else if event := f.pick(e.Args[0].Slot, e.Args[0].Pick); event != nil {
			return value.OfWhole(value.Long, event.At)
		}
		return value.Value{}
	}
}

func arithmetic(op check.Op, t value.Type, left, right expression) expression {
	sign := op[0]
	return func(f *frame) value.Value {
		a, b := left(f), right(f)
		switch {
		case a.IsNull() || b.IsNull() || (sign == '/' || sign == '%') && b.Real() == 0:
			return value.Value{}
		case t.Whole() && sign == '%':
			return value.OfWhole(t, a.Bits%b.Bits)
		case t.Whole():
			return value.OfWhole(t, compute(sign, a.Bits, b.Bits))
		case sign == '%':
			return value.OfReal(t, math.Mod(a.Real(), b.Real()))
		}
		return value.OfReal(t, compute(sign, a.Real(), b.Real()))
	}
}

func compute[T int64 | float64](sign byte, a, b T) T {
	switch sign {
	case '+':
		return a + b
	case '-':
		return a - b
	case '*':
		return a * b
	}
	return a / b
}

// condition returns one that always holds for nil.
func (m *Machine) condition(e *check.Expr) condition {
	if e == nil {
		return func(*frame) bool { return true }
	}
	switch e.Op {
	case "and":
		left, right := m.condition(e.Args[0]), m.condition(e.Args[1])
		return func(f *frame) bool { return left(f) && right(f) }
	case "or":
		left, right := m.condition(e.Args[0]), m.condition(e.Args[1])
		return func(f *frame) bool { return left(f) || right(f) }
	case "not":
		holds := m.condition(e.Args[0])
		return func(f *frame) bool { return !holds(f) }
	case check.IsNull:
		operand := m.expression(e.Args[0])
		return func(f *frame) bool { return operand(f).IsNull() }
	case check.Missing:
		return func(f *frame) bool { return f.pick(e.Slot, e.Pick) == nil }
	case "==", "!=":
		left, right, wanted := m.expression(e.Args[0]), m.expression(e.Args[1]), e.Op == "=="
		return func(f *frame) bool { return equal(left(f), right(f)) == wanted }
	case "<", "<=":
		return less(m.expression(e.Args[0]), m.expression(e.Args[1]), e.Op == "<=")
	case ">", ">=":
		return less(m.expression(e.Args[1]), m.expression(e.Args[0]), e.Op == ">=")
	}
	truth := m.expression(e)
	return func(f *frame) bool { return truth(f).True() }
}

func equal(a, b value.Value) bool {
	switch {
	case a.IsNull() || b.IsNull():
		return false
	case a.Type == value.Float || a.Type == value.Double:
		return a.Real() == b.Real()
	}
	return a.Bits == b.Bits && a.Text == b.Text
}

func less(left, right expression, orEqual bool) condition {
	return func(f *frame) bool {
		a, b := left(f), right(f)
		if a.IsNull() || b.IsNull() {
			return false
		} else if a.Type.Whole() {
			return a.Bits < b.Bits || orEqual && a.Bits == b.Bits
		}
		return a.Real() < b.Real() || orEqual && a.Real() == b.Real()
	}
}

// A lookup is a check.Condition.
type lookup struct {
	gate, rest condition
	new, held  []expression
}

func (m *Machine) lookup(c check.Condition) lookup {
	return lookup{m.condition(c.Gate), m.condition(c.Rest), m.expressions(c.New), m.expressions(c.Held)}
}

func (l *lookup) indexed() bool { return l.new != nil }

// hash is the same for equal values. A collision only costs time, since the whole condition is tried afterwards.
// ok is false if one is null, which equals nothing.
func hash(parts []expression, f *frame) (sum uint64, ok bool) {
	const odd = 0x9e3779b97f4a7c15
	ok = true
	for _, part := range parts {
		switch v := part(f); {
		case v.IsNull():
			ok = false
		case v.Type == value.String:
			sum += xxh3.HashString(v.Text)
		case v.Real() != 0: // Floats have two zeros.
			sum += uint64(v.Bits)
		}
		sum = (sum ^ sum>>32) * odd
	}
	return sum, ok
}
