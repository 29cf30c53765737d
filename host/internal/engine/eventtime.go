package engine

import (
	"fmt"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/cluster"
	"github.com/topohost/topohost/host/internal/store"
	"github.com/topohost/topohost/host/internal/watermark"
	"github.com/topohost/topohost/host/tuple"
)

// An eventTime is the watermark of one bolt. The coordinator moves it after each cut.
type eventTime struct {
	watermark atomic.Int64
	final     atomic.Bool // It has moved for the end of the input.

	tracker *watermark.Tracker
	stored  []byte
	// Its time comes from the spouts, unless a leader is in the way: a bolt with a horizon for its field.
	spouts, leaders, between []*node
	led                      []bool // By input: all its tuples come by way of leaders, so their times are no split's.

	heldSince time.Time
	heldAt    int64 // What was allowed then.
	warned    bool
}

// A progress is what one task tells the bolts on event time with each barrier.
type progress struct {
	unread, behind, expected []*tuple.Source // A spout's; see watermark.Report.
	looked                   time.Time
	rested                   bool // It has been kept from reading since the last barrier.

	sightings  watermark.Sightings
	firedUpTo  int64
	hasTimers  bool
	holding    bool // It may yet emit for tuples from before the barrier.
	inputEnded bool

	busy, replaying bool // See findings.

	// These are for a cluster.
	unfinished bool
	taken      map[int]cluster.Position

	// These are for a Stepper.
	unsettled bool
	dueAt     time.Time // Of its next tick or timer.
}

func (e *Engine) startEventTime(n *node) error {
	if n.Timing == nil || n.Timing.Field == "" {
		return nil
	}
	var record watermark.Record
	stored, err := e.store.Watermark(n.Name)
	if stored != nil {
		err = msgpack.Unmarshal(stored, &record)
		e.lookAgain(e.Clock.Now().Add(e.topology.Settings.CheckpointInterval)) // What held it back may stay silent.
	}
	t := &eventTime{tracker: watermark.NewTracker(*n.Timing, record, e.watermarkNow()), stored: stored}
	t.watermark.Store(t.tracker.Watermark)
	t.spouts, t.leaders, t.between = n.upstream(n.producers...)
	for _, from := range slices.Concat(t.spouts, t.leaders) {
		from.followed = true
	}
	for _, from := range t.between {
		from.followed, from.feedsTime = from.followed || from.delays(), true
	}
	for _, from := range n.producers {
		spouts, leaders, _ := n.upstream(from)
		t.led = append(t.led, len(spouts) == 0 && len(leaders) > 0)
	}
	n.eventTime = t
	return err
}

// upstream walks back from some of n's producers, as far as spouts and leaders.
func (n *node) upstream(producers ...*node) (spouts, leaders, between []*node) {
	seen := map[*node]bool{n: true}
	for queue := slices.Clone(producers); len(queue) > 0; queue = queue[1:] {
		switch from := queue[0]; {
		case seen[from]:
		case from.IsSpout:
			spouts = append(spouts, from)
		case from.Timing != nil && len(n.horizons(from)) > 0:
			leaders = append(leaders, from)
		default:
			between, queue = append(between, from), append(queue, from.producers...)
		}
		seen[queue[0]] = true
	}
	return spouts, leaders, between
}

// horizons returns those that an earlier bolt has for the fields that n takes its times from.
func (n *node) horizons(earlier *node) (found []func(int64) int64) {
	for field, horizon := range earlier.Timing.Horizons {
		if field == n.Timing.Field || slices.Contains(n.Timing.FieldByInput, field) {
			found = append(found, horizon)
		}
	}
	return found
}

// moveTime moves every watermark as far as the last cut allows, and adds them to its changes.
// A cut that was declined has tuples in doubt, which may be tried again.
func (e *Engine) moveTime(changes *store.Changes, declined bool) error {
	e.lookAt = time.Time{}
	for _, n := range e.nodes {
		t := n.eventTime
		if t == nil {
			continue
		}
		if e.Replay != nil { // Dead letters say nothing of how far the input has got.
			t.final.Store(true)
			continue
		}
		ended := e.inputEnded(n)
		// Under --once no record is late for another of the same run, so the results do not depend on timing.
		mayMove := ended || !e.Once || e.Hand != nil && e.Hand.released
		if allowed := e.allowed(n, ended); allowed > t.tracker.Watermark && mayMove && !declined {
			if e.Hand != nil {
				e.Hand.moved = true
			}
			t.tracker.Watermark = allowed
			t.watermark.Store(allowed)
			if n.followed {
				e.touch()
			}
		}
		t.final.Store(ended)
		if err := n.saveTime(changes); err != nil {
			return err
		}
	}
	return nil
}

func (n *node) saveTime(changes *store.Changes) error {
	t := n.eventTime
	encoded, err := msgpack.Marshal(&t.tracker.Record)
	if err == nil && !slices.Equal(encoded, t.stored) {
		t.stored = encoded
		changes.SetWatermark(n.Name, encoded)
	}
	return err
}

