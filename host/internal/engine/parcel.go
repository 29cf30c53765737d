package engine

import (
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
)

// A parcel is msgpack values. Each tuple is the line of its origin and then its fields. Where the source of the
// origins changes there is a list of its spout, file, place and task and whether it is replayed, or null.

func appendSource(dst []byte, source *tuple.Source) []byte {
	if source == nil {
		return tuple.AppendNull(dst)
	}
	dst = tuple.AppendListHeader(dst, 5)
	for _, text := range []string{source.Spout, source.File, source.Place} {
		dst = tuple.AppendBytes(dst, []byte(text)) // A file's name need not be UTF-8.
	}
	return tuple.AppendBool(tuple.AppendInt(dst, int64(source.Task)), source.Replayed)
}

// An unpacker reads one parcel.
type unpacker struct {
	tuple.Reader
	source *tuple.Source
}

// next appends a tuple to out.
func (u *unpacker) next(out *tuple.Builder, stream *component.Stream) error {
	if kind := u.Peek(); kind == tuple.Null {
		u.Next()
		u.source = nil
	} else if kind == tuple.List {
		u.Open(tuple.List)
		u.source = &tuple.Source{Spout: string(u.Next().Content()), File: string(u.Next().Content()), Place: string(u.Next().Content())}
		task, _ := u.Next().Int()
		u.source.Task, u.source.Replayed = int(task), u.Next().Bool()
	}
	line, _ := u.Next().Int()
	if _ = out.Read(&u.Reader, len(stream.Fields)); u.Err() != nil { // What a tuple may hold was checked where it was made.
		return u.Err()
	}
	out.End(tuple.Origin{Source: u.source, Line: line})
	return nil
}
