package classic

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/multilang/internal/wire"
)

// Handshake returns the first message for a task's process.
func (d *Definition) Handshake(s wire.Serializer, index int, pidDir string) []byte {
	return s.AppendHandshake(nil, d.conf(), d.context(index), pidDir)
}

// conf returns Storm's flat map of settings. Those that the host acts on have the values and types that it uses.
func (d *Definition) conf() map[string]any {
	s := &d.plan.Settings
	conf := map[string]any{"storm.id": d.plan.Topology, "topology.workers": 1}
	for _, member := range slices.Concat(d.plan.Config.Entries(), d.with.Entries()) {
		conf[member.Key.Text] = json.RawMessage(member.Value.AppendJSON(nil))
	}
	conf["topology.name"] = d.plan.Topology
	conf["topology.debug"] = s.Debug
	conf["topology.enable.message.timeouts"] = s.MessageTimeouts
	conf["topology.subprocess.timeout.secs"] = s.ProcessTimeout.Seconds()
	conf["topology.tick.tuple.freq.secs"] = nullIfZero(s.Tick.Seconds())
	conf[component.MessageTimeoutKey] = s.MessageTimeout.Seconds()
	conf[component.MaxPendingKey] = nullIfZero(float64(s.MaxPending))
	if conf["topology.acker.executors"] = s.Ackers; !d.plan.Acking {
		conf["topology.acker.executors"] = 0
	}
	return conf
}

func nullIfZero(n float64) any {
	if n == 0 {
		return nil
	}
	return n
}

// A table is a map of maps. It is never null, which pystorm could not take.
type table map[string]map[string]any

func (t table) set(outer, inner string, value any) {
	if t[outer] == nil {
		t[outer] = map[string]any{}
	}
	t[outer][inner] = value
}

// context describes a task's place in the topology.
func (d *Definition) context(index int) map[string]any {
	components := map[string]string{}
	for name, ids := range d.plan.TaskIDs {
		for _, id := range ids {
			components[strconv.Itoa(id)] = name
		}
	}
	streams, outputFields := []string{}, map[string][]string{}
	for _, stream := range d.plan.Outputs {
		streams, outputFields[stream.Name] = append(streams, stream.Name), stream.Fields
	}
	targets, sources, sourceFields := table{}, table{}, table{}
	for _, reader := range d.plan.Readers {
		targets.set(reader.Stream, reader.Bolt, describeGrouping(reader.Grouping))
	}
	for _, input := range d.plan.Inputs {
		sources.set(input.From, input.Name, describeGrouping(input.Grouping))
		for _, stream := range input.Streams {
			if !slices.ContainsFunc(stream.Fields, killsPystorm) {
				sourceFields.set(input.From, stream.Name, stream.Fields)
			}
		}
	}
	context := map[string]any{
		"taskid": d.plan.TaskIDs[d.plan.Name][index], "componentid": d.plan.Name, "task->component": components,
		"streams": streams, "stream->outputfields": outputFields, "stream->target->grouping": targets,
		"source->stream->grouping": sources, "source->stream->fields": sourceFields,
	}
	if d.plan.OutputsUnknown { // Told that it has none, an SDK would emit nothing.
		delete(context, "stream->outputfields")
	}
	return context
}

func describeGrouping(g component.Grouping) map[string]any {
	switch g.Name {
	case "fields", "global":
		return map[string]any{"type": "FIELDS", "fields": append([]string{}, g.Fields...)}
	case "shuffle", "all", "none", "direct", "local-or-shuffle":
		return map[string]any{"type": strings.ToUpper(strings.ReplaceAll(g.Name, "-", "_"))}
	}
	return map[string]any{"type": "CUSTOM_SERIALIZED"}
}

var (
	identifier     = regexp.MustCompile(`^\pL[\pL\p{Nd}_]*$`)
	pythonKeywords = strings.Fields(`False None True and as assert async await break class continue def del elif else except
		finally for from global if import in is lambda nonlocal not or pass raise return try while with yield`)
)

// killsPystorm reports whether a field cannot be one of a namedtuple. Told no fields, pystorm uses a plain tuple.
func killsPystorm(field string) bool {
	return !identifier.MatchString(field) || slices.Contains(pythonKeywords, field)
}
