package engine

import (
	"slices"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/cluster"
	"github.com/topohost/topohost/host/internal/store"
	"github.com/topohost/topohost/host/internal/watermark"
	"github.com/topohost/topohost/host/tuple"
)

// A barrier ends at a cut edge, so in a cluster a wave does its work for the watermarks. Once the leading host has
// begun one, each host's next cut is its step 0. Step n is the first cut after all hosts have committed step n-1, and
// the inlets of the bolts that are n cut edges deep have emitted what had been sent by then. Each step tells the
// progress of those bolts. When all hosts have made every step, the leader moves the watermarks as a single host would.
//
// Unlike a barrier, a wave lets later tuples overtake it, and hosts look for input at different times. So what it
// allows is only a proposal. A later wave, by which all spouts have looked again, confirms as much of it as it
// allows too. One more brings in all that was overtaken, and then the watermark moves.

// mostTold bounds the unread splits that a task lists. With more, watermarks stand still.
const mostTold = 2000

// A proposal is how far a watermark is on its way.
type proposal struct {
	proposed, confirmed int64
	proposedAt          time.Time
}

// advance follows a wave, and returns how far the watermark may move now. looked is when all the spouts had.
func (p *proposal) advance(allowed int64, looked, now time.Time) (safe int64) {
	safe, p.confirmed = p.confirmed, component.Never
	if !looked.Before(p.proposedAt) || p.proposed == component.Never {
		p.confirmed, p.proposed, p.proposedAt = min(p.proposed, allowed), allowed, now
	}
	return safe
}

// A waveNote is a host's part in the present wave.
type waveNote struct {
	Wave     int64             `json:",omitempty"`
	Steps    int               `json:",omitempty"` // Those that it has made.
	Progress map[string][]told `json:",omitempty"` // By component and task.
	// Heard has each bolt's sightings up to the wave's last step, and Unheard those since. An heir takes both over.
	Heard, Unheard map[string]*watermark.Digest `json:",omitempty"`
	Lead           *lead                        `json:",omitempty"`
}

// A lead is what the leader adds.
type lead struct {
	Begun      int64
	Watermarks map[string]int64
	Final      map[string]bool `json:",omitempty"`
}

// told is a progress as it crosses hosts.
type told struct {
	Unread, Behind, Expected               []*tuple.Source `json:",omitempty"`
	Stale                                  time.Duration   `json:",omitempty"`
	FiredUpTo                              int64           `json:",omitempty"`
	Rested, HasTimers, Holding, InputEnded bool            `json:",omitempty"`
}

// waves is what a host keeps to itself of them.
type waves struct {
	timed    []*node // The bolts on event time. Without any there are no waves.
	deepest  int
	awaited  cluster.Board // When all hosts were first seen to have made the last step, or nil.
	passing  bool          // The present cut is a step.
	declined bool          // The last one was, so the next is not hurried.
	rested   bool          // A spout has since the last step 0.

	begunAt   time.Time
	evaluated bool
	hurried   bool // The wave began early.
}

func (s *sharing) prepareWaves() error {
	e := s.engine
	s.Unheard = map[string]*watermark.Digest{}
	for range e.nodes { // A cycle may bring a depth back round.
		for _, n := range e.nodes {
			for i, edge := range n.Edges {
				if n.depth = max(n.depth, n.producers[i].depth); edge.Crossing != "" {
					n.depth = max(n.depth, n.producers[i].depth+1)
				}
			}
		}
	}
	for _, n := range e.nodes {
		if n.eventTime != nil {
			s.timed, s.deepest = append(s.timed, n), max(s.deepest, n.depth)
			n.proposal = proposal{proposed: component.Never, confirmed: component.Never}
		}
	}
	if s.Has(0) && s.timed != nil {
		s.Lead, s.begunAt = &lead{Begun: 1, Watermarks: map[string]int64{}, Final: map[string]bool{}}, e.Clock.Now()
		names := watermark.NamesOf()
		for _, n := range s.timed {
			n.eventTime.tracker.ResumeSplits(names)
			s.Lead.Watermarks[n.Name] = n.eventTime.tracker.Watermark
		}
	}
	return s.inheritWaves(s.Board())
}

