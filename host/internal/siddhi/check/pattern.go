package check

import (
	"math"
	"slices"

	"github.com/topohost/topohost/host/internal/siddhi/syntax"
)

// A patternChecker flattens groups into one list of steps.
type patternChecker struct {
	*checker
	*Pattern
	q         *Query
	separator string
	every     *Group // The one that is open.
}

func (c *checker) pattern(q *Query, tree *syntax.Query) {
	q.Pattern = &Pattern{Within: -1}
	p := &patternChecker{checker: c, Pattern: q.Pattern, q: q}
	if p.chain(tree.From); tree.Within != nil {
		p.Within = span(tree.Within)
	}
	last := p.Steps[len(p.Steps)-1]
	switch {
	case !slices.ContainsFunc(p.Steps, func(s Step) bool { return s.Min > 0 }):
		fail(tree.Pos, "each step is optional, so this would match without any event")
	case last.Every != nil && last.Every.Optional:
		fail(tree.Pos, `the last "every" has only optional steps, so it would match without end`)
	case p.Sequence && slices.ContainsFunc(p.Steps, func(s Step) bool { return s.Every != nil && s.Every.Last > 0 }):
		fail(tree.Pos, `in a sequence, "every" can stand only before the first step`)
	case !q.Current:
		fail(tree.Into.Name.Pos, "a pattern has no expired events")
	}
}

func (p *patternChecker) chain(chain *syntax.Chain) {
	p.step(chain.First)
	for _, link := range chain.Rest {
		if p.separator != "" && link.Separator != p.separator {
			fail(link.Pos, "a pattern has -> between its steps, and a sequence commas; they cannot be mixed")
		}
		p.separator, p.Sequence = link.Separator, link.Separator == ","
		p.step(link.Step)
	}
}

func (p *patternChecker) step(tree *syntax.Step) {
	if tree.Every {
		if p.every != nil {
			fail(tree.Pos, `"every" inside "every" is not supported`)
		}
		p.every = &Group{First: len(p.Steps)}
	}
	if tree.Group != nil {
		p.chain(tree.Group)
	} else if len(p.Steps) == maxSteps {
		fail(tree.Pos, "this step is over the limit of %d", maxSteps)
	} else {
		p.Steps = append(p.Steps, p.single(tree))
	}
	if tree.Every {
		p.every.Last = len(p.Steps) - 1
		p.every.Optional = !slices.ContainsFunc(p.Steps[p.every.First:], func(s Step) bool { return s.Min > 0 })
		p.every = nil
	}
}

func (p *patternChecker) single(tree *syntax.Step) Step {
	step, terms := Step{Either: tree.Logic == "or", Min: 1, Max: 1, Every: p.every}, []*syntax.Term{tree.Left}
	if tree.Right != nil {
		terms = append(terms, tree.Right)
	}
	for i, term := range terms {
		if term.Absent && term.For == nil && (tree.Logic != "and" || terms[1-i].Absent) {
			fail(term.Pos, `"not" needs a time, as in: not S for 10 min. Only "not S and e = T" can do without`)
		} else if term.Count != nil && (term.Absent || tree.Right != nil) {
			fail(term.Count.Pos, `a step with "not", "and" or "or" cannot have a count`)
		} else if term.Count != nil {
			step.Min, step.Max = counts(term.Count)
		}
		step.Slots, p.q.Sources = append(step.Slots, len(p.q.Sources)), append(p.q.Sources, p.source(term))
	}
	for i, slot := range step.Slots {
		source := p.q.Sources[slot]
		if source.handle(terms[i], p.scope(p.q.Sources, slot)); source.Window.Kind != 0 {
			fail(terms[i].Pos, `a step cannot have a window; "within" bounds the whole pattern`)
		}
		source.Match = takeApart(source.Before, Candidate, p.settled)
	}
	return step
}

// settled reports whether a reference is to an event that an earlier step is sure to have kept by the time it is passed.
func (p *patternChecker) settled(e *Expr) bool {
	return slices.ContainsFunc(p.Steps, func(s Step) bool {
		return slices.Contains(s.Slots, e.Slot) && (s.Min == s.Max || e.Pick.FromFirst && e.Pick.N < s.Min)
	})
}

func (p *patternChecker) source(term *syntax.Term) *Source {
	source := &Source{Stream: p.stream(term.Stream), Absent: term.Absent, Counted: term.Count != nil}
	switch {
	case term.Alias != nil || term.Unidirectional:
		fail(term.Pos, `a step is named as in e1 = S; "as" and "unidirectional" are for joins`)
	case term.Absent && term.Event != nil:
		fail(term.Event.Pos, "an event that does not come can have no name")
	case term.For != nil && !term.Absent:
		fail(term.For.Pos, `"for" goes only with "not"`)
	case term.For != nil:
		source.For = positive(term.For.Pos, span(term.For))
	case term.Event != nil:
		source.Alias = term.Event.String()
	}
	return source
}

func counts(count *syntax.Count) (least, most int) {
	switch count.Sign {
	case "*":
		return 0, math.MaxInt32
	case "+":
		return 1, math.MaxInt32
	case "?":
		return 0, 1
	}
	least = natural(count.Pos, count.Min, 0)
	if most = least; count.Range {
		most = natural(count.Pos, count.Max, math.MaxInt32)
	}
	if most < max(1, least) {
		fail(count.Pos, "the most of a count must be at least 1, and no less than its least")
	}
	return least, most
}
