package redis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/outage"
)

var _ component.Splitter = (*spout)(nil)

// A spout emits the streams whose keys hash to its task.
type spout struct {
	*streams
	task    component.Task
	client  *client
	reading []*stream
	turn    int

	stop      context.CancelFunc // Nil until the followers run.
	followers sync.WaitGroup

	values  []byte
	names   map[string]bool // Of the entry that is being decoded.
	emitted int64
}

type stream struct {
	follower *follower
	source   tuple.Source
	atOpen   summary
	position

	page      page // Its entries are those that are yet to be emitted.
	err       error
	behind    bool
	reached   bool // Its end, since the last call of Unread.
	finished  bool // Under --once.
	warnedEnd bool
}

func (d *streams) OpenSpout(ctx context.Context, task component.Task) (component.Spout, error) {
	c, err := d.connect(ctx, len(d.keys))
	if err != nil {
		return nil, err
	}
	s := &spout{streams: d, task: task, client: c, names: map[string]bool{}}
	for _, key := range d.keys {
		if !task.Owns(tuple.TextKey(key.Text)) {
			continue
		}
		r := &stream{
			follower: &follower{client: c, key: key.Text, end: lastID, pages: make(chan page, 1), wake: task.Wake, lag: lag{backlog: &d.backlog, task: task}},
			source:   tuple.Source{Spout: d.name, Place: fmt.Sprintf("stream %s, millisecond", key.Text)}, behind: true,
		}
		if err := outage.Persist(ctx, task, func() (err error) {
			if r.atOpen, err = c.summarize(ctx, key.Text); isPassing(err) {
				return c.unavailable(ctx, err)
			} else if err != nil {
				return c.explain(aboutStream(key.Text, err))
			}
			return nil
		}); err != nil {
			return nil, errors.Join(err, c.Close())
		}
		s.reading = append(s.reading, r)
	}
	return s, nil
}

// follow comes at the first Next, because in a rebalance the old tasks still move positions while this one is opened.
func (s *spout) follow(ctx context.Context) error {
	ctx, s.stop = context.WithCancel(ctx)
	for _, r := range s.reading {
		if err := s.restore(r); err != nil {
			return err
		}
		r.follower.lag.setPassed(r.passed)
		if r.follower.after = r.after; s.task.Once() {
			r.follower.end = r.atOpen.last
		}
		if r.atOpen == (summary{}) {
			s.task.Log().Info(fmt.Sprintf("there is no stream %q yet in %s", r.follower.key, s.where()))
		} else if s.task.Once() && !r.after.before(r.atOpen.last) {
			s.task.Log().Info(fmt.Sprintf("stream %q has nothing after %s; --fresh goes back to \"start\"", r.follower.key, r.after))
		}
		s.followers.Go(func() { r.follower.run(ctx) })
	}
	return nil
}

// A position is stored as a map, so that "topohost state" can show it.
func (s *spout) save(r *stream) error {
	stored := tuple.AppendText(tuple.AppendText(tuple.AppendMapHeader(nil, 2), "after"), r.after.String())
	return s.task.State().Set(tuple.TextKey(r.follower.key), tuple.AppendInt(tuple.AppendText(stored, "passed"), r.passed))
}

func (s *spout) restore(r *stream) error {
	stored, err := s.task.State().Get(tuple.TextKey(r.follower.key))
	switch {
	case err != nil:
		return err
	case stored != nil:
		items, _ := tuple.Value(stored).Items()
		_, after, _, passed := items.Next(), items.Next(), items.Next(), items.Next()
		r.after, _ = parseID(string(after.Content()))
		r.passed, _ = passed.Int()
		return nil
	case s.start.Text == latest:
		r.position = position{r.atOpen.last, r.atOpen.added}
	default:
		r.position = position{s.startAfter, unstarted}
	}
	return s.save(r)
}

