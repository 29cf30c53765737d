package acker

import (
	"errors"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"
)

// ErrTimedOut is the failure of a tree that was not finished by its deadline.
var ErrTimedOut = errors.New("it timed out")

// A Tree is a tuple and all that descends from it.
type Tree struct {
	sum   atomic.Uint64
	ended atomic.Bool
	index int32
	group *Group
}

// Unanchored is the tree of tuples that their sender chose not to have tracked.
var Unanchored = &Tree{group: new(Group)}

// Join returns the tree of a tuple that is anchored to tuples of all the given trees, which may be nil.
func Join(trees []*Tree) *Tree {
	if len(trees) == 1 && trees[0] != nil {
		return trees[0]
	}
	// A root that was listed twice would cancel its own updates.
	var roots []*Tree
	seen := make(map[*Tree]bool, len(trees))
	for _, tree := range trees {
		for root := range tree.roots {
			if !seen[root] && !root.ended.Load() {
				seen[root], roots = true, append(roots, root)
			}
		}
	}
	switch len(roots) {
	case 0:
		return Unanchored
	case 1:
		return roots[0]
	}
	return &Tree{group: &Group{roots: roots}}
}

// roots yields the started trees that t stands for.
func (t *Tree) roots(yield func(*Tree) bool) {
	switch {
	case t == nil:
	case t.group.acker != nil:
		yield(t)
	default:
		slices.Values(t.group.roots)(yield)
	}
}

// Label returns that of the group that t was started in. It is nil for no tree, and for one that joins several.
func (t *Tree) Label() any {
	if t == nil {
		return nil
	}
	return t.group.Label
}

// Waiting reports whether anyone still waits for the outcome of a tuple in t.
func (t *Tree) Waiting() bool {
	for root := range t.roots {
		if !root.ended.Load() {
			return true
		}
	}
	return false
}

// Expire times out whatever is due of t, for a task that cannot wait for the tree's owner to Collect.
func (t *Tree) Expire(now time.Time) {
	for root := range t.roots {
		if root.group.due(now) {
			root.end(ErrTimedOut)
		}
	}
}

// An Edge is one delivery of a tuple. Settle it once, after the edges of the
// tuples anchored to it have been opened. The zero Edge belongs to no tree.
type Edge struct {
	Tree *Tree
	ID   uint64
}

// Open returns a new edge, which t cannot finish without.
func (t *Tree) Open() Edge {
	e := Edge{t, rand.Uint64() | 1}
	for root := range t.roots {
		root.toggle(e.ID)
	}
	return e
}

// Ack says that the tuple has been processed.
func (e Edge) Ack() {
	for root := range e.Tree.roots {
		if root.toggle(e.ID) == 0 {
			root.end(nil)
		}
	}
}

// Fail ends every tree that the tuple belongs to.
func (e Edge) Fail(cause error) {
	for root := range e.Tree.roots {
		root.end(cause)
	}
}

func (t *Tree) toggle(id uint64) (sum uint64) {
	for {
		if old := t.sum.Load(); t.sum.CompareAndSwap(old, old^id) {
			return old ^ id
		}
	}
}

func (t *Tree) end(failure error) {
	if t.ended.CompareAndSwap(false, true) {
		t.group.acker.report(Outcome{t.group, int(t.index), failure})
	}
}
