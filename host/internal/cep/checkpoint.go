package cep

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/topohost/topohost/host/internal/cep/shelf"
	"github.com/topohost/topohost/host/internal/siddhi/value"
)

const stateFormat = 1

func (b *bolt) shelfOf(policy string) *shelf.Shelf {
	return shelf.New(b.task.State(), "policy "+policy)
}

// transferIndex covers all but the policies' own state, the waiting tuples and the recent alerts.
func (b *bolt) transferIndex(c *value.Coder) error {
	if format := c.Below(stateFormat, 1<<20); format > stateFormat {
		return fmt.Errorf("its state has format %d, which a newer topohost wrote", format)
	}
	if b.Time != nil {
		c.Int(&b.clock)
		b.waiting.Transfer(c)
		b.layouts.transfer(c)
	}
	var err error
	value.Slice(c, &b.policies, func(p **running) {
		var name string
		if !c.Reading {
			name = (*p).Name
		}
		if c.Text(&name); c.Reading {
			var failure error
			*p = &running{bolt: b}
			if (*p).Policy, (*p).durable, failure = recall(name, b.shelfOf(name)); failure != nil {
				err = errors.Join(err, fmt.Errorf("policy %q: %w", name, failure))
			}
		}
		(*p).transfer(c)
	})
	return cmp.Or(c.Err, err)
}

// load leaves it to takeChanges to connect the policies.
func (b *bolt) load() (err error) {
	if b.indexed, err = b.index.Load(); err == nil && len(b.indexed) > 0 {
		err = b.transferIndex(&value.Coder{Data: b.indexed, Reading: true})
	}
	b.matchLayouts()
	return cmp.Or(err, b.board.recent.load(shelf.New(b.task.State(), "alerts")))
}

// Flush comes before each checkpoint. A stop leaves snapshots, so that a later version need replay nothing.
func (b *bolt) Flush(ctx context.Context) error {
	if b.changes < 0 {
		return b.work(ctx, func() error { return nil }) // Which saves.
	}
	return b.save(b.task.Stopping())
}

func (b *bolt) save(whole bool) error {
	err := errors.Join(b.waiting.Spill(), b.board.recent.save())
	for _, p := range b.policies {
		err = cmp.Or(err, p.save(p.Text, whole))
	}
	var c value.Coder
	if err = cmp.Or(err, b.transferIndex(&c)); err == nil && !bytes.Equal(c.Data, b.indexed) {
		b.indexed, err = c.Data, b.index.Replace(c.Data)
	}
	return err
}
