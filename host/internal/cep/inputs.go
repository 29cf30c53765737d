package cep

import (
	"errors"
	"fmt"
	"slices"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/cep/policy"
	"github.com/topohost/topohost/host/internal/siddhi/check"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/unstable/fieldname"
)

// errUnknownInput follows from a problem that has been reported.
var errUnknownInput = errors.New("the fields of an input are not known")

// A feed says where a stream's attributes are in an input's tuples.
type feed struct {
	stream *check.Stream
	fields []int
}

// streamName is that of the defined stream which an input feeds.
func streamName(input component.Input) string {
	if input.Name == component.DefaultStream {
		return input.From
	}
	return input.Name
}

// feeds returns one for each input, with a nil stream for those that the policy does not read.
func (d *definition) feeds(p *policy.Policy) ([]feed, error) {
	feeds, fed := make([]feed, len(d.plan.Inputs)), false
	for i, input := range d.plan.Inputs {
		stream := p.App.Stream(streamName(input))
		if stream == nil || !stream.Defined || !stream.Read {
			continue
		} else if input.Unknown {
			return nil, errUnknownInput
		}
		feeds[i].stream, fed = stream, true
		for _, attribute := range stream.Attributes {
			at := findField(input.Fields, attribute)
			if at < 0 {
				return nil, p.Fault(stream.Pos, "stream %q has the attribute %q, which %s does not emit. %s", stream.Name, attribute, input, input.Suggest(attribute))
			}
			feeds[i].fields = append(feeds[i].fields, at)
		}
	}
	if !fed {
		stream := p.App.Blocks[0].Queries[0].Sources[0].Stream
		return nil, p.Fault(stream.Pos, "no input feeds stream %q. %s", stream.Name, d.inputsHint(stream.Name))
	}
	return feeds, nil
}

// findField takes another spelling too, if that leaves no doubt.
func findField(fields []string, name string) int {
	if at := slices.Index(fields, name); at >= 0 {
		return at
	}
	alike := func(field string) bool { return fieldname.Fold(field) == fieldname.Fold(name) }
	if at := slices.IndexFunc(fields, alike); at >= 0 && !slices.ContainsFunc(fields[at+1:], alike) {
		return at
	}
	return -1
}

func (d *definition) inputsHint(wrong string) string {
	var names []string
	for _, input := range d.plan.Inputs {
		names = append(names, streamName(input))
	}
	return option.Suggest(wrong, "The inputs feed streams called", names)
}

// unfed returns a warning for each stream that queries read in vain.
func (d *definition) unfed(p *policy.Policy) (warnings []string) {
	for _, stream := range p.App.Streams {
		feeds := func(input component.Input) bool { return streamName(input) == stream.Name }
		if stream.Read && !stream.Written && !slices.ContainsFunc(d.plan.Inputs, feeds) {
			warnings = append(warnings, fmt.Sprintf("policy %q reads stream %q, which no input feeds", p.Name, stream.Name))
		}
	}
	return warnings
}

// askFor lets a spout that takes its fields from files know how they are spelt here.
func (d *definition) askFor(p *policy.Policy) {
	for _, input := range d.plan.Inputs {
		if stream := p.App.Stream(streamName(input)); stream != nil && stream.Defined && stream.Read {
			for _, attribute := range stream.Attributes {
				input.Find(attribute)
			}
		}
	}
}

// accept says why a policy cannot run in this topology.
func (d *definition) accept(p *policy.Policy) error {
	if _, err := d.feeds(p); err != nil {
		return err
	}
	_, err := d.outlets(p)
	return err
}
