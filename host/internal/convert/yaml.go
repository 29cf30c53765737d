package convert

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"github.com/topohost/topohost/host/option"
)

// Limits on the YAML of one topology, with its includes read and its aliases expanded.
const (
	maxDepth         = 60 // The topology file that it becomes may have 64.
	maxValues        = 50_000
	maxExpandedBytes = 4 << 20
)

// A yamlReader makes values of one YAML text.
type yamlReader struct {
	*converter

	text []byte
	// place maps an offset in text to one in the user's file.
	place func(offset int) int
	// explain returns a hint for a syntax error in a line, if it knows a better one than the usual.
	explain func(line string) string

	lineStarts []int // In characters, as the parser counts.
	offsets    []int // Of each character.
	expanding  []*yaml.Node
	overLimit  bool
}

// read returns the only document, or nil after reporting why it cannot.
func (y *yamlReader) read() *option.Value {
	if !y.index() {
		return nil
	}
	decoder := yaml.NewDecoder(bytes.NewReader(y.text))
	var root *option.Value
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			y.reportSyntax(err)
			return nil
		}
		switch v := y.value(document.Content[0], 0); {
		case y.overLimit:
			return nil
		case v.Kind == option.Null:
		case root != nil:
			y.Problem(v, `Remove the "---" above it, or move it to a file of its own.`, "a second YAML document starts here")
			return nil
		default:
			root = v
		}
	}
	if root == nil {
		return literal(y.span(0, 0), option.Null, "null")
	}
	return root
}

// index finds where characters and lines start, and refuses what is not text.
func (y *yamlReader) index() bool {
	y.lineStarts = []int{0}
	for offset := 0; offset < len(y.text); {
		r, size := utf8.DecodeRune(y.text[offset:])
		if r == utf8.RuneError && size == 1 {
			y.Problem(y.span(offset, offset+1), "Save the file as UTF-8.", "this is not UTF-8 text")
			return false
		} else if r < ' ' && !strings.ContainsRune("\t\n\r", r) {
			y.Problem(y.span(offset, offset+1), "Remove it, and save the file as UTF-8.", "YAML cannot hold the control character %U", r)
			return false
		}
		y.offsets = append(y.offsets, offset)
		if offset += size; strings.ContainsRune("\n\u0085\u2028\u2029", r) {
			y.lineStarts = append(y.lineStarts, len(y.offsets))
		}
	}
	y.offsets = append(y.offsets, len(y.text))
	return true
}

func (y *yamlReader) offset(line, column int) int {
	if line > len(y.lineStarts) {
		return len(y.text)
	}
	return y.offsets[min(y.lineStarts[max(line, 1)-1]+max(column, 1)-1, len(y.offsets)-1)]
}

func (y *yamlReader) span(start, end int) *option.Value {
	return &option.Value{Start: y.place(start), End: y.place(end)}
}

// locate returns an empty value at a node. The parser tells only where a node starts.
func (y *yamlReader) locate(node *yaml.Node) *option.Value {
	const longestMark = 400
	start := y.offset(node.Line, node.Column)
	rest, _, _ := bytes.Cut(y.text[start:min(start+longestMark, len(y.text))], []byte("\n"))
	length := len(bytes.TrimRight(rest, " \t"))
	if node.Kind == yaml.ScalarNode && length > 0 {
		if quote := rest[0]; quote == '"' || quote == '\'' {
			length = bytes.IndexByte(rest[1:], quote) + 2
		} else if bytes.HasPrefix(rest, []byte(node.Value)) {
			length = len(node.Value)
		}
	}
	return y.span(start, start+length)
}

func (y *yamlReader) reportSyntax(err error) {
	var fault *yaml.LoadError
	if !errors.As(err, &fault) {
		y.Problem(y.span(0, 0), "", "this is not valid YAML: %v", err)
		return
	}
	if strings.Contains(fault.Message, "exceeded max depth") {
		y.exceed(y.span(y.offset(fault.Mark.Line, fault.Mark.Column), len(y.text)), "values are nested more than %d deep", maxDepth)
		return
	}
	mark, message := fault.Mark, strings.TrimSpace(fault.Message+" "+fault.ContextMsg)
	// An unfinished scalar or bracket is noticed only later, often at the end of the file.
	if fault.ContextMark.Line > 0 && !strings.Contains(fault.ContextMsg, "block") && !strings.Contains(fault.Message, "tab") {
		mark = fault.ContextMark
	}
	offset := min(y.offset(mark.Line, mark.Column), len(bytes.TrimRight(y.text, "\n")))
	line, _, _ := strings.Cut(string(y.text[bytes.LastIndexByte(y.text[:offset], '\n')+1:]), "\n")
	y.Problem(y.span(offset, offset), cmp.Or(y.explain(line), y.syntaxHint(line)), "this is not valid YAML: %s", message)
}

