package encode

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"

	"github.com/topohost/topohost/host/tuple"
)

// A ParquetFile is one that exists, and whose rows can be carried into a new one.
type ParquetFile struct {
	file  *parquet.File
	types []Type
}

// OpenParquet returns a Mismatch unless the file has f's columns.
func (f *Format) OpenParquet(from io.ReaderAt, size int64) (*ParquetFile, error) {
	file, err := parquet.OpenFile(from, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true), parquet.ReadBufferSize(256<<10))
	if err != nil {
		return nil, Mismatch("is not a whole Parquet file: " + err.Error())
	}
	var names []string
	for _, field := range file.Schema().Fields() {
		names = append(names, field.Name())
	}
	if !slices.Equal(names, f.Columns) {
		return nil, f.otherColumns(names)
	}
	return &ParquetFile{file: file}, nil
}

// CheckTypes returns a Mismatch unless p's rows can be written in f. It must come before WriteParquet.
func (p *ParquetFile) CheckTypes(f *Format) error {
	p.types = nil
	for i, field := range p.file.Schema().Fields() {
		switch t := typeOf(field); {
		case t == Inferred:
			return Mismatch(fmt.Sprintf("has the column %q of the type %s, which is not one that is written", field.Name(), field.Type()))
		case t == Time && f.Types[i] != Time:
			return Mismatch(fmt.Sprintf(`has timestamps in the column %q, which "types" does not ask for`, field.Name()))
		default:
			p.types = append(p.types, t)
		}
	}
	return nil
}

// typeOf returns Inferred for a column of none of our types.
func typeOf(node parquet.Node) Type {
	if !node.Leaf() || node.Repeated() {
		return Inferred
	}
	for t, ours := range nodes {
		if node.Type().String() == ours.Type().String() {
			return t
		}
	}
	if node.Type().String() == parquet.Int64Type.String() {
		return Int
	}
	return Inferred
}

// addSeen goes by the file's statistics, so that its rows are read only once.
func (p *ParquetFile) addSeen(seen []Seen) {
	for _, group := range p.file.RowGroups() {
		for i, chunk := range group.ColumnChunks() {
			if chunk := chunk.(*parquet.FileColumnChunk); chunk.NullCount() < chunk.NumValues() {
				seen[i] |= seenInChunk(p.types[i], chunk)
			}
		}
	}
}

func seenInChunk(t Type, chunk *parquet.FileColumnChunk) Seen {
	if t != Int {
		return map[Type]Seen{Text: seenText, Bytes: seenBytes, Float: seenFloat, Bool: seenBool, unsigned: seenWhole &^ seenNegative}[t]
	}
	least, most, known := chunk.Bounds()
	if !known {
		return seenWhole &^ seenHuge
	}
	return seenInWhole(least.Int64(), true) | seenInWhole(most.Int64(), true)
}

func (p *ParquetFile) copyTo(w *parquetWriter) error {
	batch := make([]parquet.Row, batchRows)
	for _, group := range p.file.RowGroups() {
		if err := p.copyGroup(w, group.Rows(), batch); err != nil {
			return err
		}
	}
	return nil
}

func (p *ParquetFile) copyGroup(w *parquetWriter, rows parquet.Rows, batch []parquet.Row) error {
	defer rows.Close()
	var stored tuple.Value
	for {
		n, end := rows.ReadRows(batch)
		if end != nil && !errors.Is(end, io.EOF) {
			return Mismatch("is damaged: " + end.Error())
		}
		for _, row := range batch[:n] {
			for i, v := range row {
				if p.types[i] != w.types[i] && !v.IsNull() {
					var err error
					stored = p.types[i].appendStored(stored[:0], v)
					if v, err = w.types[i].convert(stored); err != nil {
						return Mismatch(`has a row that does not fit "types": ` + w.inField(i, err).Error())
					}
				}
				w.put(i, v)
			}
			if err := w.endRow(); err != nil {
				return err
			}
		}
		if end != nil {
			return nil
		}
	}
}
