package tuple

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// A Dialect decides what becomes of the values that JSON has no form for.
type Dialect uint8

const (
	// Strict refuses bytes, NaN, infinities and map keys that are not text.
	Strict Dialect = iota
	// Wire writes NaN and Infinity bare, as Python's json module does, and refuses the others.
	Wire
	// Display never fails: NaN, infinities and map keys become text, and bytes {"base64": "…"}.
	Display
)

// ErrBytesInJSON is returned for binary data, which JSON cannot carry.
var ErrBytesInJSON = errors.New("JSON cannot carry bytes")

// AppendJSON appends v as JSON.
func AppendJSON(dst []byte, v Value, dialect Dialect) ([]byte, error) {
	switch v.Kind() {
	case Text:
		quoted, err := jsontext.AppendQuote(dst, v.Content())
		if err != nil && dialect != Display {
			return dst, errors.New("the text is not valid UTF-8")
		}
		return quoted, nil
	case Bool:
		return strconv.AppendBool(dst, v.Bool()), nil
	case Int:
		n, fits := v.Int()
		if fits {
			return strconv.AppendInt(dst, n, 10), nil
		}
		return strconv.AppendUint(dst, uint64(n), 10), nil
	case Float:
		return appendJSONFloat(dst, v.Float(), dialect)
	case Bytes:
		if dialect != Display {
			return dst, ErrBytesInJSON
		}
		return append(base64.StdEncoding.AppendEncode(append(dst, `{"base64":"`...), v.Content()), `"}`...), nil
	case List, Map:
		return appendJSONItems(dst, v, dialect)
	case Foreign:
		if literal := v.Content(); v[len(v)-len(literal)-1] == literalType && dialect == Wire {
			return append(dst, literal...), nil
		}
	}
	return append(dst, "null"...), nil
}

func appendJSONItems(dst []byte, v Value, dialect Dialect) (_ []byte, err error) {
	isMap, brackets := v.Kind() == Map, "[]"
	if isMap {
		brackets = "{}"
	}
	dst = append(dst, brackets[0])
	items, n := v.Items()
	for i := range n {
		if i > 0 {
			dst = append(dst, ',')
		}
		if isMap {
			if dst, err = appendJSONKey(dst, items.Next(), dialect); err != nil {
				return dst, err
			}
			dst = append(dst, ':')
		}
		if dst, err = AppendJSON(dst, items.Next(), dialect); err != nil {
			return dst, err
		}
	}
	return append(dst, brackets[1]), nil
}

func appendJSONKey(dst []byte, key Value, dialect Dialect) ([]byte, error) {
	if key.Kind() != Text && dialect != Display {
		return dst, fmt.Errorf("JSON cannot carry the map key %s, which is not text", key)
	}
	text, err := AppendJSON(dst, key, dialect)
	if err != nil || text[len(dst)] == '"' {
		return text, err
	}
	return jsontext.AppendQuote(text[:len(dst)], string(text[len(dst):]))
}

func appendJSONFloat(dst []byte, f float64, dialect Dialect) ([]byte, error) {
	var name string
	switch {
	case math.IsNaN(f):
		name = "NaN"
	case math.IsInf(f, 1):
		name = "Infinity"
	case math.IsInf(f, -1):
		name = "-Infinity"
	default:
		start := len(dst)
		// A whole float keeps its point, or it would be read back as another key.
		if dst = jsontext.AppendFloat(dst, f, 64); !bytes.ContainsAny(dst[start:], ".e") {
			dst = append(dst, ".0"...)
		}
		return dst, nil
	}
	switch dialect {
	case Wire:
		return append(dst, name...), nil
	case Display:
		return strconv.AppendQuote(dst, name), nil
	default:
		return dst, fmt.Errorf("JSON cannot carry %s", name)
	}
}

// AppendPlain appends v as plain text: text and bytes as they are, null as
// nothing, and anything else as JSON.
func AppendPlain(dst []byte, v Value) ([]byte, error) {
	switch v.Kind() {
	case Text, Bytes:
		return append(dst, v.Content()...), nil
	case Null:
		return dst, nil
	default:
		return AppendJSON(dst, v, Wire)
	}
}

// String shows v in a message, as JSON cut to a readable length.
func (v Value) String() string {
	const most = 300
	text, _ := AppendJSON(nil, v, Display)
	if len(text) <= most {
		return string(text)
	}
	return fmt.Sprintf("%s… (%d bytes)", bytes.ToValidUTF8(text[:most], nil), len(text))
}
