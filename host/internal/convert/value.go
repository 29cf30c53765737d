package convert

import (
	"fmt"
	"slices"

	"github.com/topohost/topohost/host/option"
)

// The values made here are placed where at is, which is what the loader will blame.

func object(at *option.Value, members ...option.Member) *option.Value {
	return &option.Value{Kind: option.Object, Members: members, Start: at.Start, End: at.End}
}

func list(at *option.Value, items ...*option.Value) *option.Value {
	return &option.Value{Kind: option.List, Items: items, Start: at.Start, End: at.End}
}

func literal(at *option.Value, kind option.Kind, text string) *option.Value {
	return &option.Value{Kind: kind, Text: text, Start: at.Start, End: at.End}
}

// broken stands for a value whose problem has been reported, so that the loader adds none.
func broken(at *option.Value) *option.Value { return literal(at, option.Broken, at.Text) }

// put adds a member, unless value is nil or empty.
func put(to *option.Value, key string, value *option.Value) {
	if value == nil || (value.Kind == option.Object || value.Kind == option.List) && len(value.Members)+len(value.Items) == 0 {
		return
	}
	to.Members = append(to.Members, option.Member{Key: value.Part(key), Value: value})
}

func member(key string, value *option.Value) option.Member {
	return option.Member{Key: value.Part(key), Value: value}
}

// merge returns one member for each key, in order of first appearance. The last value wins.
func merge(layers ...[]option.Member) []option.Member {
	var merged []option.Member
	index := map[string]int{}
	for _, m := range slices.Concat(layers...) {
		if i, seen := index[m.Key.Text]; seen {
			merged[i] = m
		} else {
			index[m.Key.Text] = len(merged)
			merged = append(merged, m)
		}
	}
	return merged
}

// fillIn returns members, and then those of defaults with other keys.
func fillIn(members, defaults []option.Member) []option.Member {
	return merge(members, defaults, members)
}

// lookUp returns the value under key, or nil if there is none or it is null.
func lookUp(members []option.Member, key string) *option.Value {
	if v := (&option.Value{Members: members}).Get(key); v != nil && v.Kind != option.Null {
		return v
	}
	return nil
}

func without(members []option.Member, key string) []option.Member {
	return slices.DeleteFunc(slices.Clone(members), func(m option.Member) bool { return m.Key.Text == key })
}

// declareList declares an option that holds a list.
func declareList(spec *option.Spec, to *[]*option.Value, name, doc string) {
	spec.Func(name, doc, func(v *option.Value) error {
		if v.Kind != option.List {
			return fmt.Errorf("must be a list, not %s", v)
		}
		*to = v.Items
		return nil
	})
}

// decode reads v, which must be a mapping, and reports whether it was sound.
func decode(r option.Reporter, spec *option.Spec, v *option.Value, what string) bool {
	if v.Kind != option.Object {
		r.Problem(v, option.Suggest("", "Its keys are", spec.Keys()), "%s is a mapping of keys to values, not %s", what, v)
		return false
	}
	return spec.Decode(r, v, v)
}

// walk calls visit for v and every key and value within it.
func walk(v *option.Value, visit func(*option.Value)) {
	visit(v)
	for _, item := range v.Items {
		walk(item, visit)
	}
	for _, m := range v.Members {
		visit(m.Key)
		walk(m.Value, visit)
	}
}
