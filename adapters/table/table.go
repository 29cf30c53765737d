// Package table has the built-ins that write and read tables with HBase's data model.
//
// Both kinds of store are exactly-once. A local table is part of the checkpoint. Rows
// for HBase are stored in the checkpoint and written afterwards, until they have all arrived.
package table

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/topohost/topohost/adapters/internal/hbase"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/unstable/capability"
	"github.com/topohost/topohost/host/unstable/cell"
	"github.com/topohost/topohost/host/unstable/timestamp"
)

// Register adds the built-ins "table" and "lookup" to a catalog.
func Register(catalog component.Catalog) {
	catalog.Builtins["table"] = func() component.Definition { return new(definition) }
	catalog.Builtins["lookup"] = func() component.Definition { return new(lookupDefinition) }
}

// durabilities are in the order of hbase.Durability.
var durabilities = []string{"default", "skip", "async", "sync", "fsync"}

type definition struct {
	target
	row                                rowKey
	columnsGiven, countersGiven, types *option.Value
	time, timeFormat, zone             *option.Value
	durability                         *option.Value
	create                             bool
	batchRows                          int
	columnsUnsound                     bool

	columns, counters []column
	parser            timestamp.Parser
	// Positions of fields, by input. A counter that adds a constant has -1.
	columnsAt, countersAt, timeAt [][]int
	constants                     [][]byte // By counter.
}

func (*definition) Manual() component.Manual {
	return component.Manual{
		Summary: "Writes rows and counters to a local table or to HBase.", Page: "tables.md#table",
		Example: `{"inputs": ["orders"], "with": {"table": "shops", "row": "{shop}", "columns": {"LAST": ["id", "at"]}, "counters": {"N": {"orders": 1}}}}`,
	}
}

func (d *definition) Declare(spec *option.Spec) {
	d.declareTarget(spec)
	d.row.declare(spec)
	spec.Object(&d.columnsGiven, "columns", `The fields to store in each family, such as {"INFO": ["name", "age"]}.`).Tolerate(&d.columnsUnsound).
		Shaped(familiesShape(option.AName())).More(`{"INFO": {"qualifier": "field"}} gives a column another name than its field.`)
	spec.Object(&d.countersGiven, "counters", `The fields or numbers to add to counters, such as {"N": {"hits": 1}}.`).Tolerate(&d.columnsUnsound).
		Shaped(familiesShape(option.Either(option.AName(), option.Shape{Kind: option.Number, Whole: true}))).
		More(`It is written like "columns". A number in place of a field is added for each tuple. See [counters](tables.md#counters).`)
	spec.Object(&d.types, "types", `The types of fields that are not stored as text, such as {"age": "int"}.`).Tolerate(nil).
		Shaped(typesShape).Otherwise("all text").More(`They apply to "columns". See [types](tables.md#types).`)
	spec.Name(&d.time, "time", "The field with the time of the cells.").Tolerate(nil).
		Otherwise("the time of writing").More(`It is read [like any time](builtins.md#times), with "time_format" and "zone".`)
	spec.Name(&d.timeFormat, "time_format", "How that time is written, if not as ISO 8601 or epoch time.").Tolerate(nil)
	spec.Name(&d.zone, "zone", "The zone of times that name none.").Tolerate(nil).Otherwise("UTC")
	spec.Name(&d.durability, "durability", "How HBase logs a write: by default, sync.").OneOf(durabilities...).Tolerate(nil).
		More(`"default" is the table's own. "skip" and "async" lose rows if HBase crashes.`)
	spec.Bool(&d.create, "create", "Whether to make the table in HBase if it is missing.").Tolerate(nil).
		More("Its namespace is made too. It gets the server's defaults, and the families of every bolt that writes it. A local table is always made.")
	spec.Int(&d.batchRows, 1, 1_000_000, "batch", "The most rows that are on their way to HBase at once.").Default("100000").Tolerate(nil).
		More("They go in requests of up to 2 MiB or 4,000 rows, four at a time.")
}

func (d *definition) Plan(plan *component.Plan) {
	d.planTarget(plan)
	d.row.plan(plan)
	plan.Keyed, plan.Key = d.row.text != nil, d.row.Fields
	d.planColumns(plan)
	d.planCounters(plan)
	d.planTime(plan)
	if d.store != nil && d.name != nil {
		writers.Store(d, nil)
	}
	switch logging := d.logging(); {
	case d.isGateway() && logging != hbase.TableDefault:
		plan.Problem(d.durability, "Leave it out, and set DURABILITY on the table.", "the REST gateway cannot set the durability of a write")
	case d.store != nil && (logging == hbase.SkipLog || logging == hbase.AsyncLog):
		plan.Caveat = fmt.Sprintf("loses rows if HBase crashes, because its durability is %q", d.durability.Text)
	}
	if plan.Spreads = true; plan.Clustered {
		d.planCluster(plan)
	}
}