func (s *sharing) inheritWaves(board cluster.Board) error {
	for _, partition := range s.Own() {
		left, err := noteIn(board[partition])
		if err != nil {
			return err
		}
		for _, n := range s.timed {
			s.unheard(n).Merge(left.Heard[n.Name])
			s.unheard(n).Merge(left.Unheard[n.Name])
		}
	}
	first, err := noteIn(board[0])
	if first.Lead != nil {
		s.adoptTime(&lead{Watermarks: first.Lead.Watermarks})
		if s.Lead != nil && board[0].Round == s.Round { // The others are still in that wave.
			s.Lead.Begun = first.Lead.Begun
		}
	}
	return err
}

func (s *sharing) unheard(n *node) *watermark.Digest {
	if s.Unheard[n.Name] == nil {
		s.Unheard[n.Name] = new(watermark.Digest)
	}
	return s.Unheard[n.Name]
}

// adoptTime moves the watermarks to where the leader has committed them.
func (s *sharing) adoptTime(l *lead) {
	for i := 0; l != nil && i < len(s.timed); i++ {
		n := s.timed[i]
		if at, known := l.Watermarks[n.Name]; known && at > n.eventTime.watermark.Load() {
			n.eventTime.watermark.Store(at)
			for _, t := range n.tasks {
				t.wake.send()
			}
		}
		n.eventTime.final.Store(l.Final[n.Name])
	}
}

// wantsCut reports whether the wave is waiting for this host.
func (s *sharing) wantsCut() bool {
	if s == nil || s.timed == nil || s.declined || s.engine.stopping.Load() {
		return false
	}
	v := s.view.Load()
	return s.mayPass(v) || s.mayEvaluate(v)
}

func (s *sharing) isBehind(v *view) bool {
	return v.notes[0].Lead != nil && v.notes[0].Lead.Begun > s.Wave
}

// mayPass reports whether a cut from now on would be the next step.
func (s *sharing) mayPass(v *view) bool {
	switch {
	case s.isBehind(v):
		return true
	case s.Wave == 0 || s.Steps > s.deepest:
		return false
	case s.awaited == nil && v.all(func(n *note) bool { return n.Wave == s.Wave && n.Steps >= s.Steps }):
		s.awaited = v.board
	}
	return s.awaited != nil && !slices.ContainsFunc(s.inlets, func(in *inlet) bool { return in.node.depth == s.Steps && !in.hasReached(s.awaited) })
}

func (s *sharing) mayEvaluate(v *view) bool {
	return s.Lead != nil && !s.evaluated && v.all(func(n *note) bool { return n.Wave == s.Lead.Begun && n.Steps > s.deepest })
}

// moveWave follows a cut.
func (s *sharing) moveWave(b *barrier, declined bool, changes *store.Changes) (err error) {
	e := s.engine
	for _, n := range s.timed {
		for _, t := range n.tasks {
			s.unheard(n).Add(t.progress.sightings)
		}
	}
	s.rested = s.rested || slices.ContainsFunc(e.spouts, func(t *task) bool { return t.progress.rested })
	if e.lookAt, s.declined = (time.Time{}), declined; declined || e.stopping.Load() {
		return nil
	}
	if s.passing {
		s.step()
	}
	if s.mayEvaluate(s.seen) {
		err = s.evaluate(changes)
	}
	if e.lookAt = (time.Time{}); !s.evaluated {
		return err
	}
	due := s.begunAt.Add(e.topology.Settings.CheckpointInterval)
	if early := e.Clock.Now().Before(due); early && !s.isWaitedFor(b) {
		e.lookAt = due
	} else {
		s.Lead.Begun, s.begunAt, s.evaluated, s.hurried = s.Lead.Begun+1, e.Clock.Now(), false, early
	}
	return err
}

