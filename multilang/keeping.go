package multilang

import (
	"fmt"
	"slices"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/unstable/eventtime"
)

// The parameters whose arguments the host keeps.
const (
	stateName    = "state"
	timerName    = "timer"
	positionName = "position"
)

// maxStateBytes bounds one key's state, or a spout's position, as msgpack.
const maxStateBytes = 16 << 20

// keeping is what the host keeps for a function, and the keys of its component that say for how long.
type keeping struct {
	times       eventtime.Options
	expire      time.Duration
	expireGiven *option.Value

	provided []string        // The parameters that take what is kept, unless a field or an option has their name.
	late     *eventtime.Late // Nil if a tuple of any age is given to the function.
}

func (k *keeping) declareKeeping(spec *option.Spec) {
	spec.Duration(&k.expire, time.Millisecond, "expire", "How long a key's state is kept after its last tuple.").
		Note(&k.expireGiven).Tolerate(nil)
	k.times.Declare(spec)
}

// timeKeys returns the keys of event time, with nil for those that are not given.
func (k *keeping) timeKeys() []*option.Value {
	return []*option.Value{k.times.Time, k.times.Format, k.times.Zone, k.times.Lateness, k.times.Idle}
}

// wants reports whether the function has a parameter of the given name that nothing else provides.
func (f *function) wants(plan *component.Plan, name string) bool {
	at := slices.IndexFunc(f.description.Parameters, func(p parameter) bool { return p.Name == name })
	if at < 0 || !f.description.Keeps || f.with.Get(name) != nil || f.args.Get(name) != nil {
		return false
	}
	p := f.description.Parameters[at]
	isField := slices.ContainsFunc(plan.Inputs, func(in component.Input) bool { return in.Unknown || slices.Contains(in.Fields, name) })
	return (p.Kind == keyword || p.Kind == positional && !isField) && (name != stateName || !p.Scalar)
}

func hasUnknownInput(plan *component.Plan) bool {
	return slices.ContainsFunc(plan.Inputs, func(in component.Input) bool { return in.Unknown })
}

// keptFor returns the parameters that the host provides.
func (f *function) keptFor(plan *component.Plan) []string {
	switch {
	case plan.IsSpout && f.wants(plan, positionName):
		return []string{positionName}
	case !plan.IsSpout && f.description.Timer != nil:
		return []string{stateName, timerName}
	case !plan.IsSpout && f.wants(plan, stateName):
		return []string{stateName}
	}
	return nil
}

// planKeeping decides whether the function has a position, state or timers.
func (f *function) planKeeping(plan *component.Plan) {
	f.provided, f.late = f.keptFor(plan), nil
	hasTimer := slices.Contains(f.provided, timerName)
	if f.provided != nil && plan.IsSpout {
		plan.Replays, plan.StateShape = "", fmt.Sprintf(`the positions of a function with "parallelism": %d`, plan.Parallelism)
		plan.StateLayout = component.StateLayout{Kind: component.FunctionLayout, Key: []string{"task_index"}}
	} else if f.provided != nil {
		f.planKey(plan)
	}
	f.warnOfStateField(plan)
	if hasTimer || plan.Keyed && f.expireGiven != nil {
		f.planTime(plan, hasTimer)
	} else if !hasUnknownInput(plan) {
		f.reportUntimed(plan)
	}
}

// warnOfStateField is for a grouped bolt whose input has a column such as that of an address.
func (f *function) warnOfStateField(plan *component.Plan) {
	isUnclear := f.description.Keeps && f.args.Get(stateName) == nil && slices.ContainsFunc(f.description.Parameters, func(p parameter) bool {
		return p.Name == stateName && p.Kind == positional && !p.Scalar
	})
	for _, input := range plan.Inputs {
		if isUnclear && len(input.Grouping.Fields) > 0 && slices.Contains(input.Fields, stateName) {
			plan.Warn(f.target, "For the stored state, make it a keyword-only parameter. If the field is meant, give it a type, such as text.",
				"parameter %q of %s() takes the field of that name from %s, and not the stored state", stateName, f.name(), input)
			return
		}
	}
}

