package multilang

import (
	"slices"
	"strings"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/multilang/internal/blame"
	"github.com/topohost/topohost/multilang/internal/process"
)

// bindColumns is bindInput for a bolt, whose function may take a whole batch in one call.
func (f *function) bindColumns(plan *component.Plan, input component.Input) binding {
	parameters, insists := f.description.Parameters, f.description.Vectorised
	at := slices.IndexFunc(parameters, func(p parameter) bool { return p.Frame })
	isFrame := at >= 0 && (insists || len(parameters[at].Columns) > 0 || !slices.Contains(input.Fields, parameters[at].Name))
	if plan.Keyed && (isFrame || insists) {
		plan.Problem(f.target, "Keep the state in another bolt, whose function takes one tuple at a time.",
			"%s() takes a batch, which has many keys, so it cannot have state or a timer", f.name())
		return binding{}
	} else if isFrame {
		b := f.withFrameSpread(parameters[at]).bindInput(plan, input)
		b.Vectorised, b.Frame = true, parameters[at].Name
		return b
	}
	b := f.bindInput(plan, input)
	takesOneValue := func(a argument) bool { return !a.isColumn }
	b.Vectorised = len(b.Columns) > 0 && (insists || !plan.Keyed && input.Gathered == 0 && !slices.ContainsFunc(b.Columns, takesOneValue))
	for i := range b.Columns {
		if a := &b.Columns[i]; b.Vectorised && strings.HasPrefix(string(a.Type), "[") {
			a.itemType, a.itemOptional = a.Type.item()
			a.takesItems = true
		}
	}
	return b
}

// withFrameSpread returns the function with a parameter for each of the frame's columns. Its others take no field.
func (f *function) withFrameSpread(frame parameter) *function {
	spread := *f
	spread.frameName = frame.Name
	spread.description.Parameters = slices.Clone(frame.Columns)
	if len(frame.Columns) == 0 {
		spread.description.Parameters = []parameter{{Kind: rest}}
	}
	for _, p := range f.description.Parameters {
		if p.Kind == positional {
			p.Kind = keyword
		}
		if p.Name != frame.Name {
			spread.description.Parameters = append(spread.description.Parameters, p)
		}
	}
	return &spread
}

// takeSharedStep applies a step whose emits come from several tuples together, so that they succeed or fail as one.
func (b *bolt) takeSharedStep(m message, steps int) error {
	head := &b.jobs[0]
	if steps != 1 || head.isTick || m.shared > head.steps() || b.opening.HasKept {
		return process.Violationf("it sent a shared step that does not fit its batch")
	}
	f := b.reader.step(&parent{origin: head.in.Origin(0)})
	if err := b.reader.Err(); err != nil {
		return process.Violationf("%w", err)
	}
	for row := range m.shared {
		if f != nil {
			b.fail(head, row, *f, blame.Light)
		} else {
			b.succeed()
		}
	}
	b.finish(m.shared)
	b.expect(0)
	return nil
}
