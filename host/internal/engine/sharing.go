package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/topohost/topohost/host/internal/cluster"
	"github.com/topohost/topohost/host/internal/store"
	"github.com/topohost/topohost/host/tuple"
)

// maxWaitingBytes is how much may wait in the topics, for each host, before the spouts pause.
const maxWaitingBytes = 128 << 20

// sharing is the engine's part in a cluster. Those of its methods that every run calls do nothing if it is nil.
type sharing struct {
	*cluster.Term
	engine *Engine
	inlets []*inlet

	view      atomic.Pointer[view]
	congested atomic.Bool
	reported  atomic.Pointer[cluster.Input]

	refusedMu sync.Mutex
	refused   store.Changes // The dead letters of the last deliveries, for the commit that says they are made.

	// These are the coordinator's.
	note
	waves
	seen *view // Before the present cut.
}

// nodeShare is what a node has only in a cluster.
type nodeShare struct {
	dormant bool // It runs on another host, and its tasks here only pass barriers.
	depth   int  // The most cut edges between it and a spout.
	told    []*progress
	proposal
}

type dormantBolt struct{}

func (dormantBolt) Process(context.Context, tuple.Batch) error { return nil }

// A note is what a host's engine tells the others with each commit.
type note struct {
	waveNote
	// Finished has the cut edges on which it will send no more, under --once. Ended says that it has nothing at all left to do.
	Finished []string `json:",omitempty"`
	Ended    bool     `json:",omitempty"`
}

// A view is the board at one time, with the note of each host. That of one which has not committed in this round is empty.
type view struct {
	board cluster.Board
	notes []note // The first is that of the host with the first partition, which leads.
}

func (v *view) all(test func(*note) bool) bool {
	return !slices.ContainsFunc(v.notes, func(n note) bool { return !test(&n) })
}

func noteIn(standing *cluster.Standing) (n note, err error) {
	if len(standing.Note) > 0 {
		err = json.Unmarshal(standing.Note, &n)
	}
	return n, err
}

// prepare follows the connecting of the tasks.
func (s *sharing) prepare() error {
	e := s.engine
	for _, in := range s.inlets {
		e.tasks, e.spouts = append(e.tasks, in.task), append(e.spouts, in.task)
	}
	e.parts = make(chan part, len(e.tasks))
	e.hurried.Store(true) // The others wait to hear from it.
	s.reported.Store(new(cluster.Input))
	if err := s.prepareWaves(); err != nil {
		return err
	}
	return s.look(s.Board())
}

// start follows the topics until stop is called.
func (s *sharing) start() (stop func()) {
	if s == nil {
		return func() {}
	}
	ctx, stop := context.WithCancel(s.engine.running)
	follow := func(work func(context.Context) error) {
		s.engine.group.Go(func() error {
			if err := work(ctx); ctx.Err() == nil {
				return err
			}
			return nil
		})
	}
	for _, in := range s.inlets {
		follow(in.fetch)
	}
	follow(func(ctx context.Context) error { return s.Watch(ctx, s.look) })
	follow(s.keepReportCurrent)
	return stop
}

func (s *sharing) look(board cluster.Board) (err error) {
	homes := s.Homes()
	v := &view{board, make([]note, len(homes))}
	for i, home := range homes {
		if board[home].Round == s.Round && err == nil {
			v.notes[i], err = noteIn(board[home])
		}
	}
	if err != nil {
		return fmt.Errorf("cannot read what another host has written: %w", err)
	}
	s.throttle(board, len(homes))
	s.adoptTime(v.notes[0].Lead)
	s.view.Store(v)
	s.engine.attention.send()
	return nil
}

// throttle holds the spouts back while too much waits in the topics.
func (s *sharing) throttle(board cluster.Board, hosts int) {
	var waiting int64
	for _, in := range s.inlets {
		for partition := range board {
			_, bytes := board.Waiting(in.name, partition)
			waiting += bytes
		}
	}
	if congested := waiting > int64(hosts)*maxWaitingBytes; s.congested.Swap(congested) != congested {
		for _, t := range s.engine.spouts {
			t.wake.send()
		}
	}
}

