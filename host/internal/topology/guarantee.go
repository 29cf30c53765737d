package topology

import (
	"fmt"
	"slices"
	"strings"

	"github.com/topohost/topohost/host/component"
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

// askedLevel returns the guarantee that the topology asks for, or "".
func (l *loader) askedLevel() string {
	switch {
	case l.asked != nil:
		return l.asked.Text
	case l.Settings.Ackers == 0:
		return NoGuarantee
	}
	return ""
}

func (l *loader) findGuarantees() {
	asked := l.askedLevel()
	if l.Settings.Ackers == 0 && asked != NoGuarantee {
		l.Problem(l.asked, "Remove one of them.", "%s is impossible, because topology.acker.executors is 0", asked)
	}
	for _, n := range l.Nodes {
		if n.Requests { // Their trees are the requests' own.
			n.Acking = true
			continue
		}
		if n.InCycle && n.Replays == "" && !slices.ContainsFunc(n.Edges, func(e *Edge) bool { return e.InCycle && !e.Feedback }) {
			n.Replays = "is in a cycle"
		}
		readsSpout := slices.ContainsFunc(n.Edges, func(e *Edge) bool { return e.From != nil && e.From.IsSpout })
		n.Acking = asked != NoGuarantee
		n.StartsTrees = n.Acking && !n.IsSpout && (n.Tracks || n.InCycle || asked == AtLeastOnce && readsSpout)
		l.Tracking = l.Tracking || n.StartsTrees || n.Tracks
	}
	for _, spout := range l.Nodes {
		if spout.IsSpout && spout.Requests {
			l.Guarantees = append(l.Guarantees, l.requestGuarantee(spout))
		} else if spout.IsSpout {
			l.Guarantees = append(l.Guarantees, l.guaranteeFrom(spout))
			l.lendTreeSettings(spout)
		}
	}
}

func (l *loader) guaranteeFrom(spout *Node) Guarantee {
	g := Guarantee{Spout: spout.Name, Level: ExactlyOnce}
	reached := l.reachableFrom(spout)
	repeating := map[*Node]bool{}
	for _, n := range reached {
		if n.Caveat != "" {
			g.Notes = append(g.Notes, fmt.Sprintf("%s %s", n, n.Caveat))
		}
		if n.Replays == "" || repeating[n] {
			continue
		}
		g.Level = AtLeastOnce
		g.Notes = append(g.Notes, fmt.Sprintf("%s %s", n, n.Replays))
		if l.askedLevel() == ExactlyOnce {
			l.Problem(l.asked, `Ask for "at-least-once", or leave "guarantee" out.`,
				"exactly-once is impossible, because %s %s", n, n.Replays)
		}
		for _, later := range l.reachableFrom(n) {
			if repeating[later] = true; later.Accumulates {
				later.Warn(nil, "", "its state can be inflated by tuples that %s repeats", n)
			}
		}
	}
	if spared := l.endsOutside(reached, repeating); g.Level == AtLeastOnce && len(spared) > 0 {
		g.Notes = append(g.Notes, "nothing is repeated on the way to "+strings.Join(spared, ", "))
	}
	if asked := l.askedLevel(); slices.Index(levelNames, asked) > slices.Index(levelNames, g.Level) {
		g.Level, g.Notes = asked, []string{"as the topology asks"}
	}
	return g
}

// endsOutside names those of nodes that nothing reads and that are not among the others.
func (l *loader) endsOutside(nodes []*Node, others map[*Node]bool) (names []string) {
	for _, n := range nodes {
		if len(n.Readers) == 0 && !others[n] && l.askedLevel() == "" {
			names = append(names, fmt.Sprintf("%q", n.Name))
		}
	}
	return names
}

// lendTreeSettings applies a spout's own limits on trees to the bolts that start trees for its tuples.
func (l *loader) lendTreeSettings(spout *Node) {
	lends := func(n *Node, key string) bool { return n.StartsTrees && spout.sets(key) && !n.sets(key) }
	for _, n := range l.reachableFrom(spout) {
		if lends(n, component.MessageTimeoutKey) {
			n.Settings.MessageTimeout = spout.Settings.MessageTimeout
		}
		if lends(n, component.MaxPendingKey) {
			n.Settings.MaxPending = spout.Settings.MaxPending
		}
	}
}

// sets reports whether the component's own config has key.
func (n *Node) sets(key string) bool { return n.body.Get("config").Get(key) != nil }
