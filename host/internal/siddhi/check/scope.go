package check

import (
	"slices"

	"github.com/topohost/topohost/host/internal/siddhi/syntax"
	"github.com/topohost/topohost/host/internal/siddhi/value"
	"github.com/topohost/topohost/host/option"
)

const noSlot = -2

// A scope is what the names in an expression can mean.
type scope struct {
	width   *width
	sources []*Source
	// own is the slot whose event is the Candidate, or noSlot. A bare name is then one of its attributes.
	own int
	// lists says that a counted step without an index stands for all its events.
	lists  bool
	items  *Stream  // The select's, in "having".
	totals *[]Total // Nil where there can be no aggregator.
}

func (c *checker) scope(sources []*Source, own int) scope {
	return scope{width: &c.width, sources: sources, own: own}
}

// Name is what expressions and alerts call the source's events.
func (s *Source) Name() string {
	if s.Alias != "" {
		return s.Alias
	}
	return s.Stream.Name
}

func (s *Stream) attribute(at syntax.Position, name string) int {
	index := slices.Index(s.Attributes, name)
	if index < 0 {
		fail(at, "stream %q has no attribute %q. %s", s.Name, name, option.Suggest(name, "It has", s.Attributes))
	}
	return index
}

func (s scope) reference(r *syntax.Reference) *Expr {
	if r.Attribute != nil {
		slot := s.slot(r)
		return s.attribute(slot, s.sources[slot].Stream.attribute(r.Attribute.Pos, r.Attribute.String()), r.Index)
	} else if r.Index != nil || r.Inner {
		fail(r.Pos, "this names an event, and needs an attribute after a dot")
	}
	name := r.Name.String()
	if s.items != nil && slices.Contains(s.items.Attributes, name) {
		index := slices.Index(s.items.Attributes, name)
		return &Expr{Op: Item, Type: s.items.Types[index], Index: index}
	}
	slots := s.having(name)
	if len(slots) == 0 {
		s.failUnknown(r)
	} else if len(slots) > 1 {
		fail(r.Pos, "%q is in more than one stream; write %s.%s or %s.%s", name, s.sources[slots[0]].Name(), name, s.sources[slots[1]].Name(), name)
	}
	return s.attribute(slots[0], slices.Index(s.sources[slots[0]].Stream.Attributes, name), nil)
}

// bare returns the slots whose attributes need no event's name. Absences count only if there is nothing else, since a row needs an attribute.
func (s scope) bare() (slots []int) {
	onlyAbsent := !slices.ContainsFunc(s.sources, func(source *Source) bool { return !source.Absent })
	for slot, source := range s.sources {
		if slot == s.own || s.own == noSlot && source.Absent == onlyAbsent {
			slots = append(slots, slot)
		}
	}
	return slots
}

func (s scope) having(attribute string) []int {
	return slices.DeleteFunc(s.bare(), func(slot int) bool { return !slices.Contains(s.sources[slot].Stream.Attributes, attribute) })
}

func (s scope) failUnknown(r *syntax.Reference) {
	if r.Name.String() == "null" {
		fail(r.Pos, `there is no null to compare with; write x is null`)
	}
	names, _ := s.everything()
	if s.items != nil {
		names = append(names, s.items.Attributes...)
	}
	slices.Sort(names)
	fail(r.Pos, "there is no attribute %q; if it is text, put it in quotes. %s", r.Name, option.Suggest(r.Name.String(), "The attributes are", slices.Compact(names)))
}

func (s scope) everything() (names []string, all []*Expr) {
	for _, slot := range s.bare() {
		for index, name := range s.sources[slot].Stream.Attributes {
			names, all = append(names, name), append(all, s.attribute(slot, index, nil))
		}
	}
	return names, all
}

func (s scope) slot(r *syntax.Reference) int {
	name := r.Name.String()
	if r.Inner {
		name = "#" + name
	}
	var names []string
	for _, source := range s.sources {
		names = append(names, source.Name())
	}
	if s.own != noSlot && names[s.own] == name {
		return s.own
	} else if slot := slices.Index(names, name); slot >= 0 {
		return slot
	}
	reads := func(source *Source) bool { return source.Stream.Name == name }
	slot := slices.IndexFunc(s.sources, reads)
	if slot < 0 || slices.ContainsFunc(s.sources[slot+1:], reads) {
		fail(r.Pos, "%q names no one event here. %s", name, option.Suggest(name, "The events are", names))
	}
	return slot
}

func (s scope) namesEvent(r *syntax.Reference) bool {
	name := r.Name.String()
	return r.Attribute == nil && (r.Index != nil || r.Inner || slices.ContainsFunc(s.sources, func(source *Source) bool { return source.Name() == name }))
}

// event returns the test of whether an event is missing.
func (s scope) event(r *syntax.Reference) *Expr {
	e := s.attribute(s.slot(r), 0, r.Index)
	e.Op, e.Type = Missing, value.Bool
	return e
}

func (s scope) attribute(slot, index int, pick *syntax.Index) *Expr {
	source := s.sources[slot]
	e := &Expr{Op: Attribute, Type: source.Stream.Types[index], Slot: slot, Index: index}
	switch {
	case pick != nil && pick.Last:
		e.Pick.N = natural(pick.Pos, pick.Back, 0)
	case pick != nil:
		e.Pick = Pick{N: natural(pick.Pos, pick.Number, 0), FromFirst: true, OrCandidate: slot == s.own}
	case slot == s.own:
		e.Slot = Candidate
	case source.Counted && s.lists:
		e.Op, e.Type = Collected, value.Object
	}
	return e
}
