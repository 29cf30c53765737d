// Package function has SiddhiQL's functions and aggregators: for each, the types that it takes and what it computes.
package function

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/topohost/topohost/host/internal/siddhi/value"
)

// An Argument is what is known of one before any event comes.
type Argument struct {
	Type     value.Type
	Constant value.Value // Null unless it is a literal.
}

// A Body computes a function. It may not keep the slice.
type Body func(arguments []value.Value) value.Value

// A Binder checks a call, and returns its type and body. Its error reads on from the function's name.
type Binder func(arguments []Argument) (value.Type, Body, error)

// Named returns a function, or nil. Those that need more than their arguments, such as UUID, are not here.
func Named(name string) Binder {
	if binder := core[name]; binder != nil {
		return binder
	}
	return extensions[name]
}

// Names lists the functions and aggregators.
func Names() []string {
	return slices.Concat(slices.Sorted(maps.Keys(core)), slices.Sorted(maps.Keys(aggregators)), slices.Sorted(maps.Keys(extensions)))
}

var core = map[string]Binder{
	"ifThenElse":        ifThenElse,
	"coalesce":          coalesce,
	"default":           orDefault,
	"convert":           retype(convert),
	"cast":              retype(cast),
	"maximum":           extreme(1),
	"minimum":           extreme(-1),
	"instanceOfBoolean": instanceOf(value.Bool),
	"instanceOfInteger": instanceOf(value.Int),
	"instanceOfLong":    instanceOf(value.Long),
	"instanceOfFloat":   instanceOf(value.Float),
	"instanceOfDouble":  instanceOf(value.Double),
	"instanceOfString":  instanceOf(value.String),
	"createSet":         fixed(value.Object, value.OfList, value.Object),
	"sizeOfSet": fixed(value.Int, func(set []value.Value) value.Value {
		items, _ := set[0].Items()
		return value.OfWhole(value.Int, int64(len(items)))
	}, value.Object),
}

// expect checks the arguments' types. Object stands for any type, and Double for any number.
func expect(arguments []Argument, wanted ...value.Type) error {
	if slices.EqualFunc(arguments, wanted, func(a Argument, t value.Type) bool {
		return a.Type == t || t == value.Object || t == value.Double && a.Type.Numeric()
	}) {
		return nil
	}
	var names []string
	for _, t := range wanted {
		names = append(names, cmp.Or(map[value.Type]string{value.Object: "any", value.Double: "number"}[t], t.String()))
	}
	return fmt.Errorf("takes (%s), not (%s)", strings.Join(names, ", "), typesOf(arguments))
}

func typesOf(arguments []Argument) string {
	var names []string
	for _, argument := range arguments {
		names = append(names, argument.Type.String())
	}
	return strings.Join(names, ", ")
}

func fixed(result value.Type, body Body, wanted ...value.Type) Binder {
	return func(arguments []Argument) (value.Type, Body, error) {
		return result, body, expect(arguments, wanted...)
	}
}

func commonType(arguments []Argument) (value.Type, error) {
	if len(arguments) == 0 {
		return 0, errors.New("needs an argument")
	} else if slices.ContainsFunc(arguments, func(a Argument) bool { return a.Type != arguments[0].Type }) {
		return 0, fmt.Errorf("needs values of one type, not %s; use convert, or a literal such as 1L, 1f or 1.0", typesOf(arguments))
	}
	return arguments[0].Type, nil
}

func ifThenElse(arguments []Argument) (value.Type, Body, error) {
	if err := expect(arguments, value.Bool, value.Object, value.Object); err != nil {
		return 0, nil, err
	}
	t, err := commonType(arguments[1:])
	return t, func(v []value.Value) value.Value {
		if v[0].True() {
			return v[1]
		}
		return v[2]
	}, err
}

func coalesce(arguments []Argument) (value.Type, Body, error) {
	t, err := commonType(arguments)
	return t, func(values []value.Value) (first value.Value) {
		for _, first = range values {
			if !first.IsNull() {
				break
			}
		}
		return first
	}, err
}

func orDefault(arguments []Argument) (value.Type, Body, error) {
	if err := expect(arguments, value.Object, value.Object); err != nil {
		return 0, nil, err
	}
	return coalesce(arguments)
}

func retype(change func(value.Value, value.Type) value.Value) Binder {
	return func(arguments []Argument) (value.Type, Body, error) {
		if err := expect(arguments, value.Object, value.String); err != nil {
			return 0, nil, err
		}
		to := value.TypeNamed(arguments[1].Constant.Text)
		if to == value.Null {
			return 0, nil, fmt.Errorf("needs the name of a type in quotes: %s", strings.Join(value.TypeNames, ", "))
		}
		return to, func(v []value.Value) value.Value { return change(v[0], to) }, nil
	}
}

func convert(v value.Value, to value.Type) value.Value {
	made := v.Convert(to)
	if made.Type != v.Type && len(made.Text) > maxText {
		return value.Value{}
	}
	return made
}

// cast gives null where Siddhi would fail later. JSON does not tell kinds of number apart, so any number passes for another.
func cast(v value.Value, to value.Type) value.Value {
	if v.Type == to || to == value.Object || v.Type.Numeric() && to.Numeric() {
		return v.Convert(to)
	}
	return value.Value{}
}

func extreme(sign int) Binder {
	return func(arguments []Argument) (value.Type, Body, error) {
		t, err := commonType(arguments)
		if err == nil && !t.Numeric() {
			err = fmt.Errorf("takes numbers, not %s", typesOf(arguments))
		}
		return t, func(values []value.Value) (best value.Value) {
			for _, v := range values {
				if !v.IsNull() && (best.IsNull() || value.Compare(v, best) == sign) {
					best = v
				}
			}
			return best
		}, err
	}
}

func instanceOf(t value.Type) Binder {
	return fixed(value.Bool, func(v []value.Value) value.Value { return value.OfBool(v[0].Type == t) }, value.Object)
}
