package sql

import (
	"fmt"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/timestamp"
)

// appendResult appends what a driver has read from the column.
func (c *column) appendResult(dst []byte, result any) ([]byte, error) {
	switch r := result.(type) {
	case nil:
		return tuple.AppendNull(dst), nil
	case int64:
		if c.kind == boolKind && (r == 0 || r == 1) {
			return tuple.AppendBool(dst, r == 1), nil
		}
		return tuple.AppendInt(dst, r), nil
	case uint64:
		return c.appendSpelled(dst, strconv.AppendUint(nil, r, 10))
	case float32: // As a float64, 0.1 would gain digits.
		return c.appendSpelled(dst, strconv.AppendFloat(nil, float64(r), 'g', -1, 32))
	case float64:
		return tuple.AppendFloat(dst, r), nil
	case string:
		return c.appendSpelled(dst, []byte(r))
	case []byte:
		if c.kind == bytesKind || c.kind == anyKind {
			return tuple.AppendBytes(dst, r), nil
		}
		return c.appendSpelled(dst, r)
	}
	return dst, fmt.Errorf("column %q gave a %T", c.name, result)
}

// appendSpelled leaves text as it is if it is not of the column's kind, as with the time "infinity", or anything in SQLite.
func (c *column) appendSpelled(dst, spelled []byte) ([]byte, error) {
	if !utf8.Valid(spelled) {
		return tuple.AppendBytes(dst, spelled), nil
	}
	start, dst := len(dst), tuple.AppendText(dst, spelled)
	var parsed tuple.Value
	switch text := tuple.Value(dst[start:]); c.kind {
	case intKind:
		parsed, _ = tuple.AppendParsed(nil, text, tuple.Int)
	case floatKind:
		parsed, _ = tuple.AppendParsed(nil, text, tuple.Float)
	case boolKind:
		parsed, _ = tuple.AppendParsed(nil, text, tuple.Bool)
	case timeKind:
		if t, err := (timestamp.Parser{}).Parse(text); err == nil {
			parsed = tuple.AppendText(nil, t.UTC().Format(time.RFC3339Nano))
		}
	case jsonKind, arrayKind:
		if parsed, _ = tuple.AppendFromJSON(nil, spelled); parsed != nil {
			if err := parsed.Check(); err != nil {
				return dst, fmt.Errorf("column %q: %w", c.name, err)
			}
		}
	}
	if parsed == nil {
		return dst, nil
	}
	return append(dst[:start], parsed...), nil
}
