package inspect

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/store"
	"github.com/topohost/topohost/host/tuple"
)

// A StateQuery asks for the state of a component or, if it names none, for the components that have any.
type StateQuery struct {
	Component string
	// Key has values for the first fields of the key, as a person would type them: 7 is the number and the text.
	Key   []string
	Limit int // 0 means all.
}

func (q StateQuery) answer(st *store.Store, out *bufio.Writer) error {
	view := st.View()
	defer view.Close()
	if q.Component == "" {
		return eachStateful(view, "", func(_ string, line []byte) (bool, error) {
			_, err := out.Write(line)
			return true, err
		})
	}
	written := 0
	return q.each(view, nil, func() error { return nil }, func(d store.Description, key, value []byte) (bool, error) {
		_, err := out.Write(appendEntry(out.AvailableBuffer(), d.Layout, key, value))
		written++
		return written != q.Limit, err
	})
}

// each visits the entries that match, in the order of their stored keys from one on. It gives up when abandoned fails.
func (q StateQuery) each(view store.View, from []byte, abandoned func() error, visit func(d store.Description, key, value []byte) (bool, error)) error {
	d, err := view.Description(q.Component)
	if err != nil {
		return err
	}
	if fields := d.Layout.Key; len(q.Key) > len(fields) && d.Layout.Kind != "" {
		return &Mistake{fmt.Sprintf("the key of %q is [%s], so it cannot have the values %q", d.Name, strings.Join(fields, ", "), q.Key)}
	}
	wanted, more := newKeyPattern(q.Key), true
	prefixes := wanted.prefixes(d.Layout)
	slices.SortFunc(prefixes, bytes.Compare)
	for _, prefix := range slices.CompactFunc(prefixes, bytes.Equal) {
		err := view.StateFrom(d.Name, prefix, from, func(key, value []byte) (_ bool, err error) {
			if !wanted.matches(key) {
				return true, abandoned()
			}
			more, err = visit(d, key, value)
			return more, err
		})
		if err != nil || !more {
			return err
		}
	}
	return nil
}

// eachStateful visits a line about each component that has state, from a name on.
func eachStateful(view store.View, from string, visit func(name string, line []byte) (bool, error)) error {
	names, err := view.Stateful()
	if err != nil {
		return err
	}
	first, _ := slices.BinarySearch(names, from)
	for _, name := range names[first:] {
		d, describeErr := view.Description(name)
		entries, err := view.Entries(name)
		if err := errors.Join(describeErr, err); err != nil {
			return err
		}
		line := appendText([]byte(`{"component":`), name)
		line = append(appendText(append(line, `,"is":`...), d.Shape), `,"key":[`...)
		for i, field := range d.Layout.Key {
			line = appendText(appendComma(line, i), field)
		}
		line = strconv.AppendInt(append(line, `],"entries":`...), entries, 10)
		if more, err := visit(name, append(line, "}\n"...)); err != nil || !more {
			return err
		}
	}
	return nil
}

func appendComma(dst []byte, index int) []byte {
	if index > 0 {
		return append(dst, ',')
	}
	return dst
}

func appendValue(dst []byte, v tuple.Value) []byte {
	dst, _ = tuple.AppendJSON(dst, v, tuple.Display) // It never fails.
	return dst
}

// appendEntry shows what it cannot read as bytes, so that nothing is hidden.
func appendEntry(dst []byte, layout component.StateLayout, key, value []byte) []byte {
	values, suffix := cutKey(key, len(layout.Key))
	dst = append(dst, `{"key":{`...)
	for i, v := range values {
		dst = appendValue(append(appendText(appendComma(dst, i), layout.Key[i]), ':'), v)
	}
	dst = append(dst, '}')
	var shown tuple.Value
	if show := kinds[layout.Kind]; show != nil && len(values) == len(layout.Key) {
		shown = show(layout, suffix, value)
	}
	isRaw := !isOneValue(shown)
	if isRaw {
		shown = tuple.AppendBytes(nil, value)
	}
	if len(suffix) > 0 && (isRaw || layout.Kind == subkeyedKind) {
		dst = appendValue(append(dst, `,"subkey":`...), readable(suffix))
	}
	return append(appendValue(append(dst, `,"state":`...), shown), "}\n"...)
}

// readable returns data as the value that it encodes, or else as bytes.
func readable(data []byte) tuple.Value {
	if isOneValue(data) {
		return data
	}
	return tuple.AppendBytes(nil, data)
}

func isOneValue(data []byte) bool {
	r := tuple.NewReader(data)
	r.Next()
	return r.Err() == nil && r.Len() == 0
}

// cutKey returns the first n values of a stored key and the rest, or no values if it has fewer.
func cutKey(key []byte, n int) (values []tuple.Value, suffix []byte) {
	const groupBytes = 2
	key = key[min(groupBytes, len(key)):]
	r := tuple.NewReader(key)
	for range n {
		values = append(values, r.Next())
	}
	if r.Err() != nil {
		return nil, key
	}
	return values, key[len(key)-r.Len():]
}

// A keyPattern has, for each of a key's first fields, the values that it may have, in canonical form.
type keyPattern [][]tuple.Value

func newKeyPattern(typed []string) (p keyPattern) {
	for _, text := range typed {
		asText := tuple.AppendText(nil, text)
		readings := []tuple.Value{asText, tuple.AppendBytes(nil, []byte(text))}
		if v, err := tuple.AppendFromJSON(nil, []byte(text)); err == nil && tuple.Value(v).Check() == nil {
			canonical, _ := cutKey(keyOf([]tuple.Value{v}), 1)
			readings = append(readings, canonical[0])
			if tuple.Value(v).Kind() == tuple.Int {
				asFloat, _ := tuple.AppendParsed(nil, asText, tuple.Float) // Every whole number is one.
				readings = append(readings, asFloat)
			}
		}
		p = append(p, readings)
	}
	return p
}

func keyOf(values []tuple.Value) tuple.Key {
	builder, fields := tuple.NewBuilder(len(values)), make([]int, len(values))
	for i, v := range values {
		builder.Value(v)
		fields[i] = i
	}
	builder.End(tuple.Origin{})
	one := builder.Take()
	return one.Key(nil, 0, fields)
}

// prefixes returns where to look. Keys are filed by a hash of all their fields, so a part of one has to be searched for.
func (p keyPattern) prefixes(layout component.StateLayout) (prefixes [][]byte) {
	const mostFields = 6 // Each multiplies the lookups by up to four.
	if len(p) == 0 || len(p) != len(layout.Key) || len(p) > mostFields {
		return [][]byte{nil}
	}
	var extend func(chosen []tuple.Value)
	extend = func(chosen []tuple.Value) {
		if len(chosen) == len(p) {
			prefixes = append(prefixes, keyOf(chosen))
			return
		}
		for _, v := range p[len(chosen)] {
			extend(append(chosen, v))
		}
	}
	extend(nil)
	return prefixes
}

func (p keyPattern) matches(key []byte) bool {
	values, _ := cutKey(key, len(p))
	return slices.EqualFunc(p, values, func(readings []tuple.Value, v tuple.Value) bool {
		return slices.ContainsFunc(readings, func(reading tuple.Value) bool { return slices.Equal(reading, v) })
	})
}
