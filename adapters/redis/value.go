package redis

import (
	"fmt"
	"unicode/utf8"

	"github.com/topohost/topohost/adapters/internal/message"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/tuple"
)

func declareFormat(spec *option.Spec, format *string) *option.Option {
	*format = message.Text
	return spec.String(format, "format", "What each value in Redis holds.").OneOf(message.Text, message.Bytes, message.JSON).
		More(`With "json", 12 is a number and not text. A value that is not UTF-8 text, or not JSON, makes a dead letter.`)
}

// appendValue appends what a string of Redis holds.
func appendValue(dst []byte, format, stored string) ([]byte, error) {
	switch format {
	case message.Bytes:
		return tuple.AppendBytes(dst, []byte(stored)), nil
	case message.Text:
		if !utf8.ValidString(stored) {
			return dst, fmt.Errorf(`%.40q is not UTF-8 text; "format": "bytes" takes anything`, stored)
		}
		return tuple.AppendText(dst, stored), nil
	}
	parsed, err := tuple.AppendFromJSON(dst, []byte(stored))
	if err == nil {
		err = tuple.Value(parsed[len(dst):]).Check()
	}
	if err != nil {
		return dst, fmt.Errorf("%.40q is not one JSON value: %w", stored, err)
	}
	return parsed, nil
}
