package cep

import (
	"fmt"

	"github.com/topohost/topohost/host/internal/cep/policy"
	"github.com/topohost/topohost/host/internal/siddhi/value"
	"github.com/topohost/topohost/host/tuple"
)

// A running policy is one that the bolt feeds.
type running struct {
	*policy.Policy
	*durable
	bolt    *bolt
	feeds   []feed    // By input.
	outlets []*outlet // By stream.
	values  []value.Value
	tally
}

func (p *running) send(f *feed, row []tuple.Value) error {
	p.values = p.values[:0]
	for i, field := range f.fields {
		v, err := value.FromTuple(row[field], f.stream.Types[i])
		if err != nil {
			return fmt.Errorf("attribute %q: %w", f.stream.Attributes[i], err)
		}
		p.values = append(p.values, v)
	}
	return p.durable.send(f.stream, p.bolt.clock, p.values)
}

func (p *running) advance() { p.durable.advance(p.bolt.clock) }

// blame makes a dead letter of the event in hand.
func (p *running) blame(cause error) {
	p.bolt.faults = append(p.bolt.faults, fmt.Sprintf("policy %q: %v", p.Name, cause))
	p.counts.Refused++
}