// isWaitedFor reports whether the next wave will move a watermark. Only every other one is hurried for that, since each costs commits.
func (s *sharing) isWaitedFor(b *barrier) bool {
	return slices.ContainsFunc(s.timed, func(n *node) bool {
		if s.engine.Once {
			return b.ending && n.tasks[0].progress.inputEnded && !s.Lead.Final[n.Name]
		}
		return !s.hurried && n.confirmed > n.eventTime.tracker.Watermark
	})
}

func (s *sharing) step() {
	if s.isBehind(s.seen) {
		s.Wave, s.Steps, s.Progress, s.Heard = s.seen.notes[0].Lead.Begun, 0, map[string][]told{}, nil
	}
	now := s.engine.Clock.Now()
	for _, n := range s.engine.nodes {
		for i := 0; i < len(n.tasks) && n.depth == s.Steps && !n.dormant; i++ {
			p := &n.tasks[i].progress
			t := told{p.unread, p.behind, p.expected, 0, p.firedUpTo, n.IsSpout && s.rested, p.hasTimers, p.holding, p.inputEnded}
			if len(t.Unread) > mostTold {
				t.Unread = append(t.Unread[:mostTold:mostTold], nil)
			}
			if !p.looked.IsZero() {
				t.Stale = now.Sub(p.looked)
			}
			s.Progress[n.Name] = append(s.Progress[n.Name], t)
		}
	}
	if s.awaited, s.rested, s.Steps = nil, s.rested && s.Steps > 0, s.Steps+1; s.Steps > s.deepest {
		s.Heard, s.Unheard = s.Unheard, map[string]*watermark.Digest{}
	}
}

// evaluate is moveTime for the leader. It adopts the watermarks as the others do, once they are committed.
func (s *sharing) evaluate(changes *store.Changes) error {
	e := s.engine
	s.gatherProgress()
	s.evaluated = true
	for _, n := range s.timed {
		ended, tracker := e.inputEnded(n), n.eventTime.tracker
		allowed, looked := e.allowed(n, ended), s.begunAt
		for _, spout := range n.eventTime.spouts {
			for _, p := range spout.told {
				looked = earlier(looked, p.looked)
			}
		}
		if ended {
			tracker.Watermark = max(tracker.Watermark, allowed)
		} else if !e.Once {
			tracker.Watermark = max(tracker.Watermark, n.advance(allowed, looked, e.Clock.Now()))
		}
		s.Lead.Watermarks[n.Name], s.Lead.Final[n.Name] = tracker.Watermark, ended
		tracker.NoteSplits()
		if err := n.saveTime(changes); err != nil {
			return err
		}
	}
	return nil
}

// gatherProgress gives each node what all hosts have told of it.
func (s *sharing) gatherProgress() {
	var trackers []*watermark.Tracker
	for _, n := range s.timed {
		trackers = append(trackers, n.eventTime.tracker)
	}
	names := watermark.NamesOf(trackers...)
	for _, n := range s.engine.nodes {
		n.told = []*progress{}
		for _, host := range s.seen.notes {
			for i, t := range host.Progress[n.Name] {
				p := &progress{
					unread: names.FindAll(t.Unread), behind: names.FindAll(t.Behind), expected: names.FindAll(t.Expected), looked: s.begunAt.Add(-t.Stale),
					firedUpTo: t.FiredUpTo, rested: t.Rested, hasTimers: t.HasTimers, holding: t.Holding, inputEnded: t.InputEnded,
				}
				if heard := host.Heard[n.Name]; i == 0 && heard != nil {
					p.sightings = heard.Sightings(names)
				}
				n.told = append(n.told, p)
			}
		}
	}
}
