package files

import (
	"context"
	"slices"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
)

// These are for the runs of topohost.testing.

// LeaveFiles comes after Prepare, and returns an OpenSpout for spouts that move no files. They
// do not make the folders that they would move them to, but still skip what is in those.
func (d *definition) LeaveFiles() func(context.Context, component.Task) (component.Spout, error) {
	skipped := d.planned.excluded
	d.archiveFolder, d.badFolder, d.planned.excluded = "", "", nil
	return func(ctx context.Context, task component.Task) (component.Spout, error) {
		opened, err := d.OpenSpout(ctx, task)
		if err == nil {
			opened.(*spout).pattern.excluded = skipped
		}
		return opened, err
	}
}

// AssumeColumns comes before Prepare, which then takes these for the columns of the files, and opens none.
func (d *definition) AssumeColumns(plan *component.Plan, columns []string) {
	d.plan = plan
	if d.chooseFormat(); d.holds == linesFormat || d.given.fields != nil || plan.Declared != nil {
		return
	}
	columns = slices.DeleteFunc(slices.Clone(columns), func(column string) bool {
		return slices.Contains(option.Texts(d.include), column)
	})
	fields := d.respell(columns)
	plan.Respells = func() bool { return !slices.Equal(fields, d.respell(fields)) }
	for _, field := range fields {
		d.fields = append(d.fields, plan.At.Part(field))
	}
}
