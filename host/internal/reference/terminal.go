package reference

import (
	"fmt"
	"strings"

	"github.com/mitchellh/go-wordwrap"

	"github.com/topohost/topohost/host/internal/topology"
	"github.com/topohost/topohost/host/option"
)

// A screen collects text, wrapped to a width.
type screen struct {
	strings.Builder
	width int
}

// hang writes text after lead, and indents its further lines as far.
func (s *screen) hang(lead, text string) {
	const narrowest = 20
	wrapped := wordwrap.WrapString(text, uint(max(narrowest, s.width-len(lead))))
	s.WriteString(strings.TrimRight(lead+strings.ReplaceAll(wrapped, "\n", "\n"+strings.Repeat(" ", len(lead))), " ") + "\n")
}

// List returns a line or two about each kind.
func List(kinds []topology.Kind, width int) string {
	s, longest, heading := screen{width: width}, 0, ""
	for _, kind := range kinds {
		longest = max(longest, len(kind.Name))
	}
	groups := []struct {
		heading string
		has     func(topology.Kind) bool
	}{
		{`Built-in spouts, named by "use":`, func(k topology.Kind) bool { return !k.IsRuntime && k.IsSpout }},
		{`Built-in bolts, named by "use":`, func(k topology.Kind) bool { return !k.IsRuntime && k.IsBolt }},
		{"Runtimes for your own code, each a key of the component:", func(k topology.Kind) bool { return k.IsRuntime }},
	}
	for _, group := range groups {
		for _, kind := range kinds {
			if !group.has(kind) {
				continue
			}
			if heading != group.heading {
				heading = group.heading
				s.WriteString("\n")
				s.hang("", heading)
			}
			s.hang(fmt.Sprintf("  %-*s  ", longest, kind.Name), kind.Summary)
		}
	}
	return strings.TrimPrefix(s.String(), "\n")
}

// Show returns all that is declared of one kind.
func Show(kind topology.Kind, outline topology.Outline, width int) string {
	s := screen{width: width}
	s.hang("", strings.TrimSuffix(fmt.Sprintf("%s (%s): %s", kind.Name, role(kind), kind.Summary), ": "))
	if kind.Remarks != "" {
		s.hang("", plain(kind.Remarks))
	}
	if example := Example(kind); example != "" {
		s.WriteString("\nExample:\n  " + layOut(example, "  ", width-2) + "\n")
	}
	for _, section := range sections(kind) {
		if section.options != nil {
			s.WriteString("\n" + section.title + ":\n")
		}
		for _, o := range section.options {
			s.option(o)
		}
	}
	common := outline.Bolt
	if !kind.IsBolt {
		common = outline.Spout
	}
	s.WriteString("\n")
	s.hang("", "Like any component, it also takes: "+strings.Join(common.Keys(), ", ")+".")
	if kind.Page != "" {
		s.hang("", "More: "+address(kind.Page))
	}
	return s.String()
}

func (s *screen) option(o option.Description) {
	facts := noun(o.Shape)
	if fallback := defaultOf(o); fallback != "" {
		facts += "; default: " + plain(fallback)
	} else if o.Required {
		facts += "; required"
	}
	if s.hang("  "+o.Name+"  ", "("+facts+")"); o.Doc != "" {
		s.hang("      ", plain(o.Doc))
	}
}
