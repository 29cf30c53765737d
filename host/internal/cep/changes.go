package cep

import (
	"crypto/rand"
	"fmt"
	"maps"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/cep/library"
	"github.com/topohost/topohost/host/internal/cep/policy"
	"github.com/topohost/topohost/host/internal/siddhi/run"
)

// takeChanges makes the running policies those of the library. It comes between two events.
func (b *bolt) takeChanges() error {
	changes, starting := b.library.Changes(), b.changes < 0
	if changes == b.changes {
		return nil
	}
	before, rejected := map[string]*running{}, map[string]string{}
	for _, p := range b.policies {
		before[p.Name] = p
	}
	b.changes, b.policies, b.readers = changes, nil, make([][]*running, len(b.plan.Inputs))
	for _, entry := range b.library.Entries() {
		p, err := b.revise(before[entry.Name], entry, starting)
		if err != nil {
			return err
		} else if entry.Fault != nil {
			rejected[entry.Name] = entry.Fault.Error()
			b.reportRejected(entry, p != nil)
		}
		if p != nil {
			delete(before, p.Name)
			b.connect(p)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(before)) {
		b.task.Log().Info(fmt.Sprintf("removed policy %q, and its state", name))
		if err := before[name].shelf.Replace(nil); err != nil {
			return err
		}
	}
	b.rejected = rejected
	b.board.list(b.policies)
	return b.save(false)
}

// revise returns what is to run under an entry's name, if anything.
func (b *bolt) revise(old *running, entry library.Entry, starting bool) (*running, error) {
	rejected := entry.Policy == nil
	if old != nil && (rejected || old.Text == entry.Text) {
		return old, nil
	} else if rejected {
		return nil, nil
	}
	p := b.start(entry.Policy)
	news := fmt.Sprintf("added policy %q", p.Name)
	if old != nil {
		lost, err := p.machine.Restore(old.machine.Snapshot(nil))
		if err != nil {
			return nil, err
		}
		p.shelf, p.tally, news = old.shelf, old.tally, fmt.Sprintf("changed policy %q", p.Name)
		if lost > 0 {
			news += fmt.Sprintf("; the state of %s that changed is dropped", english.Plural(lost, "query or partition", "queries or partitions"))
		}
	}
	if !starting || old != nil {
		b.task.Log().Info(news)
	}
	for _, warning := range b.unfed(p.Policy) {
		if !starting {
			b.task.Log().Warn(warning)
		}
	}
	return p, nil
}

// checkStored refuses to start if an edit of the topology has left a policy with no version that can run, since its state would be lost.
func (b *bolt) checkStored() error {
	faults := map[string]error{}
	for _, entry := range b.library.Entries() {
		faults[entry.Name] = entry.Fault
	}
	for _, p := range b.policies {
		if fault := faults[p.Name]; fault != nil && b.accept(p.Policy) != nil {
			return fmt.Errorf("policy %q no longer fits the topology; mend one of them, or remove its file to drop its state: %w", p.Name, fault)
		}
	}
	return nil
}

func (b *bolt) start(p *policy.Policy) *running {
	return &running{Policy: p, bolt: b, durable: &durable{machine: run.New(p.App, rand.Text(), b.limits, deaf{}), shelf: b.shelfOf(p.Name), outgrown: true}}
}

func (b *bolt) connect(p *running) {
	p.feeds, _ = b.feeds(p.Policy) // It has been accepted.
	p.outlets, _ = b.outlets(p.Policy)
	p.outgrown = p.outgrown || p.machine.Limits != b.limits
	p.machine.Listener, p.machine.Limits = p, b.limits
	for input, f := range p.feeds {
		if f.stream != nil {
			b.readers[input] = append(b.readers[input], p)
		}
	}
	if b.policies = append(b.policies, p); b.clock != run.Never {
		p.advance()
	}
}

func (b *bolt) reportRejected(entry library.Entry, hasOld bool) {
	if b.rejected[entry.Name] == entry.Fault.Error() {
		return
	}
	outcome := "is not running"
	if hasOld {
		outcome = "keeps running as it was"
	}
	b.task.Log().Warn(fmt.Sprintf("rejected the file of policy %q, which %s: %v", entry.Name, outcome, entry.Fault), component.Failure())
}
