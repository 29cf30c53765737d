package collect

import (
	"bytes"
	"iter"
	"slices"
	"strings"

	"github.com/topohost/topohost/adapters/internal/message"
	"github.com/topohost/topohost/adapters/internal/records"
)

var byteOrderMark = []byte("\uFEFF")

// eventsIn cuts up a request's body. JSON goes by its looks, since clients' default content types say nothing.
func eventsIn(body []byte, format, contentType string) iter.Seq[[]byte] {
	if format == message.Bytes && len(body) > 0 {
		return slices.Values([][]byte{body})
	}
	body = bytes.TrimPrefix(body, byteOrderMark)
	value, contentType := bytes.TrimSpace(body), strings.ToLower(contentType)
	if format != message.JSON || len(value) == 0 || value[0] != '[' && value[0] != '{' ||
		strings.Contains(contentType, "ndjson") || strings.Contains(contentType, "jsonl") {
		return linesIn(body)
	}
	first, _, _ := bytes.Cut(value, []byte("\n"))
	end := bracketed(value, func([]byte) bool { return true })
	switch {
	case end == len(value) && value[0] == '[' && value[end-1] == ']':
		return func(yield func([]byte) bool) { bracketed(value, yield) }
	case end > 0 && end <= len(first) && end < len(value), end != len(value) && value[0] == '{' && len(bytes.TrimSpace(first)) > 1:
		return linesIn(body)
	}
	return slices.Values([][]byte{value}) // If it is broken, it is one dead letter and not one for each line.
}

func linesIn(body []byte) iter.Seq[[]byte] {
	ending := []byte("\n")
	if records.EndsLinesInReturns(body) {
		ending = []byte("\r")
	}
	return func(yield func([]byte) bool) {
		for line := range bytes.SplitSeq(body, ending) {
			if line = trimEnding(line); !isBlank(line) && !yield(line) {
				return
			}
		}
	}
}

func trimEnding(line []byte) []byte {
	return bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))
}

func isBlank(line []byte) bool { return len(bytes.TrimSpace(line)) == 0 }

// bracketed returns the length of the JSON list or object that text starts with, or 0 if it has no end, and yields its
// items on the way. It looks only at brackets, commas and quotes, so that one bad item does not spoil the others.
func bracketed(text []byte, yield func(item []byte) bool) int {
	depth, start, quoted := 0, 1, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case quoted && c == '\\':
			i++
		case quoted && c == '\n':
			return 0
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '[' || c == '{':
			depth++
		case depth > 1 && (c == ']' || c == '}'):
			depth--
		case depth == 1 && (c == ',' || c == ']' || c == '}'):
			if item := bytes.TrimSpace(text[start:i]); len(item) > 0 && !yield(item) || c != ',' {
				return i + 1
			}
			start = i + 1
		}
	}
	return 0
}
