package split

import (
	"errors"
	"regexp"
	"slices"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
)

// maxMatches bounds the positions that are found before any tuple is made.
const maxMatches = 1 << 20

type matcher struct {
	pattern *regexp.Regexp
	groups  [][]int // For each field, the groups of its name. Nil if the match itself is the piece.
	each    bool
}

func (d *definition) planRegex(plan *component.Plan) {
	const hint = `Each named group, such as (?P<status>\\d+), makes a field.`
	if d.pattern == nil {
		unusable(plan, d.format, hint, `"pattern" is missing`)
		return
	}
	if d.fields != nil {
		unusable(plan, d.fields, hint, `"fields" has no effect with a pattern`)
	}
	pattern, err := regexp.Compile(d.pattern.Text)
	if err != nil {
		unusable(plan, d.pattern, "The syntax is RE2's, which has no lookaround or backreferences.", "%v", err)
		return
	}
	m, names := &matcher{pattern: pattern, each: d.each}, []string(nil)
	for group, name := range pattern.SubexpNames() {
		if at := slices.Index(names, name); at >= 0 {
			m.groups[at] = append(m.groups[at], group)
		} else if name != "" {
			names, m.groups = append(names, name), append(m.groups, []int{group})
		}
	}
	if names != nil {
		d.names = names
	} else if d.eachGiven == nil {
		m.each = true
	}
	d.newCutter = func() cutter { return m }
}

var errNoMatch = errors.New("the text does not match the pattern")

func (m *matcher) cut(v tuple.Value, to *emitter) error {
	text, err := textOf(v)
	if err != nil {
		return err
	}
	if !m.each {
		match := m.pattern.FindSubmatchIndex(text)
		if match == nil {
			return errNoMatch
		}
		return m.emit(text, match, to)
	}
	matches := m.pattern.FindAllSubmatchIndex(text, maxMatches+1)
	if len(matches) > maxMatches {
		return errors.New("the text is over the limit of " + plural(maxMatches, "piece"))
	}
	for i := 0; i < len(matches) && err == nil; i++ {
		if match := matches[i]; match[0] < match[1] {
			err = m.emit(text, match, to)
		}
	}
	return err
}

func (m *matcher) emit(text []byte, match []int, to *emitter) error {
	if m.groups == nil {
		return to.piece(text[match[0]:match[1]])
	}
	to.begin()
	for _, groups := range m.groups {
		if i := slices.IndexFunc(groups, func(group int) bool { return match[2*group] >= 0 }); i >= 0 {
			to.Text(text[match[2*groups[i]]:match[2*groups[i]+1]])
		} else {
			to.Null()
		}
	}
	return to.end()
}