func (s *spout) Next(ctx context.Context, limit int) (component.Flow, error) {
	if s.task.Stopping() {
		return component.Done, nil
	} else if s.stop == nil {
		if err := s.follow(ctx); err != nil {
			return component.Done, err
		}
	}
	flow := component.Idle
	for i := 0; i < len(s.reading) && flow == component.Idle; i++ {
		s.turn = (s.turn + 1) % len(s.reading)
		if worked, err := s.work(s.reading[s.turn], limit); err != nil {
			return component.Done, err
		} else if worked {
			flow = component.More
		}
	}
	if s.task.Once() && !slices.ContainsFunc(s.reading, func(r *stream) bool { return !r.finished }) {
		flow = component.Done
	}
	return flow, s.report()
}

// report says what the spout waits for and how far behind it is.
func (s *spout) report() error {
	var cause error
	var unread int64
	for _, r := range s.reading {
		cause, unread = cmp.Or(r.err, cause), unread+r.follower.lag.entries()
	}
	s.task.Progress(s.emitted, s.emitted+unread)
	return s.task.Waiting(cause)
}

// work emits up to limit entries of one stream.
func (s *spout) work(r *stream, limit int) (worked bool, err error) {
	if len(r.page.entries) == 0 {
		select {
		case r.page = <-r.follower.pages:
		default:
			return false, nil
		}
		if r.err = r.page.err; r.err != nil {
			r.behind = true
			return true, nil //nolint:nilerr // The follower tries again, and report says why.
		}
		s.checkEnd(r)
	}
	final, before := r.follower.reachesEnd(&r.page), r.position
	some, last := r.page.entries[:min(limit, len(r.page.entries))], r.after
	for i := range some {
		s.emit(r, &some[i])
		last = some[i].id
	}
	// Under --once, finding nothing up to the end does not show that nothing comes after it.
	if len(some) > 0 || !r.follower.end.before(r.page.last) {
		s.reportLoss(r, before.after, r.advance(r.page.summary, len(some), last))
	}
	r.page.entries, s.emitted = r.page.entries[len(some):], s.emitted+int64(len(some))
	r.finished = final && len(r.page.entries) == 0
	r.behind = r.after.before(r.page.last) && !r.finished
	if r.reached = r.reached || !r.behind; r.position == before {
		return true, nil
	}
	r.follower.lag.setPassed(r.passed)
	return true, s.save(r)
}

func (s *spout) checkEnd(r *stream) {
	wentBack := r.page.last.before(r.after) && r.passed != unstarted && r.page.summary != (summary{})
	if wentBack && !r.warnedEnd {
		s.task.Log().Warn(fmt.Sprintf("stream %q now ends at %s, but was read up to %s: it was replaced, or Redis lost entries. Only entries after that are read, "+
			"unless the position is forgotten with: topohost state %s --reset", r.follower.key, r.page.last, r.after, s.name), component.Failure())
	}
	r.warnedEnd = wentBack
}

func (s *spout) reportLoss(r *stream, after entryID, lost loss) {
	if lost.count > 0 {
		s.task.Log().Warn(fmt.Sprintf("stream %q: %d entries were trimmed or deleted before they were read", r.follower.key, lost.count), component.Failure())
		if meter, can := s.task.(component.Meter); can {
			meter.Count("missed", float64(lost.count))
		}
	} else if lost.unknown {
		s.task.Log().Warn(fmt.Sprintf("stream %q was trimmed or deleted beyond %s, so entries after that may have been missed", r.follower.key, after),
			component.Failure())
	}
}

func (s *spout) Unread() (sources []*tuple.Source) {
	for _, r := range s.reading {
		if (r.behind || len(r.follower.pages) > 0) && !r.reached {
			sources = append(sources, &r.source)
		}
		r.reached = false
	}
	return sources
}

func (s *spout) Close() error {
	if s.stop != nil {
		s.stop()
	}
	err := s.client.Close() // This ends the reads that are waiting.
	s.followers.Wait()
	return err
}
