package cep

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/cep/policy"
	"github.com/topohost/topohost/host/internal/siddhi/check"
	"github.com/topohost/topohost/host/unstable/eventtime"
)

// An outlet says where a stream's rows go, and which attribute each field has, or -1 for null.
type outlet struct {
	output     int
	attributes []int
}

func isOutput(stream *check.Stream) bool { return stream.Written && !stream.Inner }

func (d *definition) output(name string) int {
	return slices.IndexFunc(d.plan.Outputs, func(s component.Stream) bool { return s.Name == name })
}

// planOutputs gives a stream the attributes of all the policies that insert into it, unless "outputs" lists its fields.
func (d *definition) planOutputs() {
	plan := d.plan
	plan.Outputs = slices.Clone(plan.Declared)
	if d.alerts = d.output(component.DefaultStream); d.alerts < 0 {
		d.alerts, plan.Outputs = len(plan.Outputs), append(plan.Outputs, component.Stream{Name: component.DefaultStream})
	}
	if alerts := &plan.Outputs[d.alerts]; len(alerts.Fields) != len(policy.AlertFields) {
		alerts.Fields = policy.AlertFields
	}
	fixed, broken := len(plan.Outputs), false
	widen := func(name string, fields []string) {
		if d.output(name) < 0 && !d.reserved(name) {
			plan.Outputs = append(plan.Outputs, component.Stream{Name: name})
		}
		for at := d.output(name); at >= fixed && len(fields) > 0; fields = fields[1:] {
			if stream := &plan.Outputs[at]; !slices.Contains(stream.Fields, fields[0]) {
				stream.Fields = append(stream.Fields, fields[0])
			}
		}
	}
	for _, entry := range d.library.Entries() {
		if broken = broken || entry.Fault != nil; entry.Fault == nil {
			d.askFor(entry.Policy)
			for _, stream := range entry.Policy.App.Streams {
				if isOutput(stream) {
					widen(stream.Name, stream.Attributes)
				}
			}
		}
	}
	for _, stream := range d.remembered() {
		if broken || d.policies != nil && d.output(stream.Name) < 0 {
			widen(stream.Name, stream.Fields)
		}
	}
	plan.FieldsHint = "A query's rows are on the stream that it inserts into; the default stream has alerts."
}

func (d *definition) reserved(name string) bool {
	return name == component.DefaultStream || name == eventtime.LateStream && d.Time != nil || strings.HasPrefix(name, "__")
}

func (d *definition) isRead(stream string) bool {
	return slices.ContainsFunc(d.plan.Readers, func(r component.Reader) bool { return r.Stream == stream })
}

// outlets returns one for each of a policy's streams that is an output. The topology's streams cannot change while it runs.
func (d *definition) outlets(p *policy.Policy) ([]*outlet, error) {
	outlets := make([]*outlet, len(p.App.Streams))
	for i, stream := range p.App.Streams {
		if !isOutput(stream) {
			continue
		} else if d.reserved(stream.Name) {
			return nil, p.Fault(stream.Pos, "the bolt has its own stream %q; choose another name", stream.Name)
		}
		output := d.output(stream.Name)
		if output < 0 {
			continue
		}
		fields := d.plan.Outputs[output].Fields
		extra := slices.IndexFunc(stream.Attributes, func(name string) bool { return !slices.Contains(fields, name) })
		declared := output < len(d.plan.Declared)
		if extra >= 0 && (declared || d.isRead(stream.Name)) {
			return nil, p.Fault(stream.Pos, `the topology's stream %q has no field %q, only %s. Its fields are set when the topology starts, by "outputs" or else by the policies`,
				stream.Name, stream.Attributes[extra], strings.Join(fields, ", "))
		}
		outlets[i] = &outlet{output: output}
		for _, field := range fields {
			outlets[i].attributes = append(outlets[i].attributes, slices.Index(stream.Attributes, field))
		}
	}
	return outlets, nil
}

// streamsFile lists the streams that bolts read in the last run. With it the topology still starts if their policies are broken or gone.
const streamsFile = "streams.json"

// remembered returns nil if the bolt has not run with policies that can change.
func (d *definition) remembered() (streams []component.Stream) {
	start := d.plan.Start
	if editable, _ := d.library.Editable(); editable && !start.Fresh && start.Folder != "" {
		data, _ := os.ReadFile(filepath.Join(start.Folder, streamsFile)) // Without it, faults are problems as in a first run.
		_ = json.Unmarshal(data, &streams)
	}
	return streams
}

func (d *definition) remember(task component.Task) error {
	if editable, _ := d.library.Editable(); !editable {
		return nil
	}
	folder, err := task.Folder()
	if err != nil {
		return err
	}
	streams := slices.DeleteFunc(slices.Clone(d.plan.Outputs), func(s component.Stream) bool { return !d.isRead(s.Name) })
	data, _ := json.Marshal(streams) // It is only text.
	return renameio.WriteFile(filepath.Join(folder, streamsFile), data, 0o600, renameio.WithTempDir(folder))
}
