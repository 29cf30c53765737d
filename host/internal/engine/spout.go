package engine

import (
	"context"
	"errors"
	"io"

	"github.com/topohost/topohost/host/component"
)

func (t *task) runSpout(ctx context.Context) (err error) {
	e := t.engine
	spout, err := t.node.Definition.(component.SpoutDefinition).OpenSpout(ctx, t)
	e.opened.Done()
	if err != nil {
		return err
	}
	defer closeInto(&err, spout)
	e.opened.Wait()

	for flow := component.More; ; {
		if b := t.asked.Swap(nil); b != nil {
			if t.pass(b, reservations{}); b.final {
				return nil
			}
		}
		if flow == component.Done || e.overfull() || !t.woken.Swap(false) && flow == component.Idle {
			if err := t.sleep(ctx); err != nil {
				return err
			}
			continue
		}
		if flow, err = spout.Next(ctx, t.appetite()); err != nil {
			return err
		}
		if err := t.flush(ctx); err != nil {
			return err
		}
		if flow == component.Done {
			e.spoutsLeft.Add(-1)
			e.attention.send()
		}
	}
}

// closeInto closes a spout or bolt that can be closed, and adds any error to *err.
func closeInto(err *error, running any) {
	if closer, ok := running.(io.Closer); ok {
		*err = errors.Join(*err, closer.Close())
	}
}
