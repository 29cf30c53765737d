// Package join is the built-in that joins the tuples of several inputs by key, in windows or within an interval.
//
// A combination that has a tuple of every input is emitted when its last tuple arrives. One
// that lacks some waits until no more can come. So the order of arrival changes no result.
package join

import (
	"fmt"
	"slices"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/unstable/eventtime"
)

// Kind names the layout of its state.
const Kind = "join"

const (
	inner = "inner"
	left  = "left"
	outer = "outer"
)

// New returns the definition of a join bolt.
func New() component.Definition { return new(definition) }

type definition struct {
	eventtime.Options
	by, withinGiven *option.Value
	kind            string
	window, within  time.Duration
	unsound         struct{ window, within bool }

	sides []side // By input.
	schedule
	late *eventtime.Late
}

// A side is one input.
type side struct {
	name          string
	key           []string
	keyAt, restAt []int
	time          *option.Value
}

func (*definition) Manual() component.Manual {
	return component.Manual{
		Summary: "Joins inputs by key, in windows or within an interval.", Page: "transforms.md#join",
		Example: `{"inputs": ["orders", "payments"], "with": {"by": {"orders": "id", "payments": "order_id"}, "within": "15m", "time": "at", "type": "left"}}`,
	}
}

func (d *definition) Declare(spec *option.Spec) {
	spec.Any(&d.by, "by", `The fields that must be equal: ["id"], or for each input its own, as in {"orders": "id", "payments": "order"}.`).Required().Tolerate(nil).
		Shaped(option.Either(option.SomeNames(), option.MapOf(option.SomeNames())))
	spec.String(&d.kind, "type", "Which tuples come out even without a match.").OneOf(inner, left, outer).Default(inner).Tolerate(nil).
		More(`"left" also emits the first input's tuples that lack a match, and "outer" those of every input. What is missing is null.`)
	spec.Duration(&d.window, time.Millisecond, "window", "The length of the windows to join in.").Tolerate(&d.unsound.window).
		More(`Tuples match in the same tumbling window, as in Storm's JoinBolt. A join has either this or "within".`)
	spec.Duration(&d.within, time.Millisecond, "within", "How far apart in time tuples may be.").Note(&d.withinGiven).Tolerate(&d.unsound.within).
		More("With three or more inputs, each is measured from the first input's tuple.")
	d.DeclareByInput(spec)
}

func (d *definition) Plan(plan *component.Plan) {
	d.checkLength(plan)
	d.sides = make([]side, len(plan.Inputs))
	for i, input := range plan.Inputs {
		if d.sides[i].name = input.From; input.Name != component.DefaultStream {
			d.sides[i].name += "_" + input.Name
		}
		if plan.OutputsUnknown = plan.OutputsUnknown || input.Unknown; input.Revises {
			plan.Warn(plan.At, `Give the bolt that makes those values a window and "emit": "closed".`, "%s revises what it has emitted, and every revision will be joined", input)
		}
	}
	if len(plan.Inputs) == 1 {
		plan.Problem(plan.At, `List them all in "inputs".`, "a join needs at least two inputs")
	}
	if plan.OutputsUnknown = plan.OutputsUnknown || len(plan.Inputs) < 2; plan.OutputsUnknown {
		return
	}
	keyed, timed := d.planKeys(plan), d.planTimes(plan)
	if plan.OutputsUnknown = !keyed; !keyed {
		return
	}
	plan.Emit(d.outputFields(plan)...)
	plan.Carried = plan.Key
	if d.Time != nil {
		d.late = eventtime.PlanLate(plan)
	}
	if timed {
		d.schedule = newSchedule(d)
		d.planHorizons(plan)
		d.describeState(plan)
	}
}

func (d *definition) checkLength(plan *component.Plan) {
	const hint = `Give either "window", such as "1h", or "within", such as "15m".`
	if d.window > 0 && d.within > 0 {
		plan.Problem(d.withinGiven, hint, `it has both "window" and "within"`)
	} else if d.window == 0 && d.within == 0 && !d.unsound.window && !d.unsound.within {
		plan.Problem(plan.At, hint, "it does not say how long a tuple waits for its match")
	}
}

