package convert

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/magiconair/properties"

	"github.com/topohost/topohost/host/internal/topology"
	"github.com/topohost/topohost/host/option"
)

var (
	placeholderPattern = regexp.MustCompile(`\$\{([^${}\n]+)\}`)
	elementPattern     = regexp.MustCompile(`^(.+)\[(\d+)\]$`)
)

// mostUnfilled bounds the time spent on suggestions.
const mostUnfilled = 100

// A filter fills Flux's placeholders. As in Flux it works on the text, before
// parsing, and only on the last placeholder of each line and its repetitions.
type filter struct {
	*converter

	properties map[string]string
	seen       map[string]bool            // The keys of all placeholders.
	unfilled   map[string][]*option.Value // Their places, by key.
	reported   int
}

// An envUse is a place in a file that an environment variable filled.
type envUse struct {
	at          *option.Value
	name, value string
}

// An edit is one placeholder in a file, and its replacement in the filtered text.
type edit struct{ fromStart, fromEnd, toStart, toEnd int }

// readProperties reports whether the file of --filter, if any, could be read.
func (f *filter) readProperties() bool {
	f.properties, f.seen, f.unfilled = map[string]string{}, map[string]bool{}, map[string][]*option.Value{}
	if f.Filter != "" {
		text, err := topology.ReadText(f.Filter)
		loader := properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}
		if !utf8.Valid(text) {
			loader.Encoding = properties.ISO_8859_1 // Java's own.
		}
		var loaded *properties.Properties
		if err == nil {
			loaded, err = loader.LoadBytes(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")))
		}
		if err != nil {
			f.Problem(nil, "", "cannot read --filter %s: %v", f.Filter, err)
			return false
		}
		f.properties = loaded.Map()
	}
	maps.Copy(f.properties, f.Set)
	return true
}

// parse returns the filtered YAML of file, or nil after reporting why it cannot.
func (f *filter) parse(file topology.File) *option.Value {
	text, edits, ok := f.fill(file)
	if !ok {
		return nil
	}
	reader := yamlReader{converter: f.converter, text: text, explain: f.explainLine, place: func(offset int) int {
		next := sort.Search(len(edits), func(i int) bool { return edits[i].toStart > offset })
		if next == 0 {
			return file.Start + offset
		}
		e := edits[next-1]
		if offset < e.toEnd {
			return file.Start + e.fromStart
		}
		return file.Start + e.fromEnd + offset - e.toEnd
	}}
	root := reader.read()
	if root != nil {
		walk(root, f.reportUnfilled)
	}
	return root
}

func (f *filter) fill(file topology.File) (text []byte, edits []edit, ok bool) {
	start, copied := 0, 0
	for line := range bytes.Lines(file.Text) {
		matches := placeholderPattern.FindAllSubmatchIndex(line, -1)
		var key, value string
		var known bool
		if len(matches) > 0 {
			last := matches[len(matches)-1]
			key = string(line[last[2]:last[3]])
			value, known = f.lookUp(key)
		}
		for _, match := range matches {
			found := string(line[match[2]:match[3]])
			at := &option.Value{Start: file.Start + start + match[0], End: file.Start + start + match[1]}
			f.seen[elementPattern.ReplaceAllString(found, "$1")] = true
			if !known || found != key {
				f.unfilled[found] = append(f.unfilled[found], at)
				continue
			}
			text = append(text, file.Text[copied:start+match[0]]...)
			e := edit{start + match[0], start + match[1], len(text), len(text) + len(value)}
			text, edits, copied = append(text, value...), append(edits, e), e.fromEnd
			if len(text) > maxExpandedBytes {
				f.Problem(at, "", "with its placeholders filled, the file is larger than %d MiB", maxExpandedBytes>>20)
				return nil, nil, false
			}
			if name, isEnv := strings.CutPrefix(key, "ENV-"); isEnv && f.EnvFilter {
				f.fromEnv = append(f.fromEnv, envUse{at, name, value})
			}
		}
		start += len(line)
	}
	return append(text, file.Text[copied:]...), edits, true
}

// lookUp returns the value of a placeholder.
func (f *filter) lookUp(key string) (value string, known bool) {
	if name, isEnv := strings.CutPrefix(key, "ENV-"); isEnv && f.EnvFilter {
		return os.LookupEnv(name)
	}
	element := elementPattern.FindStringSubmatch(key)
	if element == nil {
		value, known = f.properties[key]
		return value, known
	}
	inner, opens := strings.CutPrefix(strings.TrimSpace(f.properties[element[1]]), "[")
	inner, closes := strings.CutSuffix(inner, "]")
	elements := strings.Split(inner, ",")
	i, err := strconv.Atoi(element[2])
	if !opens || !closes || err != nil || i >= len(elements) || strings.TrimSpace(inner) == "" {
		return "", false
	}
	return strings.Trim(strings.TrimSpace(elements[i]), `"'`), true
}

func (f *filter) explainLine(line string) string {
	match := placeholderPattern.FindStringSubmatch(line)
	if match == nil {
		return ""
	}
	return match[0] + " was not filled. " + f.whyUnfilled(match[1])
}

func (f *filter) whyUnfilled(key string) string {
	_, known := f.lookUp(key)
	name, isEnv := strings.CutPrefix(key, "ENV-")
	property := elementPattern.ReplaceAllString(key, "$1")
	_, isSet := f.properties[property]
	switch {
	case known:
		return "As in Flux, only the last placeholder on a line is filled. Give each a line of its own."
	case isEnv && f.EnvFilter:
		return fmt.Sprintf("The environment has no variable %s.", name)
	case isEnv:
		return "Pass --env-filter to fill it from the environment."
	case isSet:
		return fmt.Sprintf(`%s must be a list, such as ["a", "b"], with that element. They count from 0.`, property)
	case f.Filter == "":
		return fmt.Sprintf("Pass --filter with a properties file that has it, or --set %s=VALUE.", property)
	}
	return option.Suggest(property, f.Filter+" has", slices.Sorted(maps.Keys(f.properties)))
}

// reportUnfilled reports the placeholders that are left in a scalar, and not those in comments or in a property's value.
func (f *filter) reportUnfilled(v *option.Value) {
	for _, match := range placeholderPattern.FindAllStringSubmatch(v.Text, mostUnfilled) {
		key, places := match[1], f.unfilled[match[1]]
		i := sort.Search(len(places), func(i int) bool { return places[i].Start >= v.Start })
		if i == len(places) || f.reported == mostUnfilled {
			continue
		}
		f.reported++
		if _, known := f.lookUp(key); !known && elementPattern.MatchString(key) {
			f.Problem(places[i], f.whyUnfilled(key), "%s has no value", match[0])
		} else {
			f.Warn(places[i], f.whyUnfilled(key), "%s is not filled, and stays as it is written", match[0])
		}
	}
}

func (f *filter) reportUnusedSet() {
	for _, key := range slices.Sorted(maps.Keys(f.Set)) {
		if !f.seen[key] {
			f.Problem(nil, option.Suggest(key, "Its placeholders are", slices.Sorted(maps.Keys(f.seen))),
				"--set %s names a placeholder that the file does not have", key)
		}
	}
}
