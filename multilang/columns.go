package multilang

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/topohost/topohost/host/tuple"
)

// encode returns the message for a batch: a list for each field that the function takes.
func (b *binding) encode(c codec, in *tuple.Batch) (_ *frame, err error) {
	f := newFrame()
	isJSON, data, command, columns := c == jsonCodec, f.data, "batch", b.Columns
	if b.isTimers {
		command = "timers"
	}
	if b.timerColumns != nil {
		columns = slices.Concat(columns, b.timerColumns)
	}
	if isJSON {
		data = append(data, `{"command":"`+command+`","input":`+strconv.Itoa(in.Input)+`,"count":`+strconv.Itoa(in.Len())+`,"columns":[`...)
	} else {
		data = tuple.AppendText(tuple.AppendText(tuple.AppendMapHeader(data, 4), "command"), command)
		data = tuple.AppendInt(tuple.AppendText(data, "input"), int64(in.Input))
		data = tuple.AppendInt(tuple.AppendText(data, "count"), int64(in.Len()))
		data = tuple.AppendListHeader(tuple.AppendText(data, "columns"), len(columns))
	}
	for i := range columns {
		if isJSON && i > 0 {
			data = append(data, ',')
		}
		if data, err = columns[i].appendColumn(data, c, in); err != nil {
			f.release()
			return nil, fmt.Errorf("field %q: %w", columns[i].fieldName, err)
		}
	}
	if f.data = data; isJSON {
		f.data = append(data, "]}"...)
	}
	if b.orderBy != nil {
		_ = f.add(c, "order", func(dst []byte) ([]byte, error) { return b.appendOrder(dst, c, in), nil })
	}
	return f, nil
}

// wayOut follows the error for a value that could not be converted to kind.
func (a *argument) wayOut(kind valueType, v tuple.Value) string {
	if a.Container == "numpy" {
		return "; an array with no dtype takes numbers, so for text write NDArray[np.str_] or list[str]"
	}
	return kind.wayOut(v)
}

// addKeys adds "keys" to the message for j.
func (f *frame) addKeys(c codec, cache *slotTable, j *job) error {
	return f.add(c, "keys", func(dst []byte) ([]byte, error) { return cache.appendKeys(dst, c, j) })
}

// add gives a batch's message one more key.
func (f *frame) add(c codec, key string, appendValue func([]byte) ([]byte, error)) (err error) {
	if c == jsonCodec {
		f.data, err = appendValue(append(f.data[:len(f.data)-1], `,"`+key+`":`...))
		f.data = append(f.data, '}')
		return err
	}
	f.data[frameHeader]++ // The map's length.
	f.data, err = appendValue(tuple.AppendText(f.data, key))
	return err
}

func (a *argument) appendColumn(data []byte, c codec, in *tuple.Batch) (_ []byte, err error) {
	isJSON := c == jsonCodec
	if isJSON {
		data = append(data, '[')
	} else {
		data = tuple.AppendListHeader(data, in.Len())
	}
	var buffer [64]byte
	for row := range in.Len() {
		v := in.Value(row, a.field)
		if kind, optional := a.Type, a.optional; kind != "" || optional {
			if a.takesItems && v.Kind() != tuple.List {
				kind, optional = a.itemType, a.itemOptional
			}
			if v, err = kind.convert(buffer[:0], v, optional); err != nil {
				return nil, fmt.Errorf("%w%s", err, a.wayOut(kind, in.Value(row, a.field)))
			}
		}
		if isJSON && row > 0 {
			data = append(data, ',')
		}
		if data, err = c.appendValue(data, v); err != nil {
			return nil, fmt.Errorf("%w; install msgpack for this component", err)
		}
	}
	if isJSON {
		data = append(data, ']')
	}
	return data, nil
}
