package hbase

import (
	"encoding/binary"
	"errors"
)

// The kinds of KeyValue that are sent.
const (
	putCell       = 4
	deleteVersion = 8
)

// cellOverhead is what appendCell adds to the bytes of a cell's row, column and value.
const cellOverhead = 4 + 4 + 4 + 2 + 1 + 8 + 1

// appendCell appends a cell in HBase's KeyValue layout, after its length.
func appendCell(dst, key []byte, c Cell, timestamp int64, kind byte) []byte {
	order := binary.BigEndian
	keySize := 2 + len(key) + 1 + len(c.Column.Family) + len(c.Column.Qualifier) + 8 + 1
	dst = order.AppendUint32(dst, uint32(4+4+keySize+len(c.Value)))
	dst = order.AppendUint32(order.AppendUint32(dst, uint32(keySize)), uint32(len(c.Value)))
	dst = append(order.AppendUint16(dst, uint16(len(key))), key...)
	dst = append(append(append(dst, byte(len(c.Column.Family))), c.Column.Family...), c.Column.Qualifier...)
	return append(append(order.AppendUint64(dst, uint64(timestamp)), kind), c.Value...)
}

var errBadCells = errors.New("the server sent cells that are malformed")

// A cellReader takes rows from the cells of a reply.
type cellReader struct {
	rest    []byte
	columns map[string]*Column // By their bytes, so that each is made once.
}

func (r *cellReader) row(cells int) (row Row, err error) {
	const sizes, trailer = 4 + 4 + 4, 8 + 1
	order := binary.BigEndian
	for range cells {
		if len(r.rest) < sizes+2 {
			return row, errBadCells
		}
		end, keyEnd := 4+int(order.Uint32(r.rest)), sizes+int(order.Uint32(r.rest[4:]))
		valueEnd, rowEnd := keyEnd+int(order.Uint32(r.rest[8:])), sizes+2+int(order.Uint16(r.rest[sizes:]))
		if end > len(r.rest) || valueEnd > end || rowEnd+1+trailer > keyEnd || rowEnd+1+int(r.rest[rowEnd])+trailer > keyEnd {
			return row, errBadCells
		}
		row.Key = r.rest[sizes+2 : rowEnd]
		timestamp := int64(order.Uint64(r.rest[keyEnd-trailer:]))
		row.Cells = append(row.Cells, Cell{r.column(r.rest[rowEnd : keyEnd-trailer]), r.rest[keyEnd:valueEnd:valueEnd], timestamp})
		r.rest = r.rest[end:]
	}
	return row, nil
}

func (r *cellReader) column(name []byte) *Column {
	column := r.columns[string(name)]
	if column == nil {
		if r.columns == nil {
			r.columns = map[string]*Column{}
		}
		familyEnd := 1 + int(name[0])
		column = &Column{Family: string(name[1:familyEnd]), Qualifier: string(name[familyEnd:])}
		r.columns[string(name)] = column
	}
	return column
}
