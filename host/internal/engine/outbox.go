package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/secret"
	"github.com/topohost/topohost/host/internal/store"
	"github.com/topohost/topohost/host/internal/topology"
	"github.com/topohost/topohost/host/unstable/capability"
	"github.com/topohost/topohost/host/unstable/outage"
	"github.com/topohost/topohost/host/unstable/retry"
)

// Attach tells the Publishers of t where they run. It comes before their Reset, and so before New.
func Attach(t *topology.Topology, o Options) error {
	for _, n := range t.Nodes {
		if publisher, is := n.Definition.(capability.Publisher); is {
			folder, err := FolderOf(o.Files, n.Name)
			if err != nil {
				return err
			}
			publisher.Attach(folder, o.Log.With("component", n.String()), o.topologyNow)
		}
	}
	return nil
}

// publish gives each Publisher its turn, and notes when the first wants another.
func (e *Engine) publish(ctx context.Context, ending bool) error {
	if e.opened.Wait(); ctx.Err() != nil {
		return context.Cause(ctx)
	}
	e.publishAt = time.Time{}
	for _, n := range e.nodes {
		publisher, is := n.Definition.(capability.Publisher)
		if !is || n.dormant {
			continue
		}
		var again time.Time
		if err := e.persist(ctx, n, func(ctx context.Context) (err error) {
			again, err = publisher.Publish(ctx, ending)
			return err
		}); err != nil {
			return fmt.Errorf("%s: %w", n, err)
		}
		e.publishAt = earlier(e.publishAt, again)
	}
	return nil
}

// redeliver finishes the deliveries of an earlier run.
func (e *Engine) redeliver(ctx context.Context) error {
	if e.shared != nil {
		return e.shared.redeliver(ctx)
	}
	deliveries, err := e.store.Undelivered()
	if err != nil {
		return err
	}
	return e.deliver(ctx, deliveries)
}

// deliver lets the outboxes work at the same time, since each mostly waits.
func (e *Engine) deliver(ctx context.Context, deliveries map[string]store.Delivery) error {
	all, ctx := errgroup.WithContext(ctx)
	for name, delivery := range deliveries {
		outbox := e.topology.Outboxes()[name]
		if outbox == nil {
			e.Log.Warn(fmt.Sprintf("an earlier run left output of bolt %q unwritten; it is kept until that bolt is back", name))
			continue
		}
		n := e.nodes[slices.IndexFunc(e.nodes, func(n *node) bool { return n.Name == name })]
		all.Go(func() error {
			var refused component.Refused
			if err := e.persist(ctx, n, func(ctx context.Context) error {
				if err := outbox.Deliver(ctx, delivery.Mark, delivery.Data); !errors.As(err, &refused) {
					return err
				}
				return nil
			}); err != nil {
				return fmt.Errorf("%s: %w; the next run writes this output first", n, err)
			}
			return e.forgetDelivery(n, refused)
		})
	}
	return all.Wait()
}

// forgetDelivery leaves the refused tuples as dead letters of the node's first task, which is running meanwhile.
func (e *Engine) forgetDelivery(n *node, refused component.Refused) error {
	t, letters := n.tasks[0], make([]store.Letter, len(refused))
	for i, r := range refused {
		letter := &letters[i]
		letter.Component, letter.Time, letter.Cause = n.Name, t.Now(), secret.Hide(r.Cause)
		letter.From, letter.Stream, letter.Fields = r.From, r.Stream.Name, r.Stream.Fields
		for _, v := range r.Values {
			letter.Values = append(letter.Values, v)
		}
		if letter.SetOrigin(r.Origin); letter.File != "" {
			abridge(letter)
		}
	}
	var err error
	if e.shared != nil {
		err = e.shared.delivered(letters)
	} else if err = e.store.Delivered(n.Name, letters); err == nil {
		e.letters.Add(int64(len(letters)))
	}
	for i := 0; i < len(letters) && err == nil; i++ {
		t.announce(&letters[i], describeStored(&letters[i]))
	}
	return err
}

// persist makes a call to a node's outbox until it is no longer Unavailable, or the run gives up.
func (e *Engine) persist(ctx context.Context, n *node, call func(context.Context) error) error {
	var w wait
	for failures := 1; ; failures++ {
		began := e.Clock.Now()
		err := call(ctx)
		if !outage.Is(err) || ctx.Err() != nil {
			if err == nil {
				return w.note(n.tasks[0], nil)
			}
			return err
		}
		// The time that a silent server has taken counts as waiting, so a stop does not wait for it twice.
		if w.since = cmp.Or(w.since, began); e.stopping.Load() {
			w.stopSeen = cmp.Or(w.stopSeen, began)
		}
		if err := w.note(n.tasks[0], err); err != nil {
			return err
		}
		select {
		case <-e.Clock.After(retry.Outage().After(failures)):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
