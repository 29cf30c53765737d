package convert

import (
	"slices"
	"strings"
	"unicode"

	"github.com/topohost/topohost/host/option"
)

const (
	lineWidth    = 100
	maxFileBytes = 1 << 20
	// The top level, the lists of spouts and bolts, and each of those have a line for each key.
	openLevels = 3
)

// escape keeps a topology file from seeing variables in text.
func escape(text string) string { return strings.ReplaceAll(text, "${", "$${") }

// formatJSON returns the topology as a person would lay it out, or nil if it is too large to be loaded.
// It is plain JSON, but for the comments on gaps.
func (c *converter) formatJSON() []byte {
	f := formatter{converter: c}
	if f.value(c.Root, 0, 0); len(f.text) >= maxFileBytes {
		return nil
	}
	return append(f.text, '\n')
}

type formatter struct {
	*converter

	text []byte
}

// value writes v on the current line if it fits after used columns, and else over several.
func (f *formatter) value(v *option.Value, depth, used int) {
	if len(f.text) >= maxFileBytes {
		return
	}
	isLeaf, mayBeInline := len(v.Items)+len(v.Members) == 0, depth >= openLevels || v.Kind == option.List
	if line, fits := f.appendInline(nil, v, lineWidth-used-len(",")); isLeaf || fits && mayBeInline {
		f.text = append(f.text, line...)
		return
	}
	if v.Kind == option.List {
		f.text = append(f.text, '[')
		for i, item := range v.Items {
			f.value(item, depth+1, f.startLine(depth+1))
			f.endItem(i < len(v.Items)-1)
		}
		f.startLine(depth)
		f.text = append(f.text, ']')
		return
	}
	f.text = append(f.text, '{')
	for i, m := range v.Members {
		if note, isGap := f.gaps[m.Value]; isGap {
			f.comment(note, depth+1)
			if m.Key.Text != "grouping" { // Without that key the draft would run, and shuffle.
				continue
			}
		}
		used, key := f.startLine(depth+1), append(m.Key.AppendJSON(nil), ": "...)
		f.text = append(f.text, key...)
		f.value(m.Value, depth+1, used+len(key))
		f.endItem(slices.ContainsFunc(v.Members[i+1:], func(later option.Member) bool {
			return f.gaps[later.Value] == "" || later.Key.Text == "grouping"
		}))
	}
	f.startLine(depth)
	f.text = append(f.text, '}')
}

func (f *formatter) startLine(depth int) (used int) {
	f.text = append(append(f.text, '\n'), strings.Repeat("  ", depth)...)
	return 2 * depth
}

func (f *formatter) endItem(more bool) {
	if more {
		f.text = append(f.text, ',')
	}
}

func (f *formatter) comment(note string, depth int) {
	for line := range strings.Lines(note) {
		used, inExample := lineWidth, false
		for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }) {
			// An example stays in one piece, to be copied.
			if used += 1 + len(word); used > lineWidth && !inExample || word == `{"use":` {
				inExample = word == `{"use":`
				used = f.startLine(depth) + len("// ") + len(word)
				f.text = append(f.text, "//"...)
			}
			f.text = append(append(f.text, ' '), word...)
		}
	}
}

// appendInline appends v as one line, and stops early once that is wider than width or needs a comment.
func (f *formatter) appendInline(line []byte, v *option.Value, width int) (_ []byte, fits bool) {
	children, brackets := v.Items, "[]"
	switch v.Kind {
	case option.List:
	case option.Object:
		brackets = "{}"
		for _, m := range v.Members[:min(len(v.Members), lineWidth)] {
			children = append(children, m.Value)
		}
	case option.String, option.Broken:
		text, spelled := f.spelling[v]
		if !spelled {
			text = escape(v.Text)
		}
		line = v.Part(text).AppendJSON(line)
		return line, len(line) <= width && v.Kind != option.Broken
	default:
		line = v.AppendJSON(line)
		return line, len(line) <= width
	}
	line = append(line, brackets[0])
	for i, child := range children {
		if i > 0 {
			line = append(line, ", "...)
		}
		if v.Kind == option.Object {
			line = append(v.Members[i].Key.AppendJSON(line), ": "...)
		}
		if line, fits = f.appendInline(line, child, width); !fits {
			return line, false
		}
	}
	return append(line, brackets[1]), len(line) < width
}
