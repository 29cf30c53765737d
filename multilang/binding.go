package multilang

import (
	"fmt"
	"slices"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/tuple"
)

// The kinds of parameter.
const (
	positional = "positional"
	keyword    = "keyword" // Never a field.
	rest       = "rest"
	restByName = "rest_by_name"
)

type parameter struct {
	Name       string    `msgpack:"name"`
	Kind       string    `msgpack:"kind"`
	Type       valueType `msgpack:"type"`
	Optional   bool      `msgpack:"optional"`
	HasDefault bool      `msgpack:"has_default"`
	// InOrder says that if it is left to its default, so are the later positional ones that have one, and the rest is empty.
	InOrder bool `msgpack:"in_order"`
	// DefaultType stands in for a missing annotation when an option is given as text.
	DefaultType valueType `msgpack:"default_type"`
	// Scalar says that its type or its default is text or a number, so it is not meant for state, whatever its name.
	Scalar bool `msgpack:"scalar"`

	// Container is the SDK's own word for what it makes of a list. It comes back with the argument.
	Container string `msgpack:"container"`
	// Column says that it can take a field's values for a whole batch, and Frame that it can take those of several.
	Column  bool        `msgpack:"column"`
	Frame   bool        `msgpack:"frame"`
	Columns []parameter `msgpack:"columns"` // A frame's, unless it takes all the fields.
}

// A binding says where a function's arguments come from, for one input.
type binding struct {
	Columns []argument `msgpack:"columns"`
	Options []argument `msgpack:"options"`
	// Provided are the parameters that take the key's state or timer, or a spout's position.
	Provided []string `msgpack:"provided,omitempty"`

	// Vectorised says that one call can take many tuples. Frame is the parameter that takes all the columns, if one does.
	Vectorised bool   `msgpack:"vectorised,omitempty"`
	Frame      string `msgpack:"frame,omitempty"`

	kept, key    []int
	orderBy      []int      // The fields whose equal values an async function with no state gets in order.
	isTimers     bool       // It is for the keys whose timers are due, and not for an input.
	timerColumns []argument // The timer function's, which are sent after the others.
}

type argument struct {
	Name      string             `msgpack:"name"` // The parameter's, or with Rest the field's or option's.
	Rest      bool               `msgpack:"rest"`
	Type      valueType          `msgpack:"type"`
	Value     msgpack.RawMessage `msgpack:"value,omitempty"` // An option's.
	Container string             `msgpack:"container,omitempty"`

	field     int
	fieldName string
	optional  bool
	isColumn  bool
	// takesItems says that a value which is not a list is converted as an item of one.
	takesItems, itemOptional bool
	itemType                 valueType
}

// parameterNames returns the names of the parameters of the given kinds.
func (f *function) parameterNames(kinds ...string) (names []string) {
	for _, p := range f.description.Parameters {
		if slices.Contains(kinds, p.Kind) {
			names = append(names, p.Name)
		}
	}
	return names
}

func (f *function) bind(plan *component.Plan) {
	for _, member := range f.args.Entries() {
		if names := f.parameterNames(positional); !slices.Contains(names, member.Key.Text) && !f.timerTakes(member.Key.Text) {
			plan.Problem(member.Key, option.Suggest(member.Key.Text, "The parameters that take fields are", names),
				"%s() has no parameter %q that can take a field", f.name(), member.Key.Text)
		}
	}
	if plan.IsSpout {
		f.bindings = []binding{f.bindInput(plan, component.Input{})}
	}
	for _, input := range plan.Inputs {
		f.bindings = append(f.bindings, f.bindColumns(plan, input))
	}
}

func (f *function) bindInput(plan *component.Plan, input component.Input) binding {
	b := binding{Columns: []argument{}, Options: []argument{}, kept: indexes(input.Fields, f.keptFields)}
	var provided []argument
	fields := f.matchFields(plan, input)
	for _, p := range f.description.Parameters {
		field, isField := fields[p.Name]
		switch given := f.with.Get(p.Name); {
		case p.Kind == rest || p.Kind == restByName || isField && field < 0:
		case isField:
			b.Columns = append(b.Columns, argument{
				Name: p.Name, Type: p.Type, field: field, fieldName: input.Fields[field], optional: p.Optional,
				Container: p.Container, isColumn: p.Column,
			})
		case given != nil:
			b.Options = append(b.Options, bindOption(plan, p, given))
		case slices.Contains(f.provided, p.Name):
			if b.Provided = append(b.Provided, p.Name); p.Name != positionName || !p.HasDefault {
				provided = append(provided, argument{Name: p.Name})
			}
		case p.Name == stateName && hasUnknownInput(plan): // Whether it is a field is not known.
		case !p.HasDefault && (!input.Unknown || p.Kind == keyword):
			f.reportUnbound(plan, input, p)
		case p.Kind == positional && input.Named != nil && !input.Named[p.Name]:
			input.Named[p.Name] = false // A spout may have it under another spelling, which its default would hide.
		}
	}
	f.bindRest(plan, input, &b)
	if !input.Unknown {
		f.checkOrder(plan, slices.Concat(b.Columns, b.Options, provided))
	}
	return b
}

