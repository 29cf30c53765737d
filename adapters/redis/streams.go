package redis

import (
	"slices"
	"strings"

	"github.com/topohost/topohost/adapters/internal/include"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/timestamp"
)

// Each stream has a connection of its own.
const maxStreams = 1000

const (
	earliest = "earliest"
	latest   = "latest"
)

// The fields that "include" can add.
const (
	streamField = "stream"
	idField     = "id"
	timeField   = "timestamp"
)

var extras = include.Choices{streamField, idField, timeField}

// A streams is the definition of the spout.
type streams struct {
	server
	keys, fields, include []*option.Value
	keysGiven, start      *option.Value
	format                string

	name       string
	startAfter entryID // Unless start is latest.
	backlog    backlog
}

func (*streams) Manual() component.Manual {
	return component.Manual{
		Summary: "Reads the entries of Redis Streams.", Page: "redis.md#reading-streams",
		Example: `{"with": {"url": "redis://localhost", "key": "orders", "fields": ["user", "amount"]}}`,
	}
}

func (d *streams) Declare(spec *option.Spec) {
	d.declareServer(spec)
	spec.Names(&d.keys, "key", "The key of the stream, or a list of them.").Required().Note(&d.keysGiven)
	spec.Name(&d.start, "start", `Where to begin in a stream that has no stored position: "earliest", "latest", an ID or a time.`).
		Default(earliest).Offer(earliest, latest).More(`An ID is such as "1700000000000-0", and a time "2024-01-09T08:00:00Z". The entry with that ID is read.`)
	spec.Names(&d.fields, "fields", "The fields of an entry to emit.").Otherwise(`all, as a map in the field "entry"`).
		More("One that an entry lacks is null. An entry with none of them is a dead letter.")
	declareFormat(spec, &d.format)
	extras.Declare(spec, &d.include, `Fields to add at the end: "stream", "id", and "timestamp", which is the ID's epoch milliseconds.`)
}

func (d *streams) Plan(plan *component.Plan) {
	d.planServer(plan)
	d.name, plan.Spreads = plan.Name, true
	if len(d.keys) == 0 || len(d.keys) > maxStreams {
		plan.Problem(d.keysGiven, "", `"key" must name from 1 to %d streams`, maxStreams)
	} else if plan.Parallelism > len(d.keys) {
		plan.Warn(d.keysGiven, "", "each stream is read by one task, so some of its %d tasks have nothing to do", plan.Parallelism)
	}
	d.planStart(plan)
	fields := option.Texts(d.fields)
	if len(fields) == 0 {
		fields, plan.FieldsHint = []string{"entry"}, `To emit the fields of entries, list them in its "fields".`
	}
	for _, name := range extras.Check(plan, d.include) {
		if slices.Contains(fields, name.Text) && plan.Declared == nil {
			plan.Problem(name, `Give the two other names with "outputs".`, `%s is in both "fields" and "include"`, name)
		}
	}
	plan.Emit(append(fields, option.Texts(d.include)...)...)
	plan.StateLayout = component.StateLayout{Kind: component.MsgpackLayout, Key: []string{streamField}}
}

func (d *streams) planStart(plan *component.Plan) {
	if d.start.Text == earliest || d.start.Text == latest {
		return
	}
	// A month such as 2024-01 would pass for an ID.
	id, isID := parseID(d.start.Text)
	if !isID || len(d.start.Text) == len("2024-01") && strings.Index(d.start.Text, "-") == len("2024") {
		moment, err := timestamp.Parser{}.Parse(tuple.AppendText(nil, d.start.Text))
		if err != nil {
			plan.Problem(d.start, "", `"start" must be "earliest", "latest", an ID such as "1700000000000-0" or a time such as "2024-01-09T08:00:00Z", not %s`, d.start)
		}
		id = entryID{uint64(max(0, moment.UnixMilli())), 0}
	}
	d.startAfter = id.previous()
}
