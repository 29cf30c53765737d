package redis

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/topohost/topohost/adapters/internal/message"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
)

// emit makes a tuple or a dead letter of an entry.
func (s *spout) emit(r *stream, e *entry) {
	origin := tuple.Origin{Source: &r.source, Line: int64(min(e.id.milliseconds, math.MaxInt64))}
	if err := s.decode(e); err != nil {
		whole := tuple.AppendMapHeader(nil, len(e.fields)/2)
		for i, text := range e.fields {
			if data := []byte(text.(string)); i%2 == 1 {
				whole = message.AppendAsIs(whole, data)
			} else {
				whole = tuple.AppendText(whole, strings.ToValidUTF8(text.(string), "\uFFFD"))
			}
		}
		s.task.Reject(component.Letter{
			Origin: origin, Cause: fmt.Sprintf("entry %s: %v", e.text, err),
			Fields: map[string]tuple.Value{streamField: tuple.AppendText(nil, r.follower.key), idField: tuple.AppendText(nil, e.text), "entry": whole},
		})
		return
	}
	for _, name := range s.include {
		switch name.Text {
		case streamField:
			s.values = tuple.AppendText(s.values, r.follower.key)
		case idField:
			s.values = tuple.AppendText(s.values, e.text)
		default:
			s.values = tuple.AppendUint(s.values, e.id.milliseconds)
		}
	}
	out := s.task.Output(0)
	for values := tuple.NewReader(s.values); values.Len() > 0; {
		out.Value(values.Next())
	}
	out.End(origin)
}

// decode puts an entry's part of its tuple in s.values.
func (s *spout) decode(e *entry) (err error) {
	if s.values = s.values[:0]; len(s.fields) == 0 {
		return s.decodeAll(e)
	}
	found := false
	for _, field := range s.fields {
		if stored, present := member(e.fields, field.Text).(string); !present {
			s.values = tuple.AppendNull(s.values)
		} else if s.values, err = appendValue(s.values, s.format, stored); err != nil {
			return fmt.Errorf("field %s: %w", field, err)
		} else {
			found = true
		}
	}
	if !found {
		return errors.New(`it has none of the "fields"`)
	}
	return nil
}

func (s *spout) decodeAll(e *entry) (err error) {
	s.values = tuple.AppendMapHeader(s.values, len(e.fields)/2)
	clear(s.names)
	for pair := range slices.Chunk(e.fields, 2) {
		name := pair[0].(string)
		if !utf8.ValidString(name) {
			return fmt.Errorf("the name %.40q is not UTF-8 text", name)
		} else if s.names[name] {
			return fmt.Errorf("it has the field %.40q twice", name)
		}
		s.names[name] = true
		if s.values, err = appendValue(tuple.AppendText(s.values, name), s.format, pair[1].(string)); err != nil {
			return fmt.Errorf("field %.40q: %w", name, err)
		}
	}
	return tuple.Value(s.values).Check()
}
