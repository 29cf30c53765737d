package multilang

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/topohost/topohost/host/timestamp"
	"github.com/topohost/topohost/host/tuple"
)

// A valueType is what a parameter's annotation asks for. The host converts, so
// that every SDK reads numbers and times alike, and options are checked before a run.
// That of a list is its items' in brackets, with "?" if they are optional: "[int]", "[time?]".
type valueType string

const (
	intType   valueType = "int"
	floatType valueType = "float"
	boolType  valueType = "bool"
	timeType  valueType = "time"
	pathType  valueType = "path"
)

// convert returns v as the type, in buffer if it has to change. Apart from times,
// only text is converted. If the parameter is optional, empty text is null.
func (t valueType) convert(buffer []byte, v tuple.Value, optional bool) ([]byte, error) {
	var content []byte
	if v.Kind() == tuple.Text {
		if content = v.Content(); t != "" {
			content = bytes.TrimSpace(content)
		}
		if optional && len(content) == 0 {
			return tuple.AppendNull(buffer), nil
		}
	} else if v.Kind() == tuple.List && strings.HasPrefix(string(t), "[") {
		return t.convertItems(buffer, v)
	} else if t != timeType || v.Kind() == tuple.Null {
		return v, nil
	}
	switch t {
	case intType:
		return tuple.AppendParsed(buffer, v, tuple.Int)
	case floatType:
		return tuple.AppendParsed(buffer, v, tuple.Float)
	case boolType:
		return tuple.AppendParsed(buffer, v, tuple.Bool)
	case timeType:
		moment, err := timestamp.Parser{}.Parse(v)
		var text [40]byte
		return tuple.AppendText(buffer, moment.AppendFormat(text[:0], "2006-01-02T15:04:05.000000-07:00")), err
	default:
		return v, nil
	}
}

func (t valueType) convertItems(buffer []byte, list tuple.Value) ([]byte, error) {
	itemType, optional := strings.CutSuffix(strings.Trim(string(t), "[]"), "?")
	items, n := list.Items()
	converted, scratch := tuple.AppendListHeader(buffer, n), make([]byte, 0, 64)
	for i := range n {
		item, err := valueType(itemType).convert(scratch, items.Next(), optional)
		if err != nil {
			return nil, fmt.Errorf("item %d: %w", i+1, err)
		}
		converted = append(converted, item...)
	}
	return converted, nil
}
