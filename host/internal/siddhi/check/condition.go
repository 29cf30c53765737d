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

// takeApart is told which slot has the new event, and which references to others do not change while they are held.
func takeApart(condition *Expr, newSlot int, fixed func(reference *Expr) bool) (c Condition) {
	isNew := func(e *Expr) bool { return e.Slot == newSlot }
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

// readsOnly reports whether the value depends on nothing but totals and some references to events.
func (e *Expr) readsOnly(allowed func(reference *Expr) bool) bool {
	switch e.Op {
	case Attribute, Collected, Missing:
		return allowed(e)
	case EventTime, Now, UUID:
		return false
	}
	return !slices.ContainsFunc(e.Args, func(arg *Expr) bool { return !arg.readsOnly(allowed) })
}

// ReadsNoEvent reports whether the value depends on nothing but totals.
func (e *Expr) ReadsNoEvent() bool { return e.readsOnly(func(*Expr) bool { return false }) }

// ReadsClock reports whether it matters when the value is computed. e may be nil.
func (e *Expr) ReadsClock() bool {
	return e != nil && (e.Op == Now || slices.ContainsFunc(e.Args, (*Expr).ReadsClock))
}
