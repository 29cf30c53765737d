package aggregate

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/window"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/unstable/timestamp"
)

const (
	maxResults = 250
	maxTop     = 10_000
)

// The functions.
const (
	count      = "count"
	sum        = "sum"
	least      = "min"
	greatest   = "max"
	mean       = "mean"
	different  = "distinct"
	median     = "median"
	percentile = "percentile"
	top        = "top"
)

var functions = []string{count, sum, least, greatest, mean, different, median, percentile, top}

const resultsDoc = `Name each result, as in "results": {"orders": "count", "total": {"sum": "amount"}}.`

// Results are the values that a bolt works out for each window.
type Results struct {
	results  []result
	sources  []source
	notation notation
	partial  bool
}

type result struct {
	name, function string
	source         int
	percent        float64
	keys           [2]string // Of the maps that a top emits.
}

// A source describes an accumulator. Results that need the same share one.
type source struct {
	function string          // Sum also serves means, and percentile medians.
	fields   []*option.Value // None for a count of tuples, and two for a top with a weight.
	as       string
	parser   timestamp.Parser
	wanted   int
	latest   bool
	at       [][]int // By input.
}

// String says what is stored, for the StateShape.
func (s source) String() string {
	words := s.function
	if s.function == top {
		words += " " + strconv.Itoa(s.wanted)
	}
	for i, field := range s.fields {
		switch {
		case i == 0:
			words += fmt.Sprintf(" of %q", field.Text)
		case s.latest:
			words += fmt.Sprintf(" by the latest %q", field.Text)
		default:
			words += fmt.Sprintf(" by %q", field.Text)
		}
	}
	if s.as != "" {
		words += " as " + s.as
	}
	return words
}

func (s source) open(r *Results) accumulator {
	sign := 1
	switch s.function {
	case count:
		return new(counter)
	case sum:
		return &adder{notation: r.notation, partial: r.partial}
	case different:
		return new(distinct)
	case percentile:
		return &ranker{notation: r.notation}
	case top:
		return &ranking{notation: r.notation, wanted: s.wanted, latest: s.latest}
	case least:
		sign = -1
	}
	switch s.as {
	case "text":
		return &extreme[[]byte]{order: textOrder{}, sign: sign}
	case "time":
		return &extreme[moment]{order: timeOrder{s.parser}, sign: sign}
	}
	return &extreme[number]{order: numberOrder{r.notation, r.partial}, sign: sign}
}

// Count returns the results of a bolt that only counts its tuples.
func Count(plan *component.Plan) *Results {
	r := new(Results)
	r.include(plan, plan.At, result{name: count, function: count}, source{function: count})
	r.arrange()
	return r
}

// plan reads "results".
func (r *Results) plan(plan *component.Plan, given *option.Value, windows *window.Options) {
	if n := len(given.Members); n == 0 || n > maxResults {
		plan.Problem(given, resultsDoc, "it must have from 1 to %d results, not %d", maxResults, n)
	}
	for _, member := range given.Members {
		res, s := decodeResult(plan.Reporter, member, windows)
		if r.partial && res.function != "" && !slices.Contains([]string{count, sum, least, greatest}, res.function) {
			plan.Problem(member.Value, `With "per": "task" there are count, sum, min and max. A mean is a sum over a count.`,
				"the parts of a %s could not be combined", res.function)
		}
		r.include(plan, member.Value, res, s)
	}
	r.arrange()
}

func (r *Results) include(plan *component.Plan, at *option.Value, res result, s source) {
	s.at, res.source = plan.Positions(fmt.Sprintf("result %q takes", res.name), s.fields...), len(r.sources)
	r.results, r.sources = append(r.results, res), append(r.sources, s)
	if !slices.Contains([]string{count, sum, percentile, top}, s.function) || s.latest {
		return
	}
	for _, input := range plan.Inputs {
		if !input.Revises {
			continue
		}
		hint := fmt.Sprintf(`Read the input of %q instead, or give it windows and "emit": "closed".`, input.From)
		if s.function == top {
			hint = `Rank by "latest" instead.`
		}
		plan.Warn(at, hint, "%s revises what it has emitted, and %q would take in each revision as if it were new", input, res.name)
	}
}

// arrange puts the sources in an order of their own, each once, so that results can be renamed and reordered.
func (r *Results) arrange() {
	byWords := func(a, b source) int { return cmp.Compare(a.String(), b.String()) }
	given := r.sources
	r.sources = slices.CompactFunc(slices.SortedStableFunc(slices.Values(given), byWords), func(a, b source) bool { return byWords(a, b) == 0 })
	for i := range r.results {
		r.results[i].source, _ = slices.BinarySearchFunc(r.sources, given[i], byWords)
	}
}

// Purpose describes the results to their windows.
func (r *Results) Purpose() window.Purpose {
	p := window.Purpose{Verb: "it groups by", Partial: r.partial, Kind: Kind, Detail: r.detail()}
	var stored []string
	for _, s := range r.sources {
		stored = append(stored, s.String())
	}
	for _, res := range r.results {
		p.Fields = append(p.Fields, res.name)
	}
	p.Shape = "an aggregate (" + strings.Join(stored, ", ") + ")"
	return p
}
