package table

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/topohost/topohost/adapters/internal/hbase"
	"github.com/topohost/topohost/adapters/internal/posted"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/unstable/capability"
)

// A rowsMark says where rows are to go, since the topology may be edited before they are delivered.
type rowsMark struct {
	Store      string           `msgpack:"store"`
	Table      string           `msgpack:"table"`
	Durability hbase.Durability `msgpack:"durability"`
	// Counters are the values that the rows add to. An increment that is sent again
	// counts twice, so Deliver puts these plus the amounts instead, which can be repeated.
	Counters []byte `msgpack:"counters"`
	// Ahead has the times of those Counters that are dated in the future, by their index. A put at the
	// server's time would be hidden behind them, so Deliver also puts the sum just after, as an increment would.
	Ahead map[int]int64 `msgpack:"ahead,omitempty"`
	// Version takes the place of the server's time in a cluster, so that a put which comes late is hidden behind newer ones.
	Version int64 `msgpack:"version,omitempty"`
}

func (d *definition) Mark(ctx context.Context, data []byte) (_ []byte, err error) {
	turn, _ := capability.TurnOf(ctx)
	mark := rowsMark{Store: d.url.Text, Table: d.table(), Durability: d.logging(), Version: turn.Version}
	if len(d.counters) > 0 {
		_, additions := parseRows(data)
		if mark.Counters, mark.Ahead, err = d.readCounters(ctx, additions, mark.Version); err != nil {
			return nil, err
		}
	}
	return msgpack.Marshal(mark)
}

// readCounters returns the present value of each cell of rows, and the times of those in the future, which a version other than 0 starts.
func (d *definition) readCounters(ctx context.Context, rows []hbase.Row, version int64) (values []byte, ahead map[int]int64, err error) {
	columns, ahead := columnsIn(rows), map[int]int64{}
	for some := range slices.Chunk(rows, d.batchRows) {
		keys := make([][]byte, len(some))
		for i, row := range some {
			keys[i] = row.Key
		}
		found, err := d.store.Get(ctx, d.table(), keys, columns)
		if err != nil {
			return nil, nil, component.Unavailable{Cause: d.explain(err)}
		}
		future := cmp.Or(version, time.Now().UnixMilli()+1)
		for i, row := range some {
			for _, counter := range row.Cells {
				present := make([]byte, counterBytes)
				if at := indexOf(found[i], counter.Column); at >= 0 {
					if present = found[i][at].Value; found[i][at].Timestamp >= future {
						ahead[len(values)/counterBytes] = found[i][at].Timestamp
					}
				}
				if len(present) != counterBytes {
					return nil, nil, d.explain(fmt.Errorf("%s:%s of row %q holds %.40q, which is not a counter of 8 bytes",
						counter.Column.Family, counter.Column.Qualifier, row.Key, present))
				}
				values = append(values, present...)
			}
		}
	}
	return values, ahead, nil
}

func columnsIn(rows []hbase.Row) (columns []hbase.Column) {
	for _, row := range rows {
		for _, c := range row.Cells {
			if !slices.Contains(columns, *c.Column) {
				columns = append(columns, *c.Column)
			}
		}
	}
	return columns
}

const counterBytes = 8

func sum(a, b []byte) []byte {
	return binary.BigEndian.AppendUint64(nil, binary.BigEndian.Uint64(a)+binary.BigEndian.Uint64(b))
}

// Deliver writes each row once, with its latest cells, so the order of requests does not matter.
func (d *definition) Deliver(ctx context.Context, encodedMark, data []byte) error {
	var mark rowsMark
	if err := msgpack.Unmarshal(encodedMark, &mark); err != nil || mark.Table == "" {
		return posted.ErrForeignMark
	}
	rows, counters := parseRows(data)
	index := 0
	for _, row := range counters {
		for i := range row.Cells {
			row.Cells[i].Value = sum(row.Cells[i].Value, mark.Counters[index*counterBytes:])
			if timestamp, is := mark.Ahead[index]; is {
				rows = append(rows, hbase.Row{Key: row.Key, Cells: row.Cells[i : i+1], Timestamp: timestamp + 1})
			}
			index++
		}
	}
	rows = append(rows, counters...)
	for i := range rows {
		if rows[i].Timestamp == hbase.Now {
			rows[i].Timestamp = cmp.Or(mark.Version, hbase.Now)
		}
	}
	if mark.Store != d.url.Text || mark.Table != d.table() {
		return d.deliverAfterEdit(ctx, mark, rows, counters)
	} else if err := d.probe(ctx, d.need()); err != nil {
		return err
	}
	return d.put(ctx, &d.target, rows, d.logging())
}

// deliverAfterEdit writes rows, which include counters, to the table that they were meant for.
func (d *definition) deliverAfterEdit(ctx context.Context, mark rowsMark, rows, counters []hbase.Row) (err error) {
	earlier := &target{url: &option.Value{Text: mark.Store}, name: &option.Value{Text: mark.Table}}
	if earlier.store, err = openStore(mark.Store); err != nil {
		return earlier.explain(err)
	}
	defer earlier.Close()
	var families []string
	for _, c := range columnsIn(rows) {
		families = append(families, c.Family)
	}
	slices.Sort(families)
	if err = earlier.awaitTable(ctx, need{written: slices.Compact(families)}); err == nil {
		return d.put(ctx, earlier, rows, mark.Durability)
	}
	gone := fmt.Errorf("an earlier run left rows for %w. Bring that table back, or start over with --fresh", earlier.explain(err))
	if d.store == nil || mark.Table != d.table() {
		return gone
	}
	// The cluster may have a new address. Its counters are then as they were marked, or as they are to be.
	if err := d.probe(ctx, d.need()); err != nil {
		return err
	}
	present, _, err := d.readCounters(ctx, counters, mark.Version)
	if err != nil {
		return err
	}
	for before, i := mark.Counters, 0; i < len(counters); i++ {
		for _, after := range counters[i].Cells {
			if !bytes.HasPrefix(present, before[:counterBytes]) && !bytes.HasPrefix(present, after.Value) {
				return gone
			}
			present, before = present[counterBytes:], before[counterBytes:]
		}
	}
	return d.put(ctx, &d.target, rows, d.logging())
}

func (d *definition) put(ctx context.Context, to *target, rows []hbase.Row, durability hbase.Durability) error {
	for some := range slices.Chunk(rows, d.batchRows) {
		if err := to.store.Put(ctx, to.table(), some, durability); err != nil {
			return component.Unavailable{Cause: to.explain(err)}
		}
	}
	return nil
}

// Reset leaves HBase alone: others may use the table.
func (*definition) Reset(context.Context) error { return nil }