// planCluster reports what the versions of cells do not make up for.
func (d *definition) planCluster(plan *component.Plan) {
	if d.time != nil && len(d.columns) > 0 {
		const woken = `can have a cell set back, by a frozen host that wakes, to an earlier value with the same "time"`
		plan.Caveat = strings.TrimPrefix(plan.Caveat+", and "+woken, ", and ")
	}
	if between := d.row.Literals; len(d.counters) > 0 && len(between) > 2 && slices.Contains(between[1:len(between)-1], "") {
		plan.Warn(d.row.text, `Put a character between them that no value has, as in "{a}:{b}".`,
			"two fields of the row touch, so different values can spell one row, and two hosts would then lose each other's counts")
	}
}

func (d *definition) planColumns(plan *component.Plan) {
	if namesNoColumn(d.columnsGiven) && namesNoColumn(d.countersGiven) && !d.columnsUnsound {
		plan.Problem(cmp.Or(d.columnsGiven, d.countersGiven, plan.At), `Write "columns": {"FAMILY": ["field", …]}.`, "there are no columns")
	}
	d.columns, d.counters = parseColumns(plan, d.columnsGiven, false), parseColumns(plan, d.countersGiven, true)
	all := slices.Concat(d.columns, d.counters)
	for i, c := range all {
		if c.Whole {
			plan.Problem(c.field, columnsHint, `only a lookup can take a whole family with "*"`)
			d.columns, d.counters = nil, nil
		} else if slices.Index(namesOf(all), c.name()) < i {
			plan.Problem(c.field, "", "the column %s is written twice", c.name())
		}
	}
	if !d.columnsUnsound {
		applyTypes(plan, d.types, d.columns)
	}
	d.columnsAt = plan.Positions("it stores", fieldsOf(d.columns)...)
}

func (d *definition) planCounters(plan *component.Plan) {
	d.countersAt, d.constants = make([][]int, len(plan.Inputs)), make([][]byte, len(d.counters))
	for i, c := range d.counters {
		if d.name != nil {
			plan.Claims = append(plan.Claims, fmt.Sprintf("the counter %s of table %q", c.name(), d.table()))
		}
		if c.field.Kind == option.Number {
			n, err := strconv.ParseInt(c.field.Text, 10, 64)
			if err != nil {
				plan.Problem(c.field, "", "a counter adds whole numbers, not %s", c.field)
			}
			d.constants[i] = binary.BigEndian.AppendUint64(nil, uint64(n))
		}
		for input := range plan.Inputs {
			at := -1
			if d.constants[i] == nil {
				at = plan.Inputs[input].Positions(plan.Reporter, "it adds", []*option.Value{c.field})[0]
			}
			d.countersAt[input] = append(d.countersAt[input], at)
		}
		d.counters[i].kind, plan.Accumulates = cell.Long, true
	}
}

func (d *definition) planTime(plan *component.Plan) {
	if d.time == nil {
		if given := cmp.Or(d.timeFormat, d.zone); given != nil {
			plan.Problem(given, `Name the field with "time".`, `this has no effect without "time"`)
		}
		return
	}
	d.timeAt = plan.Positions("its time is", d.time)
	d.parser = timestamp.Configured(plan.Reporter, d.timeFormat, d.zone)
}

func (d *definition) OpenBolt(ctx context.Context, task component.Task) (component.Bolt, error) {
	b := &bolt{definition: d, task: task, cells: make([][]byte, len(d.columns)), amounts: make([][]byte, len(d.counters))}
	if d.store != nil {
		b.sink = newPoster(d, task)
		return b, d.probe(ctx, d.need())
	}
	var sink localSink
	var err error
	if sink.cells, err = task.Table(d.table(), namesOf(d.columns)); err == nil {
		sink.counters, err = task.Table(d.table(), namesOf(d.counters))
	}
	if _, full := sink.cells.(capability.FullTable); err == nil && !full && (d.time != nil || len(d.counters) > 0) {
		err = errors.New("counters and timestamps need the host's own process")
	}
	b.sink = sink
	return b, err
}

func (d *definition) need() need {
	return need{written: familiesOf(slices.Concat(d.columns, d.counters)), read: familiesOf(d.counters), create: d.familiesToCreate()}
}

func (d *definition) logging() hbase.Durability {
	if d.durability != nil {
		return hbase.Durability(slices.Index(durabilities, d.durability.Text))
	} else if d.isGateway() {
		return hbase.TableDefault
	}
	return hbase.SyncLog
}
