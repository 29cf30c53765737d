package topology

import (
	"fmt"
	"slices"
	"strings"
)

// The guarantees, as the file spells them.
const (
	ExactlyOnce = "exactly-once"
	AtLeastOnce = "at-least-once"
	NoGuarantee = "none"
)

var levelNames = []string{ExactlyOnce, AtLeastOnce, NoGuarantee}

// A Guarantee is what holds for the paths from one spout.
type Guarantee struct {
	Spout string
	Level string
	Notes []string // What prevents a stronger level, and what it does not cover.
}

func (g Guarantee) String() string {
	text := fmt.Sprintf("%s from %q", g.Level, g.Spout)
	if len(g.Notes) > 0 {
		text += " (" + strings.Join(g.Notes, "; ") + ")"
	}
	return text
}

func (l *loader) findGuarantees() {
	for _, spout := range l.Nodes {
		if spout.IsSpout {
			l.Guarantees = append(l.Guarantees, l.guaranteeFrom(spout))
		}
	}
}

func (l *loader) guaranteeFrom(spout *Node) Guarantee {
	g := Guarantee{Spout: spout.Name, Level: ExactlyOnce}
	for _, n := range l.reachableFrom(spout) {
		if n.Caveat != "" {
			g.Notes = append(g.Notes, fmt.Sprintf("%s %s", n, n.Caveat))
		}
		if n.Replays == "" {
			continue
		}
		g.Level = AtLeastOnce
		g.Notes = append(g.Notes, fmt.Sprintf("%s %s", n, n.Replays))
		if l.asked != nil && l.asked.Text == ExactlyOnce {
			l.Problem(l.asked, `Ask for "at-least-once", or leave "guarantee" out.`,
				"exactly-once is impossible, because %s %s", n, n.Replays)
		}
		for _, later := range l.reachableFrom(n) {
			if later.Accumulates {
				later.Warn(nil, "", "its state can be inflated by tuples that %s repeats", n)
			}
		}
	}
	if l.asked != nil && slices.Index(levelNames, l.asked.Text) > slices.Index(levelNames, g.Level) {
		g.Level, g.Notes = l.asked.Text, []string{"as the topology asks"}
	}
	return g
}

// reachableFrom returns start and every node that its tuples lead to.
func (l *loader) reachableFrom(start *Node) []*Node {
	reached := []*Node{start}
	for _, n := range l.Nodes {
		if slices.ContainsFunc(n.Edges, func(e *Edge) bool { return slices.Contains(reached, e.From) }) {
			reached = append(reached, n)
		}
	}
	return reached
}