func (y *yamlReader) syntaxHint(line string) string {
	if strings.HasPrefix(strings.TrimLeft(line, " "), "\t") {
		return "Indent with spaces; YAML does not allow tabs there."
	} else if strings.HasPrefix(line, "```") {
		return "Remove the Markdown fence around the text."
	} else if before, _, found := bytes.Cut(y.text, []byte("\u00a0")); found {
		return fmt.Sprintf("Line %d has a no-break space (U+00A0), which YAML does not take for a space.", 1+bytes.Count(before, []byte("\n")))
	}
	return `Check the indentation, that brackets and quotes are closed, and that text with ": " or " #" in it is quoted.`
}

func (y *yamlReader) exceed(at *option.Value, format string, args ...any) {
	if !y.overLimit {
		y.Problem(at, "", format, args...)
	}
	y.overLimit = true
}

var yamlTags = []string{"!", "!!str", "!!int", "!!float", "!!bool", "!!null", "!!seq", "!!map"}

func (y *yamlReader) value(node *yaml.Node, depth int) *option.Value {
	v := y.locate(node)
	y.budget.values--
	y.budget.bytes -= len(node.Value)
	switch {
	case depth > maxDepth:
		y.exceed(v, "values are nested more than %d deep", maxDepth)
	case y.budget.values < 0 || y.budget.bytes < 0:
		y.exceed(v, "with its aliases and includes expanded, the topology has more than %d values or %d MiB of text",
			maxValues, maxExpandedBytes>>20)
	case slices.Contains(y.expanding, node.Alias):
		y.exceed(v, "the alias *%s is part of what it stands for", node.Value)
	}
	if y.overLimit {
		return broken(v)
	}
	if node.Style&yaml.TaggedStyle != 0 && !slices.Contains(yamlTags, node.Tag) {
		y.Problem(v, "Write text, a number, true, false, a list or a mapping.", "the tag %s asks for a Java object", node.Tag)
		return broken(v)
	}
	if node.Anchor != "" {
		y.expanding = append(y.expanding, node)
		defer func() { y.expanding = y.expanding[:len(y.expanding)-1] }()
	}
	switch node.Kind {
	case yaml.AliasNode:
		return y.value(node.Alias, depth)
	case yaml.SequenceNode:
		v.Kind = option.List
		for _, item := range node.Content {
			v.Items = append(v.Items, y.value(item, depth+1))
		}
	case yaml.MappingNode:
		v.Kind, v.Members = option.Object, y.members(node, depth+1)
	default:
		v.Kind, v.Text = option.String, node.Value
		y.unquoted[v] = node.Style == 0 || node.Style&yaml.TaggedStyle != 0 && node.Tag != "!!str"
		if y.unquoted[v] && slices.Contains([]string{"", "~", "null", "Null", "NULL"}, v.Text) {
			v.Kind, v.Text = option.Null, "null"
		}
	}
	return v
}

func (y *yamlReader) members(mapping *yaml.Node, depth int) []option.Member {
	var own, inherited []option.Member
	seen := map[string]bool{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		key, value := y.value(pair[0], depth), y.value(pair[1], depth)
		switch {
		case key.Kind != option.String:
			y.Problem(key, "", "a key is text, not %s", key)
		case key.Text == "<<" && y.unquoted[key]:
			inherited = append(inherited, y.inherit(value)...)
		default:
			if seen[key.Text] {
				y.Warn(key, "Remove one of them.", "%q appears twice in this mapping; as in Flux, this one counts", key.Text)
			}
			seen[key.Text] = true
			own = append(own, option.Member{Key: key, Value: value})
		}
	}
	// Of the mappings merged in, the first that has a key gives its value.
	firstLast := slices.Clone(inherited)
	slices.Reverse(firstLast)
	return merge(inherited, firstLast, own)
}

func (y *yamlReader) inherit(from *option.Value) (members []option.Member) {
	parents := []*option.Value{from}
	if from.Kind == option.List {
		parents = from.Items
	}
	for _, parent := range parents {
		if parent.Kind != option.Object {
			y.Problem(parent, "Write <<: *NAME, where &NAME marks a mapping.", "only a mapping can be merged in, not %s", parent)
		}
		members = append(members, parent.Members...)
	}
	return members
}
