package inspect

import (
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/store"
	"github.com/topohost/topohost/host/tuple"
)

func appendText(dst []byte, text string) []byte {
	dst, _ = jsontext.AppendQuote(dst, text) // What is not UTF-8 is replaced.
	return dst
}

func appendLetter(dst []byte, letter store.Letter) []byte {
	member := func(key, text string) {
		if text != "" {
			dst = appendText(append(dst, `,"`+key+`":`...), text)
		}
	}
	dst = appendText(append(dst, `{"component":`...), letter.Component)
	member("error", letter.Cause)
	if letter.Spout != "" {
		dst = appendText(append(dst, `,"origin":{"spout":`...), letter.Spout)
		if member("file", letter.File); letter.Place != "" {
			member("place", letter.Origin().String())
		}
		dst = append(strconv.AppendInt(append(dst, `,"line":`...), letter.Line, 10), '}')
	}
	dst = append(dst, `,"tuple":{`...)
	for i, field := range letter.Fields {
		dst = appendValue(append(appendText(appendComma(dst, i), field), ':'), letter.Values[i])
	}
	dst = append(dst, '}')
	member("from", letter.From)
	member("stream", letter.Stream)
	member("time", letter.Time.UTC().Format(time.RFC3339))
	member("detail", letter.Detail)
	return append(dst, "}\n"...)
}

func appendComma(dst []byte, index int) []byte {
	if index > 0 {
		return append(dst, ',')
	}
	return dst
}

func appendValue(dst []byte, v tuple.Value) []byte {
	dst, _ = tuple.AppendJSON(dst, v, tuple.Display) // It never fails.
	return dst
}

// appendEntry shows what it cannot read as bytes, so that nothing is hidden.
func appendEntry(dst []byte, layout component.StateLayout, key, value []byte) []byte {
	values, suffix := cutKey(key, len(layout.Key))
	dst = append(dst, `{"key":{`...)
	for i, v := range values {
		dst = appendValue(append(appendText(appendComma(dst, i), layout.Key[i]), ':'), v)
	}
	dst = append(dst, '}')
	var shown tuple.Value
	if show := kinds[layout.Kind]; show != nil && len(values) == len(layout.Key) {
		shown = show(layout, suffix, value)
	}
	isRaw := !isOneValue(shown)
	if isRaw {
		shown = tuple.AppendBytes(nil, value)
	}
	if len(suffix) > 0 && (isRaw || layout.Kind == component.SubkeyedLayout) {
		dst = appendValue(append(dst, `,"subkey":`...), readable(suffix))
	}
	return append(appendValue(append(dst, `,"state":`...), shown), "}\n"...)
}

// readable returns data as the value that it encodes, or else as bytes.
func readable(data []byte) tuple.Value {
	if isOneValue(data) {
		return data
	}
	return tuple.AppendBytes(nil, data)
}

func isOneValue(data []byte) bool {
	r := tuple.NewReader(data)
	r.Next()
	return r.Err() == nil && r.Len() == 0
}
