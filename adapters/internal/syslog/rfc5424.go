package syslog

import (
	"bytes"
	"errors"
	"fmt"
	"time"

	"github.com/topohost/topohost/host/tuple"
)

var errData = errors.New(`the structured data of the RFC 5424 message is neither "-" nor like [id name="value"]`)

// startsWithTime tells the version 1 from a message such as "1 file copied".
func startsWithTime(header []byte) bool {
	return bytes.HasPrefix(header, []byte("- ")) || len(header) > 4 && isDigit(header[0]) && header[4] == '-'
}

func (m *message) read5424(rest []byte, zone *time.Location) (err error) {
	var stamp []byte
	for _, part := range [...]*[]byte{&stamp, &m.host, &m.app, &m.pid, &m.msgid} {
		if *part, rest = cutWord(rest); len(rest) == 0 {
			return errors.New("the RFC 5424 message ends within its header")
		} else if string(*part) == "-" || len(*part) == 0 {
			*part = nil
		}
	}
	if t, ok := parseISO(stamp, zone); ok {
		m.time = t
	} else if stamp != nil {
		return fmt.Errorf("the time of the RFC 5424 message, %.40q, is not as in RFC 3339", stamp)
	}
	if rest[0] == '-' {
		rest = rest[1:]
	} else if m.data, rest, err = cutData(rest); err != nil {
		return err
	}
	if len(rest) > 0 && rest[0] != ' ' {
		return errData
	}
	m.text = bytes.TrimPrefix(rest[min(1, len(rest)):], []byte("\uFEFF"))
	return nil
}

// An ordered is a map that keeps its keys in the order of their coming.
type ordered[V any] struct {
	keys   []string
	values map[string]*V
}

func (o *ordered[V]) at(key []byte) *V {
	if o.values == nil {
		o.values = map[string]*V{}
	}
	if o.values[string(key)] == nil {
		o.keys, o.values[string(key)] = append(o.keys, string(key)), new(V)
	}
	return o.values[string(key)]
}

// cutData returns a map from each element's ID to its parameters. One that is repeated has a list of its values.
func cutData(text []byte) (data tuple.Value, rest []byte, err error) {
	var elements ordered[ordered[[][]byte]]
	for len(text) > 0 && text[0] == '[' {
		end := bytes.IndexAny(text, " ]")
		if end < 2 {
			return nil, nil, errData
		}
		parameters := elements.at(text[1:end])
		for text = text[end:]; text[0] != ']'; {
			name, value, found := bytes.Cut(text, []byte(`="`))
			if value, text = cutQuoted(value); !found || len(text) == 0 || len(name) < 2 || name[0] != ' ' || bytes.ContainsAny(name[1:], ` ]"`) {
				return nil, nil, errData
			}
			values := parameters.at(name[1:])
			*values = append(*values, value)
		}
		text = text[1:]
	}
	if elements.keys == nil {
		return nil, nil, errData
	}
	data = tuple.AppendMapHeader(nil, len(elements.keys))
	for _, id := range elements.keys {
		parameters := elements.values[id]
		data = tuple.AppendMapHeader(tuple.AppendText(data, id), len(parameters.keys))
		for _, name := range parameters.keys {
			values := *parameters.values[name]
			if data = tuple.AppendText(data, name); len(values) > 1 {
				data = tuple.AppendListHeader(data, len(values))
			}
			for _, value := range values {
				data = tuple.AppendText(data, value)
			}
		}
	}
	return data, text, nil
}

// cutQuoted returns what comes before the closing quote, without its escapes, and what comes after.
func cutQuoted(text []byte) (value, rest []byte) {
	for i := 0; i < len(text); i++ {
		if text[i] == '"' {
			return value, text[i+1:]
		} else if text[i] == '\\' && i+1 < len(text) && bytes.IndexByte([]byte(`"\]`), text[i+1]) >= 0 {
			i++
		}
		value = append(value, text[i])
	}
	return nil, nil
}
