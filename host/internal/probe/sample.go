package probe

import (
	"strings"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/engine"
	"github.com/topohost/topohost/host/internal/secret"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/api"
)

// A tuple is shown with at most tupleBytes of values, shared among its fields.
const (
	tupleBytes      = 64 << 10
	leastValueBytes = 64
)

func sample(by engine.Place, stream component.Stream, batch *tuple.Batch, row int) api.Sample {
	s := api.Sample{Time: time.Now().UTC(), Task: by.Index, Stream: stream.Name, Place: batch.Origin(row).String(), Tuple: []byte("{")}
	room := tupleBytes
	if one := batch.Slice(row, row+1); one.Size() > tupleBytes {
		room = max(tupleBytes/len(stream.Fields), leastValueBytes)
	}
	for i, field := range stream.Fields {
		if i > 0 {
			s.Tuple = append(s.Tuple, ',')
		}
		v := batch.Value(row, i)
		s.Tuple = appendShown(append(appendShown(s.Tuple, tuple.AppendText(nil, field), tupleBytes), ':'), v, room)
		s.Abridged = s.Abridged || len(v) > room
	}
	s.Tuple = append(s.Tuple, '}')
	return s
}

// withoutSecrets is apart from sample, which a task waits for.
func withoutSecrets(s api.Sample) api.Sample {
	s.Tuple, s.Place = secret.HideJSON(s.Tuple), secret.Hide(s.Place)
	return s
}

// appendShown appends v as JSON. Of a value larger than room only the start is shown, or of a list or map nothing.
func appendShown(dst []byte, v tuple.Value, room int) []byte {
	if len(v) > room {
		switch v.Kind() {
		case tuple.Text:
			v = tuple.AppendText(nil, strings.ToValidUTF8(string(start(v, room)), "")+"…")
		case tuple.Bytes:
			v = tuple.AppendBytes(nil, start(v, room))
		default:
			v = tuple.AppendText(nil, "…")
		}
	}
	dst, _ = tuple.AppendJSON(dst, v, tuple.Display) // It never fails.
	return dst
}

func start(v tuple.Value, bytes int) []byte { return v.Content()[:min(bytes, len(v.Content()))] }
