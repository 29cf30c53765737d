package script

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"unicode/utf8"

	"github.com/topohost/topohost/host/tuple"
)

// A cellType says what a piece of a program's text stands for.
type cellType uint8

const (
	textCell cellType = iota
	intCell
	floatCell
	boolCell
	jsonCell
	bytesCell
)

var typeNames = []string{"text", "int", "float", "bool", "json", "bytes"}

var errNotText = errors.New(`is not valid UTF-8; to take it as it is, make it "bytes" in "types"`)

// append appends the value that text spells. Its error completes "the field …".
func (t cellType) append(out *tuple.Builder, text []byte) error {
	if t == textCell {
		if !utf8.Valid(text) {
			return errNotText
		}
		out.Text(text)
		return nil
	}
	var small [16]byte
	v, err := t.parse(small[:0], text)
	if err != nil {
		return fmt.Errorf("is not of type %s: %w", typeNames[t], err)
	}
	out.Value(v)
	return nil
}

func (t cellType) parse(dst, text []byte) (tuple.Value, error) {
	word := bytes.TrimSpace(text) // As wc and uniq pad their numbers.
	switch t {
	case intCell:
		if n, err := strconv.ParseInt(string(word), 10, 64); err == nil {
			return tuple.AppendInt(dst, n), nil
		}
		n, err := strconv.ParseUint(string(word), 10, 64)
		return tuple.AppendUint(dst, n), errors.Unwrap(err)
	case floatCell:
		f, err := strconv.ParseFloat(string(word), 64)
		return tuple.AppendFloat(dst, f), errors.Unwrap(err)
	case boolCell:
		b, err := strconv.ParseBool(string(word))
		return tuple.AppendBool(dst, b), errors.Unwrap(err)
	case jsonCell:
		v, err := tuple.AppendFromJSON(nil, word)
		if err != nil {
			return nil, err
		}
		return v, tuple.Value(v).Check()
	default:
		return tuple.AppendBytes(dst, text), nil
	}
}
