package multilang

import (
	"fmt"
	"strconv"

	"github.com/topohost/topohost/host/tuple"
)

// encode returns the message for a batch: a list for each field that the function takes.
func (b *binding) encode(c codec, in *tuple.Batch) (_ *frame, err error) {
	f := newFrame()
	isJSON, data := c == jsonCodec, f.data
	if isJSON {
		data = append(data, `{"command":"batch","input":`+strconv.Itoa(in.Input)+`,"count":`+strconv.Itoa(in.Len())+`,"columns":[`...)
	} else {
		data = tuple.AppendText(tuple.AppendText(tuple.AppendMapHeader(data, 4), "command"), "batch")
		data = tuple.AppendInt(tuple.AppendText(data, "input"), int64(in.Input))
		data = tuple.AppendInt(tuple.AppendText(data, "count"), int64(in.Len()))
		data = tuple.AppendListHeader(tuple.AppendText(data, "columns"), len(b.Columns))
	}
	for i := range b.Columns {
		if isJSON && i > 0 {
			data = append(data, ',')
		}
		if data, err = b.Columns[i].appendColumn(data, c, in); err != nil {
			f.release()
			return nil, fmt.Errorf("field %q: %w", b.Columns[i].fieldName, err)
		}
	}
	if f.data = data; isJSON {
		f.data = append(data, "]}"...)
	}
	return f, nil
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
		if a.Type != "" || a.optional {
			if v, err = a.Type.convert(buffer[:0], v, a.optional); err != nil {
				return nil, err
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
