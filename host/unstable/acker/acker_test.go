package acker_test

import (
	"errors"
	"maps"
	"slices"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/topohost/topohost/host/unstable/acker"
)

var errRefused = errors.New("refused")

// A model counts each tree's open deliveries, where the acker keeps one sum.
type model struct {
	acker    *acker.Acker
	now      time.Time
	open     []delivery
	count    map[int]int // By tree, while it is unfinished.
	deadline map[int]time.Time
	due      map[int]error // Outcomes that the next Collect must give.
	woken    bool
}

type delivery struct {
	edge  acker.Edge
	roots []int
}

func (m *model) deliver(tree *acker.Tree, roots []int) {
	m.open = append(m.open, delivery{tree.Open(), roots})
	for _, root := range roots {
		if m.count[root] > 0 {
			m.count[root]++
		}
	}
}

func (m *model) pick(t *rapid.T) int {
	if len(m.open) == 0 {
		t.Skip()
	}
	return rapid.IntRange(0, len(m.open)-1).Draw(t, "delivery")
}

func (m *model) take(t *rapid.T) delivery {
	i := m.pick(t)
	d := m.open[i]
	m.open = slices.Delete(m.open, i, i+1)
	return d
}

func (m *model) end(root int, outcome error) {
	if m.count[root] > 0 {
		delete(m.count, root)
		m.due[root] = outcome
	}
}

func (m *model) Start(t *rapid.T) {
	first, n := len(m.deadline), rapid.IntRange(1, 3).Draw(t, "trees")
	group := m.acker.Start(n, m.now.Add(10*time.Second), first)
	for i := range n {
		m.open = append(m.open, delivery{group.Tree(i).Open(), []int{first + i}})
		m.count[first+i], m.deadline[first+i] = 1, m.now.Add(10*time.Second)
	}
}

func (m *model) Emit(t *rapid.T) {
	var trees []*acker.Tree
	var roots []int
	for range rapid.IntRange(0, 4).Draw(t, "anchors") {
		anchor := m.open[m.pick(t)]
		trees, roots = append(trees, anchor.edge.Tree), append(roots, anchor.roots...)
	}
	slices.Sort(roots)
	tree, roots := acker.Join(trees), slices.Compact(roots)
	for range rapid.IntRange(0, 2).Draw(t, "receivers") {
		m.deliver(tree, roots)
	}
}

func (m *model) Ack(t *rapid.T) {
	d := m.take(t)
	d.edge.Ack()
	for _, root := range d.roots {
		if m.count[root] == 1 {
			m.end(root, nil)
		} else if m.count[root] > 1 {
			m.count[root]--
		}
	}
}

func (m *model) Fail(t *rapid.T) {
	d := m.take(t)
	d.edge.Fail(errRefused)
	for _, root := range d.roots {
		m.end(root, errRefused)
	}
}

func (m *model) Collect(t *rapid.T) {
	if len(m.due) > 0 && !m.woken {
		t.Fatal("trees ended, and nobody was woken")
	}
	m.now = m.now.Add(time.Duration(rapid.IntRange(0, 3).Draw(t, "seconds")) * time.Second)
	for root := range m.count {
		if !m.now.Before(m.deadline[root]) {
			m.end(root, acker.ErrTimedOut)
		}
	}
	outcomes, got := m.acker.Collect(m.now), map[int]error{}
	for _, outcome := range outcomes {
		got[outcome.Group.Label.(int)+outcome.Index] = outcome.Failure
	}
	if len(outcomes) != len(m.due) || !maps.Equal(got, m.due) {
		t.Fatalf("got %v, want %v", got, m.due)
	}
	m.due, m.woken = map[int]error{}, false
}

func (m *model) Check(t *rapid.T) {
	if want := len(m.count) + len(m.due); m.acker.Pending() != want {
		t.Fatalf("%d are pending, want %d", m.acker.Pending(), want)
	}
	for _, d := range m.open {
		if want := slices.ContainsFunc(d.roots, func(root int) bool { return m.count[root] > 0 }); d.edge.Tree.Waiting() != want {
			t.Fatalf("a tuple of the trees %v is waited for: want %v", d.roots, want)
		}
	}
}

func TestAckerAgreesWithCounting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := &model{now: time.Unix(1, 0), count: map[int]int{}, deadline: map[int]time.Time{}, due: map[int]error{}}
		m.acker = acker.New(func() { m.woken = true })
		t.Repeat(rapid.StateMachineActions(m))
	})
}

func TestTreesEndOnceWhenSettledFromManyGoroutines(t *testing.T) {
	const trees, receivers = 1000, 4
	a := acker.New(func() {})
	group := a.Start(trees, time.Time{}, nil)
	var edges [receivers][trees]acker.Edge
	for i := range receivers * trees {
		edges[i/trees][i%trees] = group.Tree(i % trees).Open()
	}
	var all sync.WaitGroup
	for receiver := range receivers {
		all.Go(func() {
			for i, edge := range edges[receiver] {
				child := edge.Tree.Open()
				if edge.Ack(); i%10 == 0 && receiver < 2 {
					child.Fail(errRefused)
				} else {
					child.Ack()
				}
			}
		})
	}
	all.Wait()
	outcomes := a.Collect(time.Now())
	wrong := slices.ContainsFunc(outcomes, func(o acker.Outcome) bool { return (o.Failure != nil) != (o.Index%10 == 0) })
	if len(outcomes) != trees || wrong || a.Pending() != 0 {
		t.Errorf("%d outcomes, %d pending; a wrong one: %v", len(outcomes), a.Pending(), wrong)
	}
}
