package reference

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/topohost/topohost/host/internal/topology"
	"github.com/topohost/topohost/host/option"
)

const (
	generated    = "<!-- `make reference` writes this page from the options' declarations in the Go source. Edit those. -->\n\n"
	exampleWidth = 110
)

// Pages returns the manual's reference pages by file name. They link to the other pages in the folder above theirs.
func Pages(outline topology.Outline) map[string]string {
	pages := map[string]string{"README.md": generated + indexPage(outline), "topology.md": generated + topologyPage(outline)}
	for i, kind := range outline.Kinds {
		pages[pageName(outline.Kinds, i)] = generated + kindPage(kind)
	}
	return pages
}

func pageName(kinds []topology.Kind, i int) string {
	if i > 0 && kinds[i-1].Name == kinds[i].Name {
		return kinds[i].Name + "-sink.md"
	}
	return kinds[i].Name + ".md"
}

func indexPage(outline topology.Outline) string {
	var builtins, runtimes string
	for i, kind := range outline.Kinds {
		if line := row(fmt.Sprintf("[`%s`](%s)", kind.Name, pageName(outline.Kinds, i)), role(kind), markdown(kind.Summary)); kind.IsRuntime {
			runtimes += line
		} else {
			builtins += line
		}
	}
	return "# Reference\n\nEvery option, with its values and its default. `topohost components [NAME]` prints the same.\n" +
		"The keys of the file itself, of every component, of an input and of `config` are under [topology](topology.md).\n\n" +
		"A built-in is named by `use`:\n\n" + header("Built-in", "Is a", "Does") + builtins +
		"\nA runtime is a key of the component:\n\n" + header("Runtime", "Is a", "Does") + runtimes +
		"\n## Values\n\n" + header("Value", "Is") +
		row("names", "A list of different names, such as `[\"user\", \"page\"]`. A lone name counts as a list of one.") +
		row("duration", "A length of time with its unit, such as `\"500ms\"`, `\"30s\"`, `\"5m\"`, `\"1h\"` or `\"7d\"`.") +
		row("expression", "An [expression](../expressions.md) in quotes.") +
		"\nNumbers, `true` and `false` may be in quotes, so that a [variable](../topology.md#variables) can give them. `null` is the same as leaving an option out.\n"
}

func topologyPage(outline topology.Outline) string {
	inside := func(spec *option.Spec, key string) []option.Description {
		return nested("", spec.Describe()[slices.Index(spec.Keys(), key)].Shape)
	}
	everywhere := inside(outline.Bolt, "config")
	topOnly := slices.DeleteFunc(inside(outline.File, "config"), func(o option.Description) bool {
		return slices.ContainsFunc(everywhere, func(other option.Description) bool { return other.Name == o.Name })
	})
	return "# Topology\n\nThe keys of a [topology file](../topology.md).\n" +
		table(section{"Top level", outline.File.Describe()}) +
		table(section{"Every component", outline.Bolt.Describe()}) +
		"\nA spout has no `inputs`. Each component also has `use` and `with`, or the keys of a [runtime](README.md).\n" +
		table(section{"An input", inside(outline.Bolt, "inputs")}) +
		table(section{"Config", everywhere}) +
		table(section{"Config at the top level only", topOnly})
}

func kindPage(kind topology.Kind) string {
	page := fmt.Sprintf("# %s\n\n%s It is a %s.", kind.Name, markdown(kind.Summary), role(kind))
	if kind.Page != "" {
		page += " " + markdown(fmt.Sprintf("See [how it works](%s).", kind.Page))
	}
	if page += "\n"; kind.Remarks != "" {
		page += "\n" + markdown(kind.Remarks) + "\n"
	}
	if example := Example(kind); example != "" {
		page += "\n```json\n" + layOut(example, "", exampleWidth) + "\n```\n"
	}
	for _, section := range sections(kind) {
		page += table(section)
	}
	return page + "\nIt also takes the keys of [every component](topology.md#every-component). The [index](README.md#values) explains the kinds of value.\n"
}

func table(s section) string {
	text := "\n## " + markdown(s.title) + "\n\n" + header("Key", "Value", "Default", "Meaning")
	for _, o := range s.options {
		fallback := markdown(defaultOf(o))
		if o.Required {
			fallback = "required"
		}
		text += row("`"+o.Name+"`", markdown(noun(o.Shape)), fallback, markdown(o.Doc))
	}
	return text
}

func header(titles ...string) string {
	return row(titles...) + strings.Repeat("|---", len(titles)) + "|\n"
}

var cellEscaper = strings.NewReplacer("|", `\|`, "\n", " ")

func row(cells ...string) (line string) {
	for _, cell := range cells {
		line += "| " + cellEscaper.Replace(cell) + " "
	}
	return line + "|\n"
}

var leadingLinkPattern = regexp.MustCompile("^" + linkPattern.String())

// markdown sets the pieces of JSON in text as code, and keeps the rest from being taken for markup.
func markdown(text string) string {
	var out strings.Builder
	for text != "" {
		taken := 1
		if link := leadingLinkPattern.FindStringSubmatch(text); link != nil {
			if taken = len(link[0]); !isURL(link[2]) {
				link[2] = "../" + link[2]
			}
			fmt.Fprintf(&out, "[%s](%s)", link[1], link[2])
		} else if piece := leadingJSON(text); piece != "" {
			taken = len(piece)
			out.WriteString("`" + piece + "`")
		} else if strings.Contains("*<`\\", text[:1]) {
			out.WriteString(`\` + text[:1])
		} else {
			out.WriteByte(text[0])
		}
		text = text[taken:]
	}
	return out.String()
}

// leadingJSON returns the string, list or object that text starts with, or "".
func leadingJSON(text string) string {
	var piece json.RawMessage
	if !strings.Contains(`"[{`, text[:1]) || json.NewDecoder(strings.NewReader(text)).Decode(&piece) != nil {
		return ""
	}
	return string(piece)
}
