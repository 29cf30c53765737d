// Package acker decides when a tuple and all that descends from it have been processed.
//
// A tree costs one 64-bit sum however far it fans out: each delivery's random ID is
// XORed in when it is made and again when it is acked, so zero means done. Every
// tree ends exactly once, as acked, failed or timed out. What follows from that is
// the business of whoever started it.
package acker

import (
	"container/list"
	"sync"
	"time"
)

// An Acker holds the trees that one task has started. Its methods are for that
// task alone; the trees themselves may be used from any goroutine.
type Acker struct {
	wake    func()
	groups  list.List // Of *Group, oldest first.
	pending int
	spare   []Outcome

	mu    sync.Mutex
	ended []Outcome
}

// New returns an Acker that calls wake, from any goroutine, when there is something to Collect.
func New(wake func()) *Acker { return &Acker{wake: wake} }

// A Group is trees that were started together.
type Group struct {
	Label any // For its owner.

	trees    []Tree
	acker    *Acker
	deadline time.Time
	left     int
	place    *list.Element
	roots    []*Tree // Instead of all the above, for a tree made by Join.
}

// Tree returns one of the group's trees.
func (g *Group) Tree(index int) *Tree { return &g.trees[index] }

func (g *Group) due(now time.Time) bool { return !g.deadline.IsZero() && !now.Before(g.deadline) }

// An Outcome is how a tree ended.
type Outcome struct {
	Group *Group
	Index int
	// Failure is nil if the tree was acked, and ErrTimedOut or the cause given to Fail if not.
	Failure error
}

// Start begins n trees, n being at least 1. They time out at deadline, which is
// no earlier than those before it, or never if it is zero.
func (a *Acker) Start(n int, deadline time.Time, label any) *Group {
	g := &Group{Label: label, trees: make([]Tree, n), acker: a, deadline: deadline, left: n}
	for i := range g.trees {
		g.trees[i].index, g.trees[i].group = int32(i), g
	}
	g.place, a.pending = a.groups.PushBack(g), a.pending+n
	return g
}

// Pending returns how many trees have been started and not collected.
func (a *Acker) Pending() int { return a.pending }

// Deadline returns when the next tree times out, or the zero time.
func (a *Acker) Deadline() time.Time {
	if oldest := a.groups.Front(); oldest != nil {
		return oldest.Value.(*Group).deadline
	}
	return time.Time{}
}

// Collect times out the trees that are due, and returns all that have ended since
// the last call. The result is valid until the next.
func (a *Acker) Collect(now time.Time) []Outcome {
	for place := a.groups.Front(); place != nil; place = place.Next() {
		g := place.Value.(*Group)
		if !g.due(now) {
			break
		}
		for i := range g.trees {
			g.trees[i].end(ErrTimedOut)
		}
	}
	clear(a.spare)
	a.mu.Lock()
	ended := a.ended
	a.ended, a.spare = a.spare[:0], ended
	a.mu.Unlock()
	for _, outcome := range ended {
		if outcome.Group.left--; outcome.Group.left == 0 {
			a.groups.Remove(outcome.Group.place)
		}
	}
	a.pending -= len(ended)
	return ended
}

func (a *Acker) report(outcome Outcome) {
	a.mu.Lock()
	a.ended = append(a.ended, outcome)
	first := len(a.ended) == 1
	a.mu.Unlock()
	if first {
		a.wake()
	}
}
