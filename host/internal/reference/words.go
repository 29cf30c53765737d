// Package reference tells people what each component takes: in a terminal, in the manual and in an editor.
//
// It holds no facts about any component. They all come from the specs that decode a topology.
package reference

import (
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/topohost/topohost/host/option"
)

var linkPattern = regexp.MustCompile(`\[([^\[\]]+)\]\(([^()\s]+)\)`)

// A sentence that is only a link says nothing where it cannot be followed.
var pointerPattern = regexp.MustCompile(` See ` + linkPattern.String() + `\.`)

// plain returns text for a place that has no links.
func plain(text string) string {
	text = pointerPattern.ReplaceAllStringFunc(text, func(sentence string) string {
		return " See " + address(linkPattern.FindStringSubmatch(sentence)[2]) + "."
	})
	return linkPattern.ReplaceAllString(text, "$1")
}

func isURL(page string) bool { return strings.Contains(page, "://") }

func address(page string) string {
	if isURL(page) {
		return page
	}
	return "docs/" + page
}

// Hover returns what an editor shows for an option.
func Hover(o option.Description) string {
	if fallback := defaultOf(o); fallback != "" {
		return plain(strings.TrimSpace(o.Doc + " Default: " + fallback + "."))
	}
	return plain(o.Doc)
}

// Literal returns the JSON for a default or a choice, which is declared as text whatever its kind.
func Literal(shape option.Shape, text string) json.RawMessage {
	var value any
	if shape.Kind != option.String && json.Unmarshal([]byte(text), &value) == nil {
		switch value.(type) {
		case bool, float64:
			return json.RawMessage(text)
		}
	}
	return (&option.Value{Kind: option.String, Text: text}).AppendJSON(nil)
}

func defaultOf(o option.Description) string {
	switch {
	case o.Required:
		return ""
	case o.Default != nil:
		return string(Literal(o.Shape, *o.Default))
	}
	return o.Otherwise
}

// noun says which values have a shape.
func noun(shape option.Shape) string {
	var alternatives []string
	switch {
	case shape.Choices != nil:
		for _, choice := range shape.Choices {
			alternatives = append(alternatives, string(Literal(shape, choice)))
		}
	case shape.Noun != "":
		return shape.Noun
	case shape.Either != nil:
		for _, alternative := range shape.Either {
			if words := noun(alternative); !slices.Contains(alternatives, words) {
				alternatives = append(alternatives, words)
			}
		}
	default:
		return kindNoun(shape)
	}
	return either(alternatives)
}

func either(words []string) string {
	if last := len(words) - 1; last > 0 {
		return strings.Join(words[:last], ", ") + " or " + words[last]
	}
	return strings.Join(words, "")
}

func kindNoun(shape option.Shape) string {
	words := map[option.Kind]string{
		option.Null: "any value", option.Bool: "true or false", option.Number: "number",
		option.String: "text", option.List: "list", option.Object: "object",
	}[shape.Kind]
	if shape.Whole {
		words = "whole number"
	}
	number := func(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }
	switch {
	case shape.Items != nil:
		return words + " of " + noun(*shape.Items)
	case shape.Offers != nil:
		return words + ", such as " + noun(option.Words(shape.Offers...))
	case shape.Most == math.MaxInt32 || shape.Most >= math.MaxInt64: // These stand for no limit.
		return fmt.Sprintf("%s from %s", words, number(shape.Least))
	case shape.Least != 0 || shape.Most != 0:
		return fmt.Sprintf("%s from %s to %s", words, number(shape.Least), number(shape.Most))
	}
	return words
}
