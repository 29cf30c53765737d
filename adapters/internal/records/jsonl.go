package records

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/fieldname"
)

// Objects reads the lines of one JSON Lines file.
type Objects struct {
	// Unit is what errors call a line.
	Unit string

	wanted  *Wanted
	warn    func(note string)
	fields  map[string]int // By key. One that is known to be no field has -1.
	values  []tuple.Value
	encoded []byte
}

// NewObjects returns a reader that warns of keys that it leaves out unasked.
func (w *Wanted) NewObjects(warn func(note string)) *Objects {
	o := &Objects{Unit: "line", wanted: w, warn: warn, fields: map[string]int{}, values: make([]tuple.Value, len(w.Fields))}
	for i, field := range w.Fields {
		o.fields[field] = i
	}
	return o
}

// WarnOfAbsent looks for the keys that are needed in a file's first lines, since a misspelt one would only give nulls.
func (o *Objects) WarnOfAbsent(lines [][]byte) {
	absent := map[int]bool{}
	for i, field := range o.wanted.Fields {
		if !o.wanted.Inferred || o.wanted.Named[field] {
			absent[i] = true
		}
	}
	objects := 0
	for i := 0; i < len(lines) && len(absent) > 0; i++ {
		items, pairs, _ := o.parse(lines[i])
		for range pairs {
			key, _ := items.Next(), items.Next()
			delete(absent, o.find(key.Content()))
		}
		objects += min(1, pairs)
	}
	var names []string
	for _, field := range slices.Sorted(maps.Keys(absent)) {
		names = append(names, o.wanted.Fields[field])
	}
	if names != nil && objects > 0 {
		o.warn(fmt.Sprintf("none of its first lines has the key %s, so they have null there", list(names)))
	}
}

// parse returns a line's keys and values, in turn.
func (o *Objects) parse(line []byte) (items tuple.Reader, pairs int, err error) {
	if o.encoded, err = tuple.AppendFromJSON(o.encoded[:0], line); err != nil {
		return items, 0, fmt.Errorf("the %s is not one JSON object: %w", o.Unit, err)
	}
	if kind := tuple.Value(o.encoded).Kind(); kind != tuple.Map {
		return items, 0, fmt.Errorf("the %s holds %s, not a JSON object", o.Unit, kind)
	}
	items, pairs = tuple.Value(o.encoded).Items()
	return items, pairs, nil
}

// Append appends the values of a line to out, or nothing if it fails.
func (o *Objects) Append(out *tuple.Builder, line []byte) error {
	items, pairs, err := o.parse(line)
	if err != nil {
		return err
	}
	clear(o.values)
	next := 0
	for range pairs {
		key, value := items.Next().Content(), items.Next()
		field, exact := next, true
		if next == len(o.values) || string(key) != o.wanted.Fields[next] { // Keys mostly come in the same order.
			field = o.find(key)
			exact = field >= 0 && string(key) == o.wanted.Fields[field]
		}
		if field < 0 || !exact && o.values[field] != nil {
			continue
		}
		if value.Kind() >= tuple.List {
			if err := value.Check(); err != nil {
				return fmt.Errorf("key %q: %w", key, err)
			}
		}
		o.values[field], next = value, field+1
	}
	for _, value := range o.values {
		if value == nil {
			out.Null()
		} else {
			out.Value(value)
		}
	}
	return nil
}

func (o *Objects) find(key []byte) int {
	const mostRemembered, mostWarnings = 2 * MaxColumns, 5
	field, known := o.fields[string(key)]
	if known {
		return field
	} else if len(o.fields) >= mostRemembered || len(key) > 1024 {
		return -1
	}
	field, folded := -1, fieldname.Fold(string(key))
	for i, name := range o.wanted.Fields {
		if field < 0 && fieldname.Fold(name) == folded {
			field = i
		}
	}
	if o.fields[string(key)] = field; field < 0 && o.wanted.Inferred && len(o.fields) <= len(o.values)+mostWarnings {
		o.warn(leftOut("key", []string{string(key)}))
	}
	return field
}

// Keys returns the keys of all the lines that are objects, in the order in which they first come.
func Keys(lines [][]byte) (keys []string) {
	var o Objects
	seen := map[string]bool{"": true}
	for _, line := range lines {
		items, pairs, _ := o.parse(line)
		for range pairs {
			if key, _ := items.Next(), items.Next(); key.Kind() == tuple.Text && !seen[string(key.Content())] {
				keys = append(keys, string(key.Content()))
				seen[keys[len(keys)-1]] = true
			}
		}
	}
	return keys
}

// CheckJSONLines says why a file that starts with these lines is JSON of another shape, if it is.
func CheckJSONLines(lines [][]byte) error {
	var o Objects
	for i, line := range lines {
		if line = bytes.TrimSpace(line); len(line) == 0 {
			continue
		}
		if line[0] != '[' && string(line) != "{" {
			return nil
		}
		// One bad first line does not spoil a file.
		if _, _, err := o.parse(lines[min(i+1, len(lines)-1)]); err == nil && string(line) != "[" && string(line) != "{" {
			return nil
		} else if line[0] == '[' {
			return errors.New(`the file is a JSON array, not JSON Lines with one object a line; jq -c '.[]' converts it`)
		}
		return errors.New(`the file is indented JSON, not JSON Lines with one object a line; jq -c . converts it`)
	}
	return nil
}
