package table

import (
	"context"
	"fmt"

	"github.com/topohost/topohost/adapters/internal/hbase"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/capability"
	"github.com/topohost/topohost/host/unstable/cell"
)

// maxCellBytes is the default of HBase's limit, which counts a cell's row and column too.
const maxCellBytes = 10<<20 - 64

// A sink takes rows. It copies them, and skips cells that are nil.
type sink interface {
	write(key []byte, cells, amounts [][]byte, timestamp int64)
	flush()
}

type localSink struct{ cells, counters component.Table }

func (s localSink) write(key []byte, cells, amounts [][]byte, timestamp int64) {
	if timestamp == hbase.Now {
		s.cells.Put(key, cells)
	} else {
		s.cells.(capability.FullTable).PutAt(key, cells, timestamp)
	}
	if len(amounts) > 0 {
		s.counters.(capability.FullTable).Add(key, amounts)
	}
}

func (localSink) flush() {}

// A bolt turns tuples into rows.
type bolt struct {
	*definition
	task component.Task
	sink sink

	key, encoded   []byte
	cells, amounts [][]byte
}

func (b *bolt) Process(_ context.Context, in tuple.Batch) error {
	component.Steps(b.task, &in, func(row int) error { return b.put(&in, row) })
	b.sink.flush()
	return nil
}

// Close hides the definition's, whose connections are still needed by deliveries and by the tasks of a rebalance.
func (*bolt) Close() error { return nil }

func (b *bolt) put(in *tuple.Batch, row int) (err error) {
	if b.key, err = b.row.fill(b.key, in, row); err != nil {
		return err
	}
	b.encoded = b.encoded[:0]
	for i, field := range b.columnsAt[in.Input] {
		if b.cells[i], err = b.encode(&b.columns[i], in.Value(row, field)); err != nil {
			return err
		}
	}
	for i, field := range b.countersAt[in.Input] {
		if b.amounts[i] = b.constants[i]; field >= 0 {
			if b.amounts[i], err = b.encode(&b.counters[i], in.Value(row, field)); err != nil {
				return err
			}
		}
	}
	timestamp := int64(hbase.Now)
	if b.time != nil {
		moment, err := b.parser.Parse(in.Value(row, b.timeAt[in.Input][0]))
		if err != nil {
			return fmt.Errorf("field %s: %w", b.time, err)
		} else if timestamp = moment.UnixMilli(); timestamp < 0 {
			return fmt.Errorf("field %s: a cell's time cannot be before 1970", b.time)
		}
	}
	b.sink.write(b.key, b.cells, b.amounts, timestamp)
	return nil
}

// encode returns nil for null, and for empty text that would have to be a number.
func (b *bolt) encode(c *column, v tuple.Value) (content []byte, err error) {
	switch kind := v.Kind(); {
	case c.kind <= cell.Bytes && (kind == tuple.Text || kind == tuple.Bytes):
		content = v.Content()
	case kind == tuple.Null || kind == tuple.Text && len(v.Content()) == 0:
		return nil, nil
	default:
		start := len(b.encoded)
		if b.encoded, err = c.kind.Append(b.encoded, v); err != nil {
			return nil, fmt.Errorf("column %s: %w", c.name(), err)
		}
		content = b.encoded[start:]
	}
	if len(content)+len(b.key)+len(c.Family)+len(c.Qualifier) > maxCellBytes {
		return nil, fmt.Errorf("column %s: the cell has %d bytes, over the limit of 10 MiB", c.name(), len(content))
	}
	return content, nil
}
