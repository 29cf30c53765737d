// Package diagram writes a topology's graph as Mermaid or DOT. Names appear only in labels, and as plain text.
package diagram

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/topohost/topohost/host/unstable/api"
)

// Mermaid returns a flowchart.
func Mermaid(g api.Graph) string {
	var text strings.Builder
	text.WriteString("flowchart LR\n")
	ids := idsOf(g)
	for _, n := range g.Nodes {
		shape := `["%s<br/>%s"]`
		if n.Role == "spout" {
			shape = "(" + shape + ")"
		}
		fmt.Fprintf(&text, "  %s"+shape+"\n", ids[n.Name], mermaidText(n.Name), mermaidText(runs(n)))
	}
	for _, e := range g.Edges {
		arrow := "-->"
		if e.Cut {
			arrow = "-.->"
		}
		fmt.Fprintf(&text, "  %s %s|\"%s\"| %s\n", ids[e.From], arrow, mermaidText(carries(e)), ids[e.To])
	}
	return text.String()
}

// DOT returns a graph for Graphviz.
func DOT(g api.Graph) string {
	var text strings.Builder
	fmt.Fprintf(&text, "digraph \"%s\" {\n  rankdir=LR;\n  node [shape=box];\n", dotText(g.Name))
	ids := idsOf(g)
	for _, n := range g.Nodes {
		style := ""
		if n.Role == "spout" {
			style = ", style=rounded"
		}
		fmt.Fprintf(&text, "  %s [label=\"%s\\n%s\"%s];\n", ids[n.Name], dotText(n.Name), dotText(runs(n)), style)
	}
	for _, e := range g.Edges {
		style := ""
		if e.Cut {
			style = ", style=dashed"
		}
		fmt.Fprintf(&text, "  %s -> %s [label=\"%s\"%s];\n", ids[e.From], ids[e.To], dotText(carries(e)), style)
	}
	return text.String() + "}\n"
}

// idsOf numbers the nodes, since a name such as "end" is a keyword.
func idsOf(g api.Graph) map[string]string {
	ids := map[string]string{}
	for i, n := range g.Nodes {
		ids[n.Name] = fmt.Sprintf("n%d", i+1)
	}
	return ids
}

func runs(n api.Node) string {
	label := n.Kind
	if n.Tasks != 1 {
		label += fmt.Sprintf(", %d tasks", n.Tasks)
	}
	if n.Alone {
		label += ", on one host"
	}
	return label
}

func carries(e api.Edge) string {
	label := e.Grouping
	if len(e.Fields) > 0 {
		label += " by " + strings.Join(e.Fields, ", ")
	}
	if e.Stream != "default" {
		label = e.Stream + " stream, " + label
	}
	if e.Cut {
		label += ", through a topic"
	}
	return label
}

// mermaidText writes punctuation as entity codes, because a label is read as both Markdown and HTML.
func mermaidText(text string) string {
	var escaped strings.Builder
	runes := []rune(visible(text))
	isWord := func(i int) bool {
		return i >= 0 && i < len(runes) && unicode.In(runes[i], unicode.Letter, unicode.Number, unicode.Mark)
	}
	for i, r := range runes {
		// "direction TB" is a statement wherever it stands.
		isPlainSpace := r == ' ' && i > 0 && !strings.HasSuffix(escaped.String(), "direction")
		if isWord(i) || r == ',' || isPlainSpace || strings.ContainsRune("_-", r) && isWord(i-1) && isWord(i+1) {
			escaped.WriteRune(r)
		} else {
			fmt.Fprintf(&escaped, "#%d;", r)
		}
	}
	return escaped.String()
}

// Graphviz reads HTML's entities in a label.
var dotEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")

func dotText(text string) string { return dotEscapes.Replace(visible(text)) }

func visible(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}