// checkOrder reports an argument that would slide into the place of one that was left out.
func (f *function) checkOrder(plan *component.Plan, given []argument) {
	skipped, byName := "", len(f.parameterNames(restByName)) > 0
	for _, p := range f.description.Parameters {
		isGiven := slices.ContainsFunc(given, func(a argument) bool {
			return p.InOrder && !a.Rest && a.Name == p.Name || p.Kind == rest && a.Rest && !byName
		})
		if isGiven && skipped != "" {
			plan.Problem(f.target, fmt.Sprintf(`Make %q a keyword parameter, or give it a value in "with".`, skipped),
				"%s() cannot be given %q without %q, which comes before it", f.name(), p.Name, skipped)
			return
		} else if p.InOrder && !isGiven {
			skipped = p.Name
		}
	}
}

// matchFields returns the field for each parameter that takes one, or -1 where a problem has been reported.
func (f *function) matchFields(plan *component.Plan, input component.Input) map[string]int {
	fields := map[string]int{}
	var free, required []string
	for _, p := range f.description.Parameters {
		switch byHand := f.args.Get(p.Name); {
		case p.Kind != positional:
		case byHand != nil:
			fields[p.Name] = input.Positions(plan.Reporter, `"args" names`, []*option.Value{byHand})[0]
		case slices.Contains(input.Fields, p.Name):
			fields[p.Name] = input.Find(p.Name)
		case f.with.Get(p.Name) == nil && p.Name != stateName && !slices.Contains(f.provided, p.Name):
			if free = append(free, p.Name); !p.HasDefault {
				required = append(required, p.Name)
			}
		}
	}
	// A lone parameter takes a lone field, whatever their names.
	if lone := input.Lone(); lone >= 0 && len(fields) == 0 && (len(free) == 1 || len(required) == 1) {
		fields[free[0]] = lone
	}
	return fields
}

func (f *function) reportUnbound(plan *component.Plan, input component.Input, p parameter) {
	hint := fmt.Sprintf(`Give it a value with "with": {%q: …}, or give it a default.`, p.Name)
	switch {
	case p.Name == stateName && plan.IsSpout:
		hint = `A spout has no state, but it can resume from a parameter named "position". ` + hint
	case p.Name == timerName && f.description.Keeps && !plan.IsSpout:
		hint = "Declare the function that the timer is to call, with the SDK's timer. " + hint
	case f.frameName != "" && p.Kind == keyword:
		hint = fmt.Sprintf("The fields are columns of %q, so the other parameters take only options. %s", f.frameName, hint)
	case f.frameName != "":
		input.Find(p.Name)
		plan.Problem(f.target, input.Suggest(p.Name), "%s() wants the column %q, which %s does not emit", f.name(), p.Name, input)
		return
	case f.isTimer:
		hint = fmt.Sprintf("A timer function can take %q, %q, options, and the fields of its key: %q.", stateName, timerName, input.Fields)
	case p.Kind == positional && !plan.IsSpout:
		input.Find(p.Name) // A spout may have it under another spelling.
		hint = fmt.Sprintf("%s\nRename the parameter, bind it with \"args\": {%q: FIELD}, or give it a value in \"with\".",
			input.Suggest(p.Name), p.Name)
	}
	plan.Problem(f.target, hint, "nothing provides parameter %q of %s()", p.Name, f.name())
}

// bindRest gives the fields and options that no parameter names to the parameter for the rest, if there is one.
func (f *function) bindRest(plan *component.Plan, input component.Input, b *binding) {
	named, byName := f.parameterNames(positional, keyword), len(f.parameterNames(restByName)) > 0
	for field, name := range input.Fields {
		taken := slices.ContainsFunc(b.Columns, func(a argument) bool { return a.field == field })
		if !taken && !slices.Contains(named, name) && len(f.parameterNames(rest, restByName)) > 0 {
			b.Columns = append(b.Columns, argument{Name: name, Rest: true, field: field, fieldName: name})
		}
	}
	for _, member := range f.with.Entries() {
		switch name := member.Key.Text; {
		case slices.Contains(named, name), !byName && f.timerTakes(name), f.setUpTakes(name):
		case !byName:
			f.reportUnknownOption(plan, member.Key)
		case !slices.Contains(input.Fields, name):
			b.Options = append(b.Options, bindOption(plan, parameter{Name: name, Kind: restByName}, member.Value))
		}
	}
}

func bindOption(plan *component.Plan, p parameter, given *option.Value) argument {
	a := argument{Name: p.Name, Rest: p.Kind == restByName, Type: p.Type, Container: p.Container}
	if a.Type == "" && given.Kind == option.String {
		a.Type = p.DefaultType
	}
	value, err := tuple.AppendFromJSON(nil, given.AppendJSON(nil))
	if a.Type == pathType && given.Kind == option.String && given.Text != "" {
		value = tuple.AppendText(nil, given.Path())
	}
	if err == nil {
		err = tuple.Value(value).Check()
	}
	if err == nil {
		a.Value, err = a.Type.convert(nil, value, p.Optional)
	}
	if err != nil {
		plan.Problem(given, "", "parameter %q cannot take this: %v", p.Name, err)
	}
	return a
}
