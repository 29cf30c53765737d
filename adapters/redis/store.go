package redis

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/topohost/topohost/adapters/internal/message"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
)

// maxEntryFields keeps an entry within what a script can pass to one command.
const maxEntryFields = 3000

// A store is the definition of the bolt that writes.
type store struct {
	address
	encoding                   message.Encoding
	fields                     []*option.Value
	score, longitude, latitude *option.Value
	expire                     time.Duration
	maxLength                  int
	maxLengthGiven             *option.Value

	name      string // Of the topology and the bolt.
	quotes    bool   // Text in an entry's fields is written as JSON.
	entries   []entryLayout
	numbers   []*option.Value // The score, or the longitude and the latitude.
	numbersAt [][]int
	outbox
}

// An entryLayout is the fields of one input that a stream's entry or a hash gets, each under its own name.
type entryLayout struct {
	names     []string
	positions []int
}

func (*store) Manual() component.Manual {
	return component.Manual{
		Summary: "Writes to Redis: strings, hashes, lists, sets, sorted sets, HyperLogLogs, places and streams.", Page: "redis.md#writing",
		Example: `{"inputs": ["orders"], "with": {"url": "redis://localhost", "type": "hash", "key": "last-order", "member": "{user}", "value": "id"}}`,
	}
}

func (s *store) Declare(spec *option.Spec) {
	s.declareAddress(spec, append(slices.Clone(readableTypes), streamType),
		`A set, sorted set, HyperLogLog or geo needs it. In a hash it is the field that gets "value".`)
	s.encoding.Declare(spec)
	spec.Names(&s.fields, "fields", `The fields to write under their own names, in a stream's entry or in a hash without "member".`).
		Otherwise("all").More(`Those that are null are left out. "format" applies to each.`)
	spec.Name(&s.score, "score", "The field with the score in a sorted set.")
	spec.Name(&s.longitude, "longitude", "The field with the longitude of a place, in degrees.")
	spec.Name(&s.latitude, "latitude", "The field with the latitude of a place, in degrees.")
	spec.Duration(&s.expire, time.Millisecond, "expire", "How long a key lasts after its latest write.").Otherwise("for ever")
	spec.Int(&s.maxLength, 1, math.MaxInt32, "max_length", "How many of its newest items a list or a stream keeps.").
		Note(&s.maxLengthGiven).Otherwise("all")
}

func (s *store) Plan(plan *component.Plan) {
	s.planAddress(plan)
	s.checkOptions(plan)
	switch {
	case s.writesEntries():
		s.planEntries(plan)
	case s.is(stringType, hashType, listType):
		s.encoding.Plan(plan)
	}
	s.numbers = slices.DeleteFunc([]*option.Value{s.score, s.longitude, s.latitude}, func(name *option.Value) bool { return name == nil })
	s.numbersAt = plan.Positions("it stores", s.numbers...)
	s.name, s.log = plan.Topology+":"+plan.Name, plan.Start.Log

	// Writes to one place must keep their order, unless they only add members.
	if plan.Keyed = s.keyText != nil && !s.is(setType, hyperLogLogType); plan.Keyed {
		for _, field := range slices.Concat(s.key.Fields, s.member.Fields) {
			if !slices.Contains(plan.Key, field) {
				plan.Key = append(plan.Key, field)
			}
		}
	}
	plan.Accumulates, plan.Spreads = s.is(listType, streamType), true
	plan.Caveat = "is as durable as its Redis"
}

func (s *store) writesEntries() bool {
	return s.is(streamType) || s.is(hashType) && s.memberText == nil
}

func (s *store) checkOptions(plan *component.Plan) {
	value, format := s.encoding.Given()
	s.only(plan, "member", s.memberText, hashType, setType, sortedSetType, hyperLogLogType, geoType)
	s.needs(plan, "member", s.memberText, setType, sortedSetType, hyperLogLogType, geoType)
	s.only(plan, "value", value, stringType, hashType, listType)
	s.only(plan, "format", format, stringType, hashType, listType, streamType)
	s.only(plan, "fields", first(s.fields), hashType, streamType)
	s.only(plan, "max_length", s.maxLengthGiven, listType, streamType)
	s.only(plan, "score", s.score, sortedSetType)
	s.needs(plan, "score", s.score, sortedSetType)
	s.only(plan, "longitude", s.longitude, geoType)
	s.needs(plan, "longitude", s.longitude, geoType)
	s.only(plan, "latitude", s.latitude, geoType)
	s.needs(plan, "latitude", s.latitude, geoType)
	const hint = `A hash takes either "member" and "value", or "fields".`
	if s.is(hashType) && s.memberText == nil && value != nil {
		plan.Problem(value, hint, `there is no "member" to get this value`)
	} else if s.is(hashType) && s.memberText != nil && len(s.fields) > 0 {
		plan.Problem(s.fields[0], hint, `"fields" cannot go with "member"`)
	}
	s.quotes = format != nil && strings.EqualFold(format.Text, message.JSON)
}

func (s *store) planEntries(plan *component.Plan) {
	s.entries = nil
	for _, input := range plan.Inputs {
		layout := entryLayout{option.Texts(s.fields), input.Positions(plan.Reporter, "it stores", s.fields)}
		if len(s.fields) == 0 {
			layout.names = input.Fields
			for i := range input.Fields {
				layout.positions = append(layout.positions, i)
			}
		}
		if s.entries = append(s.entries, layout); len(layout.names) > maxEntryFields && s.is(streamType) {
			plan.Problem(s.kind, `Choose some with "fields".`, "an entry can have %d fields, not %d", maxEntryFields, len(layout.names))
		}
	}
}
