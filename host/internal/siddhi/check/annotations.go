package check

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/topohost/topohost/host/internal/siddhi/syntax"
	"github.com/topohost/topohost/host/option"
)

const defaultSeverity = "warning"

var severityWord = regexp.MustCompile(`^[\pL\pN_-]+$`)

// An annotation's elements are filed under their keys in lower case.
type annotation map[string]*syntax.Element

var annotationKeys = map[string][]string{
	"info":  {"name", "description"},
	"alert": {"severity", "suppress", "key"},
	"purge": {"enable", "interval", "idle.period"},
}

// annotations takes in those of the app, and returns the others by name. It refuses any that are not allowed.
func (c *checker) annotations(statement *syntax.Statement, allowed ...string) map[string]annotation {
	found := map[string]annotation{}
	for _, given := range statement.Annotations {
		name := strings.ToLower(given.Name)
		switch {
		case name == "app:name":
			c.app.Name = string(lone(given).Value)
		case name == "app:description":
			c.app.Description = string(lone(given).Value)
		case name == "app:severity":
			c.severity = severity(lone(given))
		case name == "app:playback" && len(given.Elements) == 0: // Events' own times are used wherever they have any.
		case name == "app:playback":
			fail(given.Elements[0].Pos, "@%s with options is not supported; the clock moves only with events and the watermark", given.Name)
		case name == "source" || name == "sink":
			fail(given.Pos, "@%s is not supported; the topology's spouts and bolts take its place", given.Name)
		case name != "info" && !slices.Contains(allowed, name) && annotationKeys[name] != nil:
			fail(given.Pos, "@%s cannot stand here: @alert goes before a query, and @purge before a partition", given.Name)
		case annotationKeys[name] == nil:
			fail(given.Pos, "@%s is not supported. %s", given.Name,
				option.Suggest(name, "The annotations are", []string{"alert", "info", "purge", "app:name", "app:description", "app:severity"}))
		case found[name] != nil:
			fail(given.Pos, "@%s is given twice", given.Name)
		default:
			found[name] = elements(given, annotationKeys[name])
			if name == "purge" && found[name]["idle.period"] == nil && isEnabled(found[name]) {
				fail(given.Pos, "@%s needs a time, as in: idle.period = '1 hour'", given.Name)
			}
		}
	}
	return found
}

func lone(given *syntax.Annotation) *syntax.Element {
	if len(given.Elements) != 1 || given.Elements[0].Nested != nil {
		fail(given.Pos, "@%s takes one value in quotes", given.Name)
	}
	return given.Elements[0]
}

func elements(given *syntax.Annotation, keys []string) annotation {
	found := annotation{}
	for _, element := range given.Elements {
		key := cmp.Or(strings.ToLower(element.Key), keys[0])
		if element.Nested != nil || !slices.Contains(keys, key) {
			fail(element.Pos, "@%s does not take this. %s", given.Name, option.Suggest(key, "It takes", keys))
		} else if found[key] != nil {
			fail(element.Pos, "%q is given twice", key)
		}
		found[key] = element
	}
	return found
}

func severity(element *syntax.Element) string {
	if word := string(element.Value); !severityWord.MatchString(word) || utf8.RuneCountInString(word) > 40 {
		fail(element.Pos, "a severity is one word of up to 40 letters, such as 'info', 'warning' or 'critical'")
	}
	return string(element.Value)
}

func isEnabled(given annotation) bool {
	enable := given["enable"]
	if enable == nil || strings.EqualFold(string(enable.Value), "true") {
		return true
	} else if !strings.EqualFold(string(enable.Value), "false") {
		fail(enable.Pos, `"enable" is 'true' or 'false'`)
	}
	return false
}

func purge(annotations map[string]annotation) int64 {
	period := annotations["purge"]["idle.period"]
	if period == nil || !isEnabled(annotations["purge"]) {
		return 0
	}
	return positive(period.Pos, quotedDuration(period))
}

func (c *checker) alert(given annotation, into *Stream) *Alert {
	if given == nil {
		return nil
	}
	alert := &Alert{Severity: cmp.Or(c.severity, defaultSeverity)}
	if element := given["severity"]; element != nil {
		alert.Severity = severity(element)
	}
	if element := given["suppress"]; element != nil {
		alert.Suppress = positive(element.Pos, quotedDuration(element))
	}
	if element := given["key"]; element != nil {
		if alert.Suppress == 0 {
			fail(element.Pos, `"key" has no effect without "suppress"`)
		}
		for name := range strings.SplitSeq(string(element.Value), ",") {
			alert.Key = append(alert.Key, into.attribute(element.Pos, strings.TrimSpace(name)))
		}
	}
	return alert
}

// defaultAlerts makes alerts of the app's last results, unless it has marked some itself.
func (c *checker) defaultAlerts() {
	var queries []*Query
	for _, block := range c.app.Blocks {
		queries = append(queries, block.Queries...)
	}
	if slices.ContainsFunc(queries, func(q *Query) bool { return q.Alert != nil }) {
		return
	}
	for _, q := range queries {
		if !q.Into.Read && !q.Into.Inner {
			q.Alert = c.alert(annotation{}, q.Into)
		}
	}
}
