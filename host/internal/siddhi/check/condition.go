package check

import (
	"slices"

	"github.com/topohost/topohost/host/internal/siddhi/value"
)

// both returns a condition that holds if both do. Either may be nil.
func both(a, b *Expr) *Expr {
	if a == nil {
		return b
	} else if b == nil {
		return a
	}
	return &Expr{Op: "and", Type: value.Bool, Args: []*Expr{a, b}}
}

// takeApart is told which slot has the new event, and which others do not change while they are held.
func takeApart(condition *Expr, newSlot int, fixed func(slot int) bool) (c Condition) {
	isNew := func(slot int) bool { return slot == newSlot }
	var visit func(e *Expr)
	visit = func(e *Expr) {
		if e.Op == "and" {
			visit(e.Args[0])
			visit(e.Args[1])
			return
		} else if e.readsOnly(isNew) {
			c.Gate = both(c.Gate, e)
			return
		}
		c.Rest = both(c.Rest, e)
		for side := 0; e.Op == "==" && side < 2; side++ {
			if a, b := e.Args[side], e.Args[1-side]; a.readsOnly(isNew) && b.readsOnly(fixed) {
				c.New, c.Held = append(c.New, a), append(c.Held, b)
			}
		}
	}
	if condition != nil {
		visit(condition)
	}
	return c
}

// readsOnly reports whether the value depends on nothing but the events of some slots.
func (e *Expr) readsOnly(slots func(int) bool) bool {
	switch e.Op {
	case Attribute, Collected, Missing:
		return slots(e.Slot)
	case EventTime, Now, UUID:
		return false
	}
	return !slices.ContainsFunc(e.Args, func(arg *Expr) bool { return !arg.readsOnly(slots) })
}

// ReadsClock reports whether it matters when the value is computed. e may be nil.
func (e *Expr) ReadsClock() bool {
	return e != nil && (e.Op == Now || slices.ContainsFunc(e.Args, (*Expr).ReadsClock))
}
