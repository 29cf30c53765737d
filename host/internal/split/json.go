package split

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/tuple"
)

type extractor struct {
	start  path
	fields []path // Nil if the value itself is the piece.
	each   bool

	document []byte
}

// A path leads into nested values: user.tags[0], which may also be written user.tags.0.
type path []step

type step struct {
	key   string
	rest  string // The path from here on, which flattened logs use as one key.
	index int    // -1 unless key is a number.
}

var brackets = strings.NewReplacer("[", ".", "]", "")

func parsePath(text string) (p path) {
	text = strings.TrimPrefix(text, "$.")
	for rest, more := strings.TrimPrefix(brackets.Replace(text), "."), true; more; {
		s := step{rest: rest, index: -1}
		s.key, rest, more = strings.Cut(rest, ".")
		if n, err := strconv.ParseUint(s.key, 10, 31); err == nil {
			s.index = int(n)
		}
		p = append(p, s)
	}
	p[0].rest = text
	return p
}

// find returns nil if v has nothing there.
func (p path) find(v tuple.Value) (found tuple.Value) {
	if len(p) == 0 {
		return v
	} else if v.Kind() != tuple.Map && v.Kind() != tuple.List {
		return nil
	}
	items, n := v.Items()
	var inner tuple.Value
	for i := range n {
		if v.Kind() == tuple.List {
			if item := items.Next(); i == p[0].index {
				return p[1:].find(item)
			}
			continue
		}
		// Of repeated keys the last counts, as in Python and JavaScript.
		switch key, value := items.Next(), items.Next(); {
		case key.Kind() != tuple.Text:
		case string(key.Content()) == p[0].rest:
			found = value
		case string(key.Content()) == p[0].key:
			inner = value
		}
	}
	if found == nil && inner != nil {
		return p[1:].find(inner)
	}
	return found
}

func (d *definition) planJSON(plan *component.Plan) {
	const hint = `List the keys, or give each field its path: {"city": "user.address.city"}.`
	e := extractor{each: d.each || d.eachGiven == nil && d.fields == nil}
	if d.path != nil {
		e.start = parsePath(d.path.Text)
	}
	if d.fields != nil {
		for _, place := range d.planFields(plan, hint) {
			if place.Kind != option.String && place.Kind != option.Number || place.Text == "" || strings.Contains(place.Text, "[*]") {
				plan.Problem(place, hint+` For all the items of a list, use "path" and "each".`, "%s is not a path", place)
			}
			e.fields = append(e.fields, parsePath(place.Text))
		}
	}
	d.newCutter = func() cutter { own := e; return &own }
}

func (e *extractor) cut(v tuple.Value, to *emitter) (err error) {
	if v.Kind() == tuple.Text {
		if e.document, err = tuple.AppendFromJSON(e.document[:0], v.Content()); err != nil {
			return err
		}
		v = e.document
	}
	if v = e.start.find(v); v == nil {
		return fmt.Errorf("the JSON has nothing at %q", e.start[0].rest)
	} else if !e.each {
		return e.emit(v, to)
	}
	switch kind := v.Kind(); {
	case kind == tuple.Null:
		return nil
	case kind == tuple.Map && e.fields == nil:
		return fmt.Errorf(`it found %s, not a list; name the keys to take with "fields", or the list with "path"`, kind)
	case kind != tuple.List:
		return fmt.Errorf("it found %s, not a list", kind)
	}
	items, n := v.Items()
	for i := range n {
		if err := e.emit(items.Next(), to); err != nil {
			return fmt.Errorf("item %d (from 0): %w", i, err)
		}
	}
	return nil
}

func (e *extractor) emit(v tuple.Value, to *emitter) error {
	to.begin()
	if e.fields == nil {
		if err := v.Check(); err != nil {
			return err
		}
		to.Value(v)
		return to.end()
	}
	if v.Kind() == tuple.List && e.fields[0][0].index < 0 {
		return fmt.Errorf(`it found %s, not an object; for a tuple from each item, set "each"`, v.Kind())
	} else if v.Kind() != tuple.Map && v.Kind() != tuple.List {
		return fmt.Errorf("it found %s, not an object", v.Kind())
	}
	for _, p := range e.fields {
		if value := p.find(v); value == nil {
			to.Null()
		} else if err := value.Check(); err != nil {
			return fmt.Errorf("%q: %w", p[0].rest, err)
		} else {
			to.Value(value)
		}
	}
	return to.end()
}