// planKey gives the state to the fields that the inputs are grouped by.
func (f *function) planKey(plan *component.Plan) {
	var keys [][]string
	for _, input := range plan.Inputs {
		if keys = append(keys, input.Grouping.Fields); len(input.Grouping.Fields) != len(keys[0]) {
			plan.Problem(plan.At, `Give each input as many "fields", in the same order.`,
				"its state belongs to the grouping key, but one input is grouped by %q and another by %q", keys[0], input.Grouping.Fields)
			return
		} else if name := input.Grouping.Name; plan.Parallelism > 1 && (len(keys[0]) == 0 || name != "" && name != "fields") {
			plan.Problem(plan.At, fmt.Sprintf(`Group by the field that the state belongs to, as in {"from": %q, "fields": ["…"]}, `+
				`or remove "parallelism".`, input.From), "%s() has state, which cannot be shared among %d tasks without a fields grouping",
				f.name(), plan.Parallelism)
			return
		}
	}
	if len(keys) == 0 {
		return
	}
	plan.Keyed, plan.Key, plan.KeyByInput, plan.Accumulates = true, keys[0], keys, true
	// In order, so that moving an input changes nothing.
	spellings := slices.CompactFunc(slices.SortedFunc(slices.Values(keys), slices.Compare), slices.Equal)
	plan.StateShape = fmt.Sprintf("a function's state by %q", spellings[0])
	for _, other := range spellings[1:] {
		plan.StateShape += fmt.Sprintf(" or %q", other)
	}
	if f.times.Time != nil {
		plan.StateShape += ", on the time" + f.times.Shape()
	}
	plan.StateLayout = component.StateLayout{Kind: component.FunctionLayout, Key: plan.Key}
}

func (f *function) planTime(plan *component.Plan, hasTimer bool) {
	plan.Timing = f.times.Plan(plan)
	if f.times.Time == nil || !hasTimer && f.times.Lateness == nil {
		return
	}
	if slices.ContainsFunc(plan.Outputs, func(s component.Stream) bool { return s.Name == eventtime.LateStream }) {
		plan.Problem(f.times.Time, "Give the function's stream another name.", "the stream %q is kept for late tuples", eventtime.LateStream)
	} else {
		f.late = eventtime.PlanLate(plan)
	}
}

func (f *function) reportUntimed(plan *component.Plan) {
	if f.expireGiven != nil && !slices.Contains(f.provided, stateName) {
		plan.Problem(f.expireGiven, `Give a bolt's function a parameter named "state".`, "%s() has no state to expire", f.name())
	}
	for _, given := range f.timeKeys() {
		if given != nil && f.expireGiven == nil {
			plan.Problem(given, `If it is meant for a parameter, move it into "with".`, `this has no effect without a timer function or "expire"`)
		}
	}
}

// bindKeys adds each input's key to its binding, and after them a binding for the keys whose timers are due.
// It returns how the timer function is called, if there is one.
func (f *function) bindKeys(plan *component.Plan) (timer *binding) {
	keys := component.Input{From: "the key", Stream: component.Stream{Name: component.DefaultStream, Fields: plan.Key}}
	if f.description.Timer != nil {
		bound := f.timerFunction().bindInput(plan, keys)
		timer = &bound
	}
	f.bindings = append(f.bindings, binding{isTimers: true, kept: indexes(plan.Key, f.keptFields)})
	for i := range f.bindings {
		b := &f.bindings[i]
		if b.key = indexes(plan.Key, plan.Key); !b.isTimers {
			b.key = indexes(plan.Inputs[i].Fields, plan.KeyByInput[i])
		}
		if timer == nil {
			continue
		}
		for _, column := range timer.Columns {
			column.field = b.key[column.field]
			b.timerColumns = append(b.timerColumns, column)
		}
	}
	return timer
}

// timerFunction returns the timer function, with those of the options and "args" that name its parameters.
func (f *function) timerFunction() *function {
	timer := &function{
		target: f.target.Part(f.description.Timer.Name), keeping: keeping{provided: f.provided}, isTimer: true,
		description: description{Parameters: f.description.Timer.Parameters},
	}
	own := func(all *option.Value) *option.Value {
		return &option.Value{Kind: option.Object, Members: slices.DeleteFunc(slices.Clone(all.Entries()), func(m option.Member) bool {
			return !f.timerTakes(m.Key.Text)
		})}
	}
	timer.with, timer.args = own(f.with), own(f.args)
	return timer
}

func (f *function) timerTakes(name string) bool {
	return f.description.Timer != nil && slices.ContainsFunc(f.description.Timer.Parameters, func(p parameter) bool { return p.Name == name })
}

// indexes returns where each of names is among fields, or -1.
func indexes(fields, names []string) (at []int) {
	for _, name := range names {
		at = append(at, slices.Index(fields, name))
	}
	return at
}
