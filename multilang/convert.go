package multilang

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/numeral"
	"github.com/topohost/topohost/host/unstable/timestamp"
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
		return appendNumber(buffer, v, tuple.Int)
	case floatType:
		return appendNumber(buffer, v, tuple.Float)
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

func appendNumber(buffer []byte, text tuple.Value, kind tuple.Kind) ([]byte, error) {
	number, refusal := tuple.AppendParsed(buffer, text, kind)
	if refusal == nil {
		return number, nil
	}
	sign, unsigned := numeral.CutSign(string(bytes.TrimSpace(text.Content())))
	plain, err := numeral.Plain(unsigned, 0)
	if err != nil {
		return nil, refusal
	}
	// pandas writes whole numbers so when their column has a blank. 8.000 could be thousands.
	if whole, fraction, _ := strings.Cut(plain, "."); kind == tuple.Int && (fraction == "0" || fraction == "00") {
		plain = whole
	}
	if number, err = tuple.AppendParsed(buffer, tuple.AppendText(nil, sign+plain), kind); err != nil {
		return nil, refusal
	}
	return number, nil
}

// wayOut follows the error for a field that could not be converted.
func (t valueType) wayOut(v tuple.Value) string {
	switch {
	case v.Kind() != tuple.Text:
	case len(bytes.TrimSpace(v.Content())) == 0:
		return "; to take blanks, let the parameter's type allow null"
	case t == timeType:
		return `; a parameter has no "time_format", so take this one as text and read it in the function`
	case (t == intType || t == floatType) && bytes.Contains(v.Content(), []byte(",")):
		return `; take it as text, or have a CSV spout read it with "types" and "decimal", and run --fresh`
	}
	return ""
}

// item returns the type of a list's items.
func (t valueType) item() (_ valueType, optional bool) {
	name, optional := strings.CutSuffix(strings.Trim(string(t), "[]"), "?")
	return valueType(name), optional
}

func (t valueType) convertItems(buffer []byte, list tuple.Value) ([]byte, error) {
	itemType, optional := t.item()
	items, n := list.Items()
	converted, scratch := tuple.AppendListHeader(buffer, n), make([]byte, 0, 64)
	for i := range n {
		item, err := itemType.convert(scratch, items.Next(), optional)
		if err != nil {
			return nil, fmt.Errorf("item %d: %w", i+1, err)
		}
		converted = append(converted, item...)
	}
	return converted, nil
}
