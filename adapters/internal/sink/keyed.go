package sink

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"github.com/topohost/topohost/adapters/internal/encode"
	"github.com/topohost/topohost/host/tuple"
)

// AppendSortKey appends bytes that sort as the given fields of a tuple do: null, false, true,
// numbers, text by code point, and then the rest. They are equal just when the tuple.Key is.
func AppendSortKey(dst []byte, in *tuple.Batch, row int, fields []int) []byte {
	for i, field := range fields {
		switch v := in.Value(row, field); v.Kind() {
		case tuple.Null, tuple.Bool:
			dst = append(dst, byte(v.Kind()), v[0])
		case tuple.Int:
			n, fits := v.Int()
			rough := float64(n)
			if !fits {
				rough = float64(uint64(n))
			}
			// Whole numbers that round to one float have one sign, so their bits are in order.
			dst = binary.BigEndian.AppendUint64(append(appendSortedFloat(dst, rough), 0), uint64(n))
		case tuple.Float:
			dst = append(appendSortedFloat(dst, v.Float()), 1)
		case tuple.Text, tuple.Bytes:
			dst = appendEnded(append(dst, byte(v.Kind())), v.Content())
		default:
			dst = appendEnded(append(dst, byte(v.Kind())), in.Key(nil, row, fields[i:i+1]).Values())
		}
	}
	return dst
}

func appendSortedFloat(dst []byte, f float64) []byte {
	bits := math.Float64bits(f) | 1<<63
	if math.IsNaN(f) {
		bits = math.MaxUint64
	} else if f < 0 {
		bits = ^bits
	}
	return binary.BigEndian.AppendUint64(append(dst, byte(tuple.Int)), bits)
}

// appendEnded makes content sort before all that it is the start of.
func appendEnded(dst, content []byte) []byte {
	for i := slices.Index(content, 0); i >= 0; i = slices.Index(content, 0) {
		dst, content = append(append(dst, content[:i]...), 0, 1), content[i+1:]
	}
	return append(append(dst, content...), 0, 0)
}

// AppendKeyed appends a row, with its sort key, to a delivery.
func AppendKeyed(dst, key []byte, row []tuple.Value) []byte {
	return AppendRow(tuple.AppendBytes(dst, key), row)
}

// storeKeyed keeps the last row of each key.
func (s *Sink) storeKeyed(number uint64, data []byte) error {
	next := s.ledger.progress
	layout := slices.IndexFunc(next.Layouts, func(columns []string) bool { return slices.Equal(columns, s.Format.Columns) })
	if next.Delivered = number; layout < 0 {
		layout, next.Layouts = len(next.Layouts), append(slices.Clip(next.Layouts), s.Format.Columns)
	}
	type entry struct{ key, row []byte }
	var entries []entry
	indexes := map[string]int{}
	for r := tuple.NewReader(data); r.Len() > 0; {
		key, row := r.Next().Content(), r.Next()
		if i, known := indexes[string(key)]; known {
			entries[i].row = row
		} else {
			indexes[string(key)], entries = len(entries), append(entries, entry{key, row})
		}
	}
	return s.ledger.commit(next, func(batch *pebble.Batch) error {
		key, value := s.ledger.key(spaceKeyed), binary.AppendUvarint(nil, uint64(layout))
		keyStart, valueStart := len(key), len(value)
		for _, e := range entries {
			key, value = append(key[:keyStart], e.key...), append(value[:valueStart], e.row...)
			if err := batch.Set(key, value, nil); err != nil {
				return err
			}
		}
		return nil
	})
}

// keyedRows gives the current rows in order. One from before a column was added has null there.
func (s *Sink) keyedRows(ctx context.Context) encode.Rows {
	places := make([][]int, len(s.ledger.Layouts))
	for i, columns := range s.ledger.Layouts {
		for _, column := range columns {
			places[i] = append(places[i], slices.Index(s.Format.Columns, column))
		}
	}
	row := make([]tuple.Value, len(s.Format.Columns))
	return func(visit func([]tuple.Value) error) error {
		return s.ledger.each(spaceKeyed, func(_, value []byte) error {
			for i := range row {
				row[i] = tuple.NullValue
			}
			layout, n := binary.Uvarint(value)
			values, _ := tuple.Value(value[n:]).Items()
			for _, place := range places[layout] {
				if v := values.Next(); place >= 0 {
					row[place] = v
				}
			}
			if err := context.Cause(ctx); err != nil {
				return err
			}
			return visit(row)
		})
	}
}

// source describes all that the keyed file's content follows from.
func (s *Sink) source() string { return fmt.Sprintf("%d %#v", s.ledger.Delivered, s.Format) }

// wroteHere reports whether the ledger's fingerprint is of the file that the path names.
func (s *Sink) wroteHere() bool { return s.ledger.Path == s.Prefix+s.Path }

// rewriteKeyed replaces the file, unless it would be the same. One that someone else has changed is set aside.
func (s *Sink) rewriteKeyed(ctx context.Context) error {
	rows := s.keyedRows(ctx)
	drafted, err := s.draft(func(to io.Writer) error {
		if s.Format.Kind == encode.Parquet {
			return s.Format.WriteParquet(to, nil, rows, make([]encode.Seen, len(s.Format.Columns)))
		}
		return s.Format.WriteText(to, rows)
	})
	if err != nil {
		return err
	}
	there, err := s.wholePrint(s.Path)
	if err != nil {
		return err
	}
	r, written := rename{Print: drafted, Shown: s.source()}, s.ledger.Written
	switch {
	case there == drafted || there.Size >= 0 && s.wroteHere() && written == drafted:
		if err := s.remove(s.draftPath()); err != nil {
			return err
		}
		return s.renamed(&r)
	case there.Size < 0 && s.wroteHere():
		s.Log.Info(s.Prefix + s.Path + " is not there, so it is written again with all its rows")
	case there.Size > 0 && there != written:
		if err := s.setAside(); err != nil {
			return err
		}
	}
	return s.install(s.Path, r)
}

func (s *Sink) setAside() error {
	for n := 1; ; n++ {
		aside := fmt.Sprintf("%s.kept-%d", s.Path, n)
		if size, err := sizeOf(s.Disk, aside); err != nil {
			return err
		} else if size < 0 {
			// The warning comes first, so that no crash can leave it unsaid.
			s.Log.Warn(fmt.Sprintf("%s holds something that this bolt did not write, so it is kept as %s and written anew",
				s.Prefix+s.Path, s.Prefix+aside))
			return s.Disk.Replace(s.Path, aside)
		}
	}
}
