package wire

import (
	"encoding/json"
	"strconv"

	"github.com/topohost/topohost/host/tuple"
)

// A Serializer is how messages are encoded. Nothing is negotiated: both sides must be told.
type Serializer string

// The serializers, as a topology spells them.
const (
	JSON    Serializer = "json"
	Msgpack Serializer = "msgpack"
)

// Other returns the serializer that s is not.
func (s Serializer) Other() Serializer {
	if s == JSON {
		return Msgpack
	}
	return JSON
}

const terminator = "\nend\n"

// Append appends a message that is given as a value.
func (s Serializer) Append(dst []byte, message tuple.Value) []byte {
	if s == Msgpack {
		return append(dst, message...)
	}
	dst, _ = tuple.AppendJSON(dst, message, tuple.Wire) // All that it holds came from JSON.
	return append(dst, terminator...)
}

// AppendHandshake appends the first message. conf and context must be plain data.
func (s Serializer) AppendHandshake(dst []byte, conf, context any, pidDir string) []byte {
	message := map[string]any{"conf": conf, "context": context, "pidDir": pidDir}
	if s == Msgpack {
		// A subprocess that expects JSON then fails at once, instead of waiting for the rest.
		message["serializer"] = string(s) + terminator
	}
	text, _ := json.Marshal(message)
	value, _ := tuple.AppendFromJSON(nil, text)
	return s.Append(dst, value)
}

// AppendTaskIDs appends the reply to an emit.
func (s Serializer) AppendTaskIDs(dst []byte, ids []int) []byte {
	list := tuple.AppendListHeader(make([]byte, 0, 32), len(ids))
	for _, id := range ids {
		list = tuple.AppendInt(list, int64(id))
	}
	return s.Append(dst, list)
}

// AppendCommand appends a command for a spout. id is nil unless it is an ack or a fail.
func (s Serializer) AppendCommand(dst []byte, command string, id tuple.Value) []byte {
	message := tuple.AppendMapHeader(make([]byte, 0, 64), 2)
	message = tuple.AppendText(tuple.AppendText(tuple.AppendText(message, "command"), command), "id")
	if id == nil {
		return s.Append(dst, tuple.AppendText(message, ""))
	}
	return s.Append(dst, append(message, id...))
}

// An Envelope is the keys that tuples from one stream and task have in common, encoded.
type Envelope struct {
	serializer Serializer
	keys       []byte
}

// systemTask is the sender of ticks and heartbeats.
const systemTask = -1

// Envelope returns the one for tuples from a task. An empty component is sent as null.
func (s Serializer) Envelope(component, stream string, task int) Envelope {
	from := tuple.NullValue
	if component != "" {
		from = tuple.AppendText(nil, component)
	}
	keys := append(tuple.AppendText(nil, "comp"), from...)
	keys = tuple.AppendText(tuple.AppendText(keys, "stream"), stream)
	keys = tuple.AppendInt(tuple.AppendText(keys, "task"), int64(task))
	if s == Msgpack {
		return Envelope{s, tuple.AppendText(keys, "tuple")}
	}
	object, _ := tuple.AppendJSON(nil, append(tuple.AppendMapHeader(nil, 3), keys...), tuple.Display)
	return Envelope{s, append(object[1:len(object)-1], `,"tuple":[`...)}
}

// AppendTuple appends one tuple of in for a bolt, or nothing if the serializer cannot carry one of its values.
func (e Envelope) AppendTuple(dst []byte, id int64, in *tuple.Batch, row int) (_ []byte, err error) {
	if e.serializer == Msgpack {
		var digits [20]byte
		dst = tuple.AppendText(tuple.AppendMapHeader(dst, 5), "id")
		dst = tuple.AppendText(dst, strconv.AppendInt(digits[:0], id, 10))
		dst = tuple.AppendListHeader(append(dst, e.keys...), in.Width())
		for field := range in.Width() {
			dst = append(dst, in.Value(row, field)...)
		}
		return dst, nil
	}
	start := len(dst)
	dst = strconv.AppendInt(append(dst, `{"id":"`...), id, 10)
	dst = append(append(dst, `",`...), e.keys...)
	for field := range in.Width() {
		if field > 0 {
			dst = append(dst, ',')
		}
		// Most JSON readers die of a bare NaN.
		if dst, err = tuple.AppendJSON(dst, in.Value(row, field), tuple.Strict); err != nil {
			return dst[:start], err
		}
	}
	return append(dst, "]}"+terminator...), nil
}

// AppendHeartbeat appends a message that a bolt answers with a sync.
func (s Serializer) AppendHeartbeat(dst []byte, id int64) []byte {
	dst, _ = s.Envelope("", "__heartbeat", systemTask).AppendTuple(dst, id, new(tuple.Batch), 0)
	return dst
}

// AppendTick appends a tick, whose one value is its period.
func (s Serializer) AppendTick(dst []byte, id int64, seconds float64) []byte {
	b := tuple.NewBuilder(1)
	if whole := int64(seconds); float64(whole) == seconds {
		b.Int(whole)
	} else {
		b.Value(tuple.AppendFloat(nil, seconds))
	}
	b.End(tuple.Origin{})
	tick := b.Take()
	dst, _ = s.Envelope("__system", "__tick", systemTask).AppendTuple(dst, id, &tick, 0)
	return dst
}
