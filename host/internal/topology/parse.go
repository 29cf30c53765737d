package topology

import (
	"bytes"
	"errors"
	"regexp"
	"strconv"
	"unicode/utf8"

	"github.com/tailscale/hujson"

	"github.com/topohost/topohost/host/option"
)

const maxDepth = 64

// ParseJSON returns the value that text holds, with no variables filled in, or nil after reporting a syntax error.
func ParseJSON(r option.Reporter, text []byte) *option.Value {
	return parse(r, text, &variables{literal: true})
}

// parse returns the value that text holds, or nil after reporting a syntax error.
func parse(r option.Reporter, text []byte, variables *variables) *option.Value {
	if at := tooDeepAt(text); at >= 0 {
		r.Problem(&option.Value{Start: at, End: at + 1}, "", "values are nested more than %d deep", maxDepth)
		return nil
	}
	if at := invalidAt(text); at >= 0 {
		r.Problem(&option.Value{Start: at, End: at + 1}, "Save the file as UTF-8.", "this is not valid UTF-8")
		return nil
	}
	// The parser takes a comment as unfinished if no newline ends it.
	tree, err := hujson.Parse(append(bytes.Clone(text), '\n'))
	if err != nil {
		r.Problem(syntaxErrorPlace(text, err),
			"A topology is JSON, with comments and trailing commas allowed. Keys and text need double quotes.",
			"%v", errors.Unwrap(err))
		return nil
	}
	return convert(r, &tree, variables)
}

// Strings and comments are tokens, even if unfinished, so that the brackets in them are not.
var tokenPattern = regexp.MustCompile(`[\[\]{}]|"(?:[^"\\]|\\(?s:.))*"?|//.*|/\*(?s:.*?)(?:\*/|$)`)

// tooDeepAt returns the offset of the first bracket beyond maxDepth, or -1. The parser has no limit of its own.
func tooDeepAt(text []byte) int {
	for depth, end := 0, 0; ; {
		token := tokenPattern.FindIndex(text[end:])
		if token == nil {
			return -1
		}
		switch text[end+token[0]] {
		case '[', '{':
			if depth++; depth > maxDepth {
				return end + token[0]
			}
		case ']', '}':
			depth--
		}
		end += token[1]
	}
}

// invalidAt returns the offset of the first byte that is not UTF-8, or -1.
func invalidAt(text []byte) int {
	for at, r := range string(text) {
		if r == utf8.RuneError && !bytes.HasPrefix(text[at:], []byte("\uFFFD")) {
			return at
		}
	}
	return -1
}

var syntaxErrorPattern = regexp.MustCompile(`line (\d+), column (\d+)`)

// syntaxErrorPlace reads the place from the message, because hujson gives it in no other way.
func syntaxErrorPlace(text []byte, err error) *option.Value {
	match := syntaxErrorPattern.FindStringSubmatch(err.Error())
	if match == nil {
		return nil
	}
	line, _ := strconv.Atoi(match[1])
	offset, _ := strconv.Atoi(match[2])
	for earlier := range bytes.Lines(text) {
		if line--; line == 0 {
			break
		}
		offset += len(earlier)
	}
	offset = min(offset-1, len(bytes.TrimRight(text, "\r\n")))
	return &option.Value{Start: offset, End: offset}
}

var literalKinds = map[hujson.Kind]option.Kind{
	'n': option.Null, 't': option.Bool, 'f': option.Bool, '0': option.Number, '"': option.String,
}

func convert(r option.Reporter, from *hujson.Value, variables *variables) *option.Value {
	v := &option.Value{Start: from.StartOffset, End: from.EndOffset, Base: variables.fileDir}
	switch node := from.Value.(type) {
	case hujson.Literal:
		v.Kind, v.Text = literalKinds[node.Kind()], node.String()
		if v.Kind == option.String && !variables.literal {
			variables.fill(r, v)
		}
	case *hujson.Array:
		v.Kind = option.List
		for i := range node.Elements {
			v.Items = append(v.Items, convert(r, &node.Elements[i], variables))
		}
	case *hujson.Object:
		v.Kind = option.Object
		seen := map[string]bool{}
		for i := range node.Members {
			name := &node.Members[i].Name
			key := &option.Value{
				Kind: option.String, Text: name.Value.(hujson.Literal).String(), Start: name.StartOffset, End: name.EndOffset,
			}
			value := convert(r, &node.Members[i].Value, variables)
			if seen[key.Text] {
				r.Problem(key, "Rename or remove one of them.", "%q appears twice in this object", key.Text)
				continue
			}
			seen[key.Text] = true
			v.Members = append(v.Members, option.Member{Key: key, Value: value})
		}
	}
	return v
}