// input sums what the spouts say of theirs.
func (s *sharing) input() (report cluster.Input) {
	report.Deactivated = s.engine.Deactivated()
	for _, c := range s.engine.Status().Components {
		report.UnreadBytes += c.Total - c.Done
		for _, metric := range c.Metrics {
			if c.IsSpout && metric.Name == "lag" {
				report.UnreadMessages += int64(metric.Last)
			}
		}
	}
	return report
}

// keepReportCurrent asks for a checkpoint when the input has changed though nothing else has.
func (s *sharing) keepReportCurrent(ctx context.Context) error {
	for ticks := time.Tick(time.Second); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-ticks:
		}
		if s.input() != *s.reported.Load() {
			s.engine.touch()
		}
	}
}

// beforeCut settles what the cut will be known to come after.
func (s *sharing) beforeCut() {
	if s == nil {
		return
	}
	s.seen = s.view.Load()
	s.passing = s.mayPass(s.seen)
	for _, in := range s.inlets {
		if s.seen.all(func(n *note) bool { return slices.Contains(n.Finished, in.name) }) && in.hasReached(s.seen.board) {
			in.exhausted.Store(true)
		}
	}
}

// afterCut brings the note up to date. A run under --once goes on until every host has ended.
func (s *sharing) afterCut(b *barrier, against *reservations, pending *checkpoint) error {
	if err := s.moveWave(b, against.declined, &pending.changes); err != nil || !b.ending || s.engine.stopping.Load() {
		return err
	}
	for _, in := range s.inlets {
		sends := slices.ContainsFunc(in.node.producers[in.input].tasks, func(t *task) bool { return t.progress.unfinished })
		if !sends && !slices.Contains(s.Finished, in.name) {
			s.Finished = append(s.Finished, in.name)
		}
	}
	s.Ended = s.Ended || !against.unfinished && len(pending.posted) == 0
	against.unfinished = !s.Ended || !s.seen.all(func(n *note) bool { return n.Ended })
	return nil
}

// ClusterEnded reports whether every host has processed all the input of a run under --once.
func (e *Engine) ClusterEnded() bool {
	return e.shared.view.Load().all(func(n *note) bool { return n.Ended })
}

// canWait reports whether the next cut of an ending run can be left for later, because tuples from other hosts keep it at work.
func (s *sharing) canWait(sinceCut time.Duration) bool {
	if s == nil || s.engine.stopping.Load() {
		return false
	}
	settings := &s.engine.topology.Settings
	return sinceCut < settings.CheckpointInterval && s.engine.dirtyBytes.Load() < int64(settings.CheckpointBytes) && !s.engine.hurried.Swap(false) &&
		slices.ContainsFunc(s.inlets, func(in *inlet) bool { return in.busy.Load() && !in.exhausted.Load() })
}

func (s *sharing) commit(ctx context.Context, c *checkpoint) (err error) {
	shared := &cluster.Checkpoint{Changes: &c.changes, Parcels: c.parcels, Taken: map[string]map[int]cluster.Position{}, Report: cluster.Report{Input: s.input()}}
	for _, in := range s.inlets {
		shared.Taken[in.name] = in.task.progress.taken
	}
	if shared.Note, err = json.Marshal(&s.note); err != nil {
		return err
	}
	s.reported.Store(new(shared.Input))
	return s.Commit(ctx, shared)
}

func (s *sharing) redeliver(ctx context.Context) error {
	return s.PayDebts(ctx, s.engine.steerable, func(deliveries map[string]store.Delivery) (*store.Changes, error) {
		for name := range deliveries {
			if s.engine.topology.Outboxes()[name] == nil {
				return nil, fmt.Errorf("the cluster has output of bolt %q that is not written yet. Run the topology with that bolt until it stops cleanly", name)
			}
		}
		err := s.engine.deliver(ctx, deliveries)
		letters := s.takeRefused()
		s.engine.letters.Add(int64(letters.Letters()))
		return letters, err
	})
}