// byInput returns each input's value of an option that is one for all, or an object with one for each. It is nil after a problem.
func (d *definition) byInput(plan *component.Plan, name string, v *option.Value) (values []*option.Value) {
	var names []string
	for _, s := range d.sides {
		if names = append(names, s.name); v.Kind != option.Object {
			values = append(values, v)
		} else if own := v.Get(s.name); own != nil {
			values = append(values, own)
		}
	}
	for _, member := range v.Members {
		if !slices.Contains(names, member.Key.Text) {
			plan.Problem(member.Key, option.Suggest(member.Key.Text, "The inputs are", names), "it has no input %s", member.Key)
			return nil
		}
	}
	if len(values) < len(names) {
		plan.Problem(v, option.Suggest("", "The inputs are", names), "%q must have an entry for every input", name)
		return nil
	}
	return values
}

func (d *definition) planKeys(plan *component.Plan) (ok bool) {
	if d.by == nil {
		return false
	}
	var keys [][]string
	for i, given := range d.byInput(plan, "by", d.by) {
		names, err := given.Names()
		if err != nil {
			plan.Problem(given, "", `"by" %v`, err)
			return false
		} else if i > 0 && len(names) != len(keys[0]) {
			plan.Problem(given, "They are compared in order.", `"by" must have as many fields for each input`)
			return false
		}
		s, input := &d.sides[i], plan.Inputs[i]
		s.key, s.keyAt = option.Texts(names), input.Positions(plan.Reporter, "it joins by", names)
		for at := range input.Fields {
			if !slices.Contains(s.keyAt, at) {
				s.restAt = append(s.restAt, at)
			}
		}
		keys = append(keys, s.key)
	}
	if keys == nil {
		return false
	}
	plan.Keyed, plan.Key, plan.KeyByInput, plan.Accumulates = true, keys[0], keys, true
	return true
}

func (d *definition) planTimes(plan *component.Plan) (ok bool) {
	if d.Time != nil {
		fields := d.byInput(plan, "time", d.Time)
		for i, field := range fields {
			if d.sides[i].time = field; field.Kind != option.String {
				plan.Problem(field, "", `"time" must be the name of a field, not %s`, field)
				return false
			}
		}
		if d.UseFields(fields); fields == nil {
			return false
		}
	}
	plan.Timing = d.Options.Plan(plan)
	return true
}

// outputFields returns the key, as the first input names it, and then the other fields of each input.
func (d *definition) outputFields(plan *component.Plan) []string {
	fields := slices.Clone(d.sides[0].key)
	uses := map[string]int{}
	for _, name := range fields {
		uses[name]++
	}
	for i, s := range d.sides {
		for _, at := range s.restAt {
			uses[plan.Inputs[i].Fields[at]]++
		}
	}
	for i, s := range d.sides {
		for _, at := range s.restAt {
			name := plan.Inputs[i].Fields[at]
			if uses[name] > 1 {
				name = s.name + "_" + name
			}
			fields = append(fields, name)
		}
	}
	return fields
}

// planHorizons keeps later bolts from taking a tuple that waited here as late.
func (d *definition) planHorizons(plan *component.Plan) {
	if d.Time == nil {
		return
	}
	plan.Timing.Horizons, plan.Timing.Delayed = map[string]func(int64) int64{}, d.horizon
	emitted, start := plan.Outputs[0].Fields, len(d.sides[0].key)
	for i, s := range d.sides {
		at := slices.Index(plan.Inputs[i].Fields, s.time.Text)
		if nth := slices.Index(s.keyAt, at); nth >= 0 {
			plan.Timing.Horizons[emitted[nth]] = d.horizon
		} else if nth := slices.Index(s.restAt, at); nth >= 0 {
			plan.Timing.Horizons[emitted[start+nth]] = d.horizon
		}
		start += len(s.restAt)
	}
}

// describeState names all the fields, since tuples are stored without them.
func (d *definition) describeState(plan *component.Plan) {
	if plan.StateShape = fmt.Sprintf("a join (%s) in %s windows", d.kind, d.window); d.within > 0 {
		plan.StateShape = fmt.Sprintf("a join (%s) within %s", d.kind, d.within)
	}
	if d.Zone != nil {
		plan.StateShape += " in zone " + d.Zone.Text
	}
	var names []string
	for i, s := range d.sides {
		names = append(names, s.name)
		if plan.StateShape += fmt.Sprintf(", of %q %q by %q", s.name, plan.Inputs[i].Fields, s.key); s.time != nil {
			plan.StateShape += fmt.Sprintf(" at %s", s.time)
		}
	}
	plan.StateLayout = component.StateLayout{Kind: Kind, Key: plan.Key, Detail: encodeNames(names)}
}
