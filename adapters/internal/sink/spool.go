package sink

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"time"

	"github.com/cockroachdb/pebble/v2"

	"github.com/topohost/topohost/adapters/internal/encode"
	"github.com/topohost/topohost/host/tuple"
)

// AppendRow appends a row to a delivery for Parquet.
func AppendRow(dst []byte, row []tuple.Value) []byte {
	dst = tuple.AppendListHeader(dst, len(row))
	for _, v := range row {
		dst = append(dst, v...)
	}
	return dst
}

// spool stores a delivery in chunks of whole rows, which are small enough to fill rotated files evenly.
func (s *Sink) spool(number uint64, data []byte) error {
	next := s.ledger.progress
	if next.Spooled > 0 && next.SpoolForm != s.form() {
		return unwritten(next.SpoolForm)
	}
	next.Delivered, next.Spooled, next.SpoolForm = number, next.Spooled+int64(len(data)), s.form()
	chunkBytes := int(min(256<<10, s.Rotation.most()/16))
	prefix := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(s.ledger.key(spaceSpool), number), uint64(s.period()))
	return s.ledger.commit(next, func(batch *pebble.Batch) error {
		r := tuple.NewReader(data)
		for start := 0; r.Len() > 0; {
			r.Next()
			if end := len(data) - r.Len(); end-start >= chunkBytes || r.Len() == 0 {
				if err := batch.Set(binary.BigEndian.AppendUint64(prefix, uint64(start)), data[start:end], nil); err != nil {
					return err
				}
				start = end
			}
		}
		return nil
	})
}

// spoolEnd returns a key between the rows that have been delivered and any that will be.
func (s *Sink) spoolEnd() []byte {
	return binary.BigEndian.AppendUint64(s.ledger.key(spaceSpool), s.ledger.Delivered+1)
}

// unspool deletes the rows before the key end. Each deleted range slows all later reads, so the many named series go key by key.
func (l *ledger) unspool(batch *pebble.Batch, end []byte) error {
	if l.series == "" {
		return batch.DeleteRange(l.SpoolStart, end, nil)
	}
	return l.between(l.SpoolStart, end, func(key, _ []byte) error { return batch.Delete(key, nil) })
}

func periodOf(spoolKey []byte) int64 {
	return int64(binary.BigEndian.Uint64(spoolKey[len(spoolKey)-16:]))
}

// spooledRows gives the rows before the key end.
func (s *Sink) spooledRows(ctx context.Context, end []byte) encode.Rows {
	row := make([]tuple.Value, len(s.Format.Columns))
	return func(visit func([]tuple.Value) error) error {
		return s.ledger.between(s.ledger.SpoolStart, end, func(_, chunk []byte) error {
			for r := tuple.NewReader(chunk); r.Len() > 0; {
				for i := range r.Open(tuple.List) {
					row[i] = r.Next()
				}
				if err := visit(row); err != nil {
					return err
				}
			}
			return context.Cause(ctx)
		})
	}
}

// publishParts writes each rotated Parquet file that is full or whose time is over, and at the end the rest.
func (s *Sink) publishParts(ctx context.Context, ending bool) (again time.Time, err error) {
	for s.ledger.Spooled > 0 {
		var period int64
		if err := s.ledger.between(s.ledger.SpoolStart, s.spoolEnd(), func(key, _ []byte) error { period = periodOf(key); return errEnough }); err != nil {
			return again, err
		}
		if !ending && s.ledger.Spooled < s.Rotation.most() {
			if s.Rotation.Every == 0 {
				return again, nil
			} else if over := time.Unix(period, 0).Add(s.Rotation.Every); s.Now().Before(over) {
				return over, nil
			}
		}
		if err := s.writePart(ctx, period); err != nil {
			return again, err
		}
	}
	return again, nil
}

// writePart makes one file from the start of the spool.
func (s *Sink) writePart(ctx context.Context, period int64) (err error) {
	r := rename{SpoolEnd: s.spoolEnd(), SeenByColumn: map[string]encode.Seen{}}
	if err := s.ledger.between(s.ledger.SpoolStart, s.spoolEnd(), func(key, chunk []byte) error {
		if r.SpoolBytes > 0 && (periodOf(key) > period || r.SpoolBytes+int64(len(chunk)) > s.Rotation.most()) {
			r.SpoolEnd = bytes.Clone(key)
			return errEnough
		}
		r.SpoolBytes += int64(len(chunk))
		return nil
	}); err != nil {
		return err
	}
	seen := make([]encode.Seen, len(s.Format.Columns))
	for i, column := range s.Format.Columns {
		seen[i] = s.ledger.Seen[column]
	}
	rows := s.spooledRows(ctx, r.SpoolEnd)
	if r.Print, err = s.draft(func(to io.Writer) error { return s.Format.WriteParquet(to, nil, rows, seen) }); err != nil {
		return err
	}
	for i, column := range s.Format.Columns {
		r.SeenByColumn[column] = seen[i]
		if before, had := s.ledger.Seen[column]; had && s.Format.Types[i] == encode.Inferred && before.Type() != seen[i].Type() {
			s.Log.Warn(fmt.Sprintf(`the column %q is %s from now on, but %s in the files up to %s; give it a type in "types" for the files to be read as one table`,
				column, seen[i].Type(), before.Type(), s.ledger.Newest.Name))
		}
	}
	tail, err := s.tailPrint(s.draftPath())
	if err != nil {
		return err
	}
	if period == 0 { // The rows are from before there was a time to rotate by.
		period = s.period()
	}
	next, err := s.nextPart(max(period, min(s.ledger.Newest.Period, s.period())))
	if err != nil {
		return err
	}
	next.fingerprint, r.Part = tail, &next
	return s.install(s.beside(next.Name), r)
}
