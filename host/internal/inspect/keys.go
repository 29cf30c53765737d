package inspect

import (
	"slices"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
)

// cutKey returns the first n values of a stored key and the rest, or no values if it has fewer.
func cutKey(key []byte, n int) (values []tuple.Value, suffix []byte) {
	key = tuple.Key(key).Values()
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
