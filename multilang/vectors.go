package multilang

import (
	"slices"
	"strings"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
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

const (
	mostGatheredRows, mostGatheredBytes = 1 << 15, 4 << 20
	// A call should last about callTime, or if its fixed cost is high, overheadShare times that.
	callTime, overheadShare = 250 * time.Millisecond, 5
)

// A gatherer sizes the batches of a vectorised function. The engine's are sized by the
// time that they take, which would shrink them to one row for a model with a high cost for each call.
type gatherer struct {
	limit    int           // The rows in a call.
	quickest time.Duration // Of all calls, which stands for their fixed cost.
	began    time.Time     // When the child started on its present batch. It is real time, because it measures speed.
	done     int           // The rows of that batch so far.
}

// pace follows a batch.
func (b *bolt) pace() {
	const growth = 8
	g, now := b.gatherer, time.Now()
	took := max(now.Sub(g.began), 1)
	if g.quickest == 0 || took < g.quickest {
		g.quickest = took
	}
	budget := min(max(callTime, overheadShare*g.quickest), b.plan.Settings.ProcessTimeout/4)
	ideal := int(min(float64(g.done)*min(float64(budget)/float64(took), growth), mostGatheredRows))
	if took > budget || ideal > g.limit {
		g.limit = max(ideal, 1)
	}
	if most := b.description.MostRows; most > 0 {
		g.limit = min(g.limit, most)
	}
	g.began, g.done = now, 0
}

// hasGathered reports whether the jobs that are not yet sent would fill a call.
func (b *bolt) hasGathered() bool {
	rows, bytes := 0, 0
	for i := b.sent; i < len(b.jobs) && rows < b.gatherer.limit; i++ {
		rows, bytes = rows+b.jobs[i].steps(), bytes+b.jobs[i].in.Size()
	}
	return rows >= b.gatherer.limit || bytes >= mostGatheredBytes
}

// gather makes the next job as large as a call may be, from what is already waiting.
func (b *bolt) gather() {
	var pieces []tuple.Batch
	var joined job
	rows, bytes, first := 0, 0, &b.jobs[b.sent]
	for i := b.sent; i < len(b.jobs) && rows < b.gatherer.limit && bytes < mostGatheredBytes; i++ {
		j := &b.jobs[i]
		if j.isTick || j.isApart || j.in.Input != first.in.Input {
			break
		}
		pieces, joined.unsendable = append(pieces, j.in), joined.unsendable+j.unsendable
		rows, bytes = rows+j.steps(), bytes+j.in.Size()
	}
	if len(pieces) > 1 {
		joined.in = tuple.Join(pieces)
		b.jobs = slices.Replace(b.jobs, b.sent, b.sent+len(pieces), joined)
	}
	b.split(b.sent, b.gatherer.limit)
}
