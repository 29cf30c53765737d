package encode

import (
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"

	"github.com/topohost/topohost/host/tuple"
)

const (
	rowGroupBytes   = 32 << 20 // A group is held in memory until it is whole.
	dictionaryBytes = 1 << 20  // A column with more distinct text than this is written plainly.
	batchRows       = 256
	batchBytes      = 1 << 20
)

// WriteParquet writes a whole file: the rows of earlier, unless that is nil, and then rows.
// seen has an entry for each column, and gains what rows hold, so that a series of files keeps its types.
func (f *Format) WriteParquet(to io.Writer, earlier *ParquetFile, rows Rows, seen []Seen) error {
	if err := rows(func(row []tuple.Value) error {
		for i, v := range row {
			seen[i] |= seenIn(v)
		}
		return nil
	}); err != nil {
		return err
	}
	if earlier != nil {
		earlier.addSeen(seen)
	}
	w := newParquetWriter(to, f, seen)
	if earlier != nil {
		if err := earlier.copyTo(w); err != nil {
			return err
		}
	}
	if err := rows(w.add); err != nil {
		return err
	}
	if err := w.writeBatch(); err != nil {
		return err
	}
	return w.file.Close()
}

type parquetWriter struct {
	*Format
	file  *parquet.GenericWriter[any]
	types []Type

	values     []parquet.Value // The batch, row by row.
	content    []byte          // What its values point into.
	rows       []parquet.Row
	groupBytes int
}

func newParquetWriter(to io.Writer, f *Format, seen []Seen) *parquetWriter {
	w := &parquetWriter{Format: f, types: slices.Clone(f.Types)}
	root := orderedGroup{parquet.Group{}, f.Columns}
	for i, name := range f.Columns {
		if w.types[i] == Inferred {
			w.types[i] = seen[i].Type()
		}
		node := nodes[w.types[i]]
		if w.types[i] == Text {
			node = parquet.Encoded(node, &parquet.RLEDictionary)
		}
		root.Group[name] = parquet.Optional(node)
	}
	// The first version of pages, plain values and Snappy are what every reader knows.
	w.file = parquet.NewGenericWriter[any](to, parquet.NewSchema("schema", root), parquet.Compression(&parquet.Snappy), parquet.DataPageVersion(1),
		parquet.DefaultEncoding(&parquet.Plain), parquet.DictionaryMaxBytes(dictionaryBytes))
	return w
}

// An orderedGroup keeps its columns in the order given, where a parquet.Group sorts them.
type orderedGroup struct {
	parquet.Group
	order []string
}

func (g orderedGroup) Fields() []parquet.Field {
	byName := map[string]parquet.Field{}
	for _, field := range g.Group.Fields() {
		byName[field.Name()] = field
	}
	fields := make([]parquet.Field, len(g.order))
	for i, name := range g.order {
		fields[i] = byName[name]
	}
	return fields
}

func (w *parquetWriter) add(row []tuple.Value) error {
	for i, v := range row {
		value, err := w.types[i].convert(v)
		if err != nil {
			return w.inField(i, err)
		}
		w.put(i, value)
	}
	return w.endRow()
}

// put adds a copy of v to the batch.
func (w *parquetWriter) put(column int, v parquet.Value) {
	defined := 1
	if v.IsNull() {
		defined = 0
	} else if v.Kind() == parquet.ByteArray {
		start := len(w.content)
		w.content = append(w.content, v.ByteArray()...)
		v = parquet.ByteArrayValue(w.content[start:])
	}
	w.values = append(w.values, v.Level(0, defined, column))
}

func (w *parquetWriter) endRow() error {
	if len(w.values) < batchRows*len(w.types) && len(w.content) < batchBytes {
		return nil
	}
	return w.writeBatch()
}

func (w *parquetWriter) writeBatch() error {
	for row := range slices.Chunk(w.values, len(w.types)) {
		w.rows = append(w.rows, row)
	}
	_, err := w.file.WriteRows(w.rows)
	const valueBytes = 8
	w.groupBytes += len(w.content) + valueBytes*len(w.values)
	w.values, w.content, w.rows = w.values[:0], w.content[:0], w.rows[:0]
	if err != nil || w.groupBytes < rowGroupBytes {
		return err
	}
	w.groupBytes = 0
	return w.file.Flush()
}
