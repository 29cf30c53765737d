package table

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/topohost/topohost/adapters/internal/hbase"
	"github.com/topohost/topohost/host/component"
)

// Mark reads the counters that data adds to. An increment that is sent again counts twice,
// so Deliver puts these values plus the amounts instead, which can be repeated.
func (d *definition) Mark(ctx context.Context, data []byte) (mark []byte, err error) {
	if len(d.counters) == 0 {
		return nil, nil
	}
	_, additions := parseRows(data)
	columns := make([]hbase.Column, len(d.counters))
	for i, c := range d.counters {
		columns[i] = c.Column
	}
	for some := range slices.Chunk(additions, d.batchRows) {
		keys := make([][]byte, len(some))
		for i, row := range some {
			keys[i] = row.Key
		}
		found, err := d.store.Get(ctx, d.table(), keys, columns)
		if err != nil {
			return nil, component.Unavailable{Cause: d.explain(err)}
		}
		for i, row := range some {
			for _, counter := range row.Cells {
				present := make([]byte, counterBytes)
				if at := indexOf(found[i], counter.Column); at >= 0 {
					present = found[i][at].Value
				}
				if len(present) != counterBytes {
					return nil, d.explain(fmt.Errorf("%s:%s of row %q holds %.40q, which is not a counter of 8 bytes",
						counter.Column.Family, counter.Column.Qualifier, row.Key, present))
				}
				mark = append(mark, present...)
			}
		}
	}
	return mark, nil
}

const counterBytes = 8

func sum(a, b []byte) []byte {
	return binary.BigEndian.AppendUint64(nil, binary.BigEndian.Uint64(a)+binary.BigEndian.Uint64(b))
}

// Deliver writes each row once, with its latest cells, so the order of requests does not matter.
func (d *definition) Deliver(ctx context.Context, mark, data []byte) error {
	if d.store == nil {
		return errors.New("an earlier run left rows for HBase, but the store is now local. Run it once more with HBase, or use --fresh")
	}
	if err := d.probe(ctx, d.need()); err != nil {
		return err
	}
	rows, additions := parseRows(data)
	for _, row := range additions {
		for i := range row.Cells {
			row.Cells[i].Value, mark = sum(row.Cells[i].Value, mark), mark[counterBytes:]
		}
	}
	for some := range slices.Chunk(append(rows, additions...), d.batchRows) {
		if err := d.store.Put(ctx, d.table(), some, d.logging()); err != nil {
			return component.Unavailable{Cause: d.explain(err)}
		}
	}
	return nil
}

// Reset leaves HBase alone: others may use the table.
func (*definition) Reset(context.Context) error { return nil }
