package collect

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/topohost/topohost/adapters/internal/encode"
	"github.com/topohost/topohost/adapters/internal/posted"
	"github.com/topohost/topohost/host/tuple"
)

// The formats of a request's body.
const (
	jsonlFormat  = "jsonl"
	listFormat   = "list"
	singleFormat = "single"
	linesFormat  = "lines"
)

var contentTypes = map[string]string{
	jsonlFormat: "application/x-ndjson", listFormat: "application/json", singleFormat: "application/json", linesFormat: "text/plain; charset=utf-8",
}

// A payload makes the bodies of requests.
type payload struct {
	format string
	value  string // Empty means all fields.

	fields  []string // Those of objects.
	objects *encode.Encoder
}

// append adds a tuple to a body, which comes back as it was if that fails. Each tuple ends a line.
func (p *payload) append(body []byte, t posted.Tuple) (longer []byte, err error) {
	if longer = body; p.format == listFormat && len(body) == 0 {
		longer = append(longer, '[')
	} else if p.format == listFormat {
		longer = append(longer, ',')
	}
	if p.value == "" && p.format != linesFormat {
		if p.objects == nil || !slices.Equal(p.fields, t.Fields) {
			p.fields, p.objects = t.Fields, encode.NewEncoder(encode.Format{Kind: encode.JSONL, Columns: t.Fields})
		}
		longer, err = p.objects.AppendRow(longer, t.Values)
	} else {
		longer, err = p.appendField(longer, t)
	}
	if err != nil {
		return body, err
	}
	return longer, nil
}

func (p *payload) appendField(body []byte, t posted.Tuple) (longer []byte, err error) {
	at := slices.Index(t.Fields, p.value)
	if p.value == "" && len(t.Fields) == 1 {
		at = 0
	} else if at < 0 {
		return nil, errors.New("it is from an earlier run, and lacks the field that the bolt now sends")
	}
	if p.format != linesFormat {
		longer, err = tuple.AppendJSON(body, t.Values[at], tuple.Strict)
	} else if longer, err = tuple.AppendPlain(body, t.Values[at]); err == nil && bytes.IndexByte(longer[len(body):], '\n') >= 0 {
		err = errors.New("it has a line break, so it would arrive as several lines")
	}
	if err != nil {
		return nil, fmt.Errorf("field %q: %w", t.Fields[at], err)
	}
	return append(longer, '\n'), nil
}

func (p *payload) finish(body []byte) []byte {
	if p.format == listFormat {
		return append(body, ']')
	}
	return body
}
