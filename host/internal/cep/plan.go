// Package cep is the built-in that runs SiddhiQL policies.
//
// Each policy has a machine of its own, with its state in memory and in the checkpoint. So one can
// be added, changed or removed between any two events without touching the others.
package cep

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"strings"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/cep/library"
	"github.com/topohost/topohost/host/internal/cep/policy"
	"github.com/topohost/topohost/host/internal/siddhi/run"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/unstable/eventtime"
	"github.com/topohost/topohost/host/unstable/mount"
)

// Kind names the layout of its state.
const Kind = "cep"

// New returns the definition of a cep bolt.
func New() component.Definition { return new(definition) }

type definition struct {
	eventtime.Options
	app, policies *option.Value
	limits        run.Limits

	plan    *component.Plan
	library *library.Library
	alerts  int // The index of their stream.
	late    *eventtime.Late
	board   board
}

func (*definition) Manual() component.Manual {
	return component.Manual{
		Summary: "Runs SiddhiQL queries and raises alerts. They can change while it runs.", Page: "cep.md",
		Example: `{"inputs": ["lines"], "with": {"app": "define stream lines (line string); from lines[str:contains(line, 'ERROR')] insert into Errors"}}`,
	}
}

func (d *definition) Declare(spec *option.Spec) {
	d.limits = run.DefaultLimits
	spec.Any(&d.app, "app", "SiddhiQL, as text or as a list of lines, or the path of a .siddhi file.").Shaped(option.OneOrMore(option.Shape{Kind: option.String})).
		More(`A bolt has either this or "policies".`)
	spec.Name(&d.policies, "policies", "A folder of .siddhi files, each of which is a policy.")
	spec.Int(&d.limits.Matches, 1, math.MaxInt32, "max_matches", "The most partial matches of one query.").More("Beyond it the oldest are dropped, with a warning.")
	spec.Int(&d.limits.Held, 1, math.MaxInt32, "max_held", "The most events, groups and keys that one policy keeps.").More("Beyond it, its events become dead letters.")
	d.Options.Declare(spec)
}

func (d *definition) Plan(plan *component.Plan) {
	d.plan, plan.OutputsUnknown, plan.Alone = plan, true, true
	if plan.Parallelism > 1 {
		plan.Problem(plan.At, "To use more cores, share the policies among several cep bolts.", "a cep bolt has one task, since any query may need every event")
	}
	given := cmp.Or(d.policies, d.app)
	if given == nil || d.app != nil && d.policies != nil {
		plan.Problem(plan.At, `Give either "app", with SiddhiQL, or "policies", with a folder of .siddhi files.`, "it needs one source of queries")
		return
	}
	var err error
	if d.library, err = d.openLibrary(); err != nil {
		plan.Problem(given, "", "%v", err)
		return
	}
	if editable, _ := d.library.Editable(); editable && mount.MayBeUnshared(plan, given.Path()) {
		plan.Warn(given, "Keep them on a disk that all hosts mount, or make each edit on every host.",
			"whichever host of the cluster runs it takes the policies from its own %s, and drops the state of those that it lacks", given)
	}
	d.planOutputs()
	d.library.Restrict(d.accept)
	plan.OutputsUnknown = !d.report(given)
	plan.Timing, plan.Accumulates = d.Options.Plan(plan), true
	plan.StateShape, plan.StateLayout = "a cep bolt on arrival time", component.StateLayout{Kind: Kind, Key: []string{"part"}}
	if d.Time != nil {
		d.late, plan.Timing.Delayed = eventtime.PlanLate(plan), func(now int64) int64 { return now }
		plan.StateShape = "a cep bolt on the time" + d.Shape()
	}
}

func (d *definition) openLibrary() (*library.Library, error) {
	if d.policies != nil {
		return library.Open(d.policies.Path(), true)
	}
	lines := []*option.Value{d.app}
	if d.app.Kind == option.List {
		lines = d.app.Items
	} else if strings.EqualFold(filepath.Ext(d.app.Text), policy.Extension) {
		return library.Open(d.app.Path(), false)
	}
	for _, line := range lines {
		if line.Kind != option.String {
			return nil, fmt.Errorf(`"app" must be text or a list of lines, not %s`, line)
		}
	}
	entry := library.Entry{Name: d.plan.Name, Text: strings.Join(option.Texts(lines), "\n")}
	if entry.Policy, entry.Fault = policy.Parse(entry.Name, "app", entry.Text); entry.Fault == nil {
		entry.Name = cmp.Or(entry.Policy.App.Name, entry.Name)
		entry.Policy.Name = entry.Name
	}
	return library.Fixed(entry), nil
}

// report tells of faults, and whether the topology can start with them. One that has run before and is to
// keep running can, since an edit that was rejected must not keep it from coming back after a crash.
// A host of a cluster cannot tell whether another has run it.
func (d *definition) report(given *option.Value) (ok bool) {
	ok = true
	editable, _ := d.library.Editable()
	for _, entry := range d.library.Entries() {
		switch {
		case entry.Fault == nil:
			for _, warning := range d.unfed(entry.Policy) {
				d.plan.Warn(given, d.inputsHint(""), "%s", warning)
			}
		case errors.Is(entry.Fault, errUnknownInput):
			ok = false
		case d.plan.Start.Waits != nil && d.remembered() != nil:
		case d.plan.Start.Waits != nil && d.plan.Clustered && editable:
			d.plan.Warn(given, `If a bolt reads one of its streams, list that in "outputs", or the hosts cannot start while it is broken.`, "%v", entry.Fault)
		default:
			ok = false
			d.plan.Problem(given, "", "%v", entry.Fault)
		}
	}
	return ok
}