// inputEnded reports whether a run under --once has nothing more for the bolt.
func (e *Engine) inputEnded(n *node) bool {
	return e.Once && !e.stopping.Load() && !n.anyTask(func(p *progress) bool { return !p.inputEnded })
}

func (e *Engine) allowed(n *node, ended bool) int64 {
	t, now := n.eventTime, e.watermarkNow()
	allowed := e.followLeaders(n, now)
	if len(t.spouts) > 0 {
		allowed = min(allowed, e.followSplits(n, watermark.Report{Now: now, Ended: ended, Led: len(t.leaders) > 0, Leaders: allowed}))
	}
	if allowed = min(allowed, t.delayed()); ended {
		return allowed
	}
	return e.holdBack(t, allowed, now)
}

// delayed returns the earliest time of the tuples that wait in joins on the way.
func (t *eventTime) delayed() int64 {
	earliest := int64(math.MaxInt64)
	for _, n := range t.between {
		for _, p := range n.progresses() {
			if !n.delays() || !p.hasTimers {
				continue
			} else if p.firedUpTo == component.Never {
				return component.Never
			}
			earliest = min(earliest, n.Timing.Delayed(p.firedUpTo))
		}
	}
	return earliest
}

func (n *node) delays() bool { return n.Timing != nil && n.Timing.Delayed != nil }

func (e *Engine) followLeaders(n *node, now time.Time) int64 {
	allowed := int64(math.MaxInt64)
	for _, leader := range n.eventTime.leaders {
		for _, p := range leader.progresses() {
			if p.firedUpTo == component.Never {
				return component.Never
			}
			for _, horizon := range n.horizons(leader) {
				allowed = min(allowed, horizon(p.firedUpTo))
			}
		}
		if leader.eventTime == nil && n.anyTask(func(p *progress) bool { return p.hasTimers }) {
			e.lookAgain(now.Add(e.topology.Settings.CheckpointInterval)) // The leader's time moves by itself.
		}
	}
	return allowed
}

func (e *Engine) followSplits(n *node, report watermark.Report) int64 {
	t := n.eventTime
	for _, p := range n.progresses() {
		report.Sightings, p.sightings = append(report.Sightings, p.sightings), watermark.Sightings{}
	}
	for _, spout := range t.spouts {
		for _, p := range spout.progresses() {
			report.Unread, report.Behind = append(report.Unread, p.unread...), append(report.Behind, p.behind...)
			report.Expected = append(report.Expected, p.expected...)
			report.Paused = report.Paused || p.rested
			if !p.looked.IsZero() && e.Hand == nil {
				report.Stale = max(report.Stale, report.Now.Sub(p.looked))
			}
		}
	}
	allowed, again := t.tracker.Follow(report)
	if soon := report.Now.Add(e.topology.Settings.CheckpointInterval); report.Paused && e.paused() {
		again = time.Time{} // Nothing changes until the spouts resume, and they then ask for a cut.
	} else if !again.IsZero() && !again.After(report.Now) {
		again = soon // A split would be idle if its spout had looked lately.
	} else if len(report.Unread) > 0 {
		e.lookAgain(soon)
	}
	e.lookAgain(again)
	if at := t.tracker.Disbelieved; at != 0 && !t.warned {
		t.warned = true
		n.tasks[0].log.Warn(fmt.Sprintf("times have leapt into the future, to %s; those tuples count, but do not move the watermark",
			time.UnixMilli(at).UTC().Format(time.RFC3339)))
	}
	return allowed
}

// holdBack keeps a watermark still while a bolt on the way has tuples from before the cut.
// One that acks may always have some, but it keeps none for longer than its timeout.
func (e *Engine) holdBack(t *eventTime, allowed int64, now time.Time) int64 {
	held, overdue := false, !t.heldSince.IsZero()
	for _, n := range t.between {
		if n.anyTask(func(p *progress) bool { return p.holding }) {
			held, overdue = true, overdue && n.Tracks && now.Sub(t.heldSince) > n.Settings.MessageTimeout
		}
	}
	if !held {
		t.heldSince = time.Time{}
		return allowed
	}
	e.lookAgain(now.Add(e.topology.Settings.CheckpointInterval))
	released := int64(component.Never)
	if overdue {
		released = t.heldAt
	}
	if overdue || t.heldSince.IsZero() {
		t.heldSince, t.heldAt = now, allowed
	}
	return released
}

// lookAgain asks for a checkpoint at a time, unless that is zero, even if nothing happens until then.
func (e *Engine) lookAgain(at time.Time) { e.lookAt = earlier(e.lookAt, at) }

// progresses are those of the node's tasks at the last cut or, for the host that leads a cluster, of all hosts' in the last wave.
func (n *node) progresses() (all []*progress) {
	if n.told != nil {
		return n.told
	}
	for _, t := range n.tasks {
		all = append(all, &t.progress)
	}
	return all
}

func (n *node) anyTask(test func(*progress) bool) bool {
	return slices.ContainsFunc(n.progresses(), test)
}
