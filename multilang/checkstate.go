package multilang

import (
	"bytes"
	"cmp"
	"slices"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/multilang/internal/probe"
)

// provide returns the parameters that the host would provide in a run.
func (p *batchProbe) provide(f *function, role string) []string {
	if role == probe.Spout {
		return f.keptFor(&component.Plan{IsSpout: true})
	}
	return f.keptFor(&component.Plan{Inputs: []component.Input{{Stream: component.Stream{Fields: p.Fields}}}})
}

// exerciseState gives all the samples one key, and then again as if to a new child. Then it lets the key's timer go off.
func (p *batchProbe) exerciseState(o *opening) error {
	const aDay = 24 * 60 * 60 * 1000
	var cache slotTable
	now := time.Now().UnixMilli()
	send := func(b binding, stored []byte, what string) error {
		j := job{in: p.Samples, slots: make([]int32, p.Samples.Len())}
		if o.Timer != nil {
			j.moments = slices.Repeat([]moment{{now, now}}, p.Samples.Len())
		}
		if !b.isTimers {
			cache = slotTable{bytes: make([]int32, 1), loaded: make([]bool, 1), forget: true}
			cache.load(0, stored)
		}
		f, err := b.encode(p.child.codec, &j.in)
		if err == nil {
			err = f.addKeys(p.child.codec, &cache, &j)
		}
		if err != nil {
			return err
		}
		p.child.outgoing <- f
		return p.expect(what, p.Samples.Len(), false)
	}
	err := send(o.Inputs[0], nil, "a batch with one step and a state for each tuple")
	if err == nil {
		err = send(o.Inputs[0], p.left, "a batch with the state that it left")
	}
	if now += aDay; err == nil && o.Timer != nil {
		err = send(binding{isTimers: true, timerColumns: o.Timer.Columns}, nil, `"timers" with one step for each key`)
	}
	return err
}

// readKeptSteps is readSteps for steps that have a state or a position.
func (p *batchProbe) readKeptSteps(m message) (owed int, err error) {
	if p.provided[0] == positionName {
		owed = p.reader.open(m)
		for i := 0; i < owed && err == nil; i++ {
			err = p.readStretch()
		}
		return owed, cmp.Or(err, p.reader.Err())
	}
	steps := tuple.NewReader(m.steps)
	for range steps.Open(tuple.List) {
		s, err := readKeyedStep(&steps)
		if err == nil && s.state.Kind() != tuple.Null {
			p.left, err = bytes.Clone(s.state), checkState(stateName, s.state)
		}
		p.reader.Reader = tuple.NewReader(s.step)
		if p.readStep(); err != nil || p.reader.Err() != nil {
			return 0, cmp.Or(err, p.reader.Err())
		} else if !s.fired {
			owed++
		}
	}
	return owed, steps.Err()
}

func (p *batchProbe) readStretch() error {
	position, err := p.reader.openStretch()
	if err != nil {
		return err
	}
	for range p.reader.Open(tuple.List) {
		p.readStep()
	}
	return checkState(positionName, position)
}
