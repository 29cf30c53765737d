package check

import (
	"reflect"
	"slices"

	"github.com/topohost/topohost/host/internal/siddhi/syntax"
)

func (c *checker) query(statement *syntax.Statement) *Query {
	annotations, tree := c.annotations(statement, "alert"), statement.Query
	if c.queries++; c.queries == maxQueries+1 {
		fail(tree.Pos, "this query is over the limit of %d", maxQueries)
	} else if c.queries > maxQueries {
		panic(abandoned{})
	}
	q := &Query{Name: tree.Into.String(), Pos: tree.Pos, Current: tree.Events != "expired", Expired: tree.Events == "expired" || tree.Events == "all"}
	if name := annotations["info"]["name"]; name != nil {
		q.Name = string(name.Value)
	}
	s := scope{width: &c.width, own: noSlot, lists: true}
	switch term := plainTerm(tree.From); {
	case tree.Join != nil && (term == nil || !isPlain(tree.Join.Right)):
		fail(tree.Join.Pos, "a pattern cannot be joined; insert it into a stream, and join that")
	case tree.Join != nil:
		c.join(q, term, tree.Join)
	case term != nil && term.Unidirectional:
		fail(term.Pos, `"unidirectional" is for one side of a join`)
	case term != nil:
		q.Sources, s.own = []*Source{c.windowed(term)}, 0
	default:
		c.pattern(q, tree)
	}
	if tree.Within != nil && q.Pattern == nil {
		fail(tree.Within.Pos, `"within" is supported only after a pattern or a sequence; elsewhere use #window.time`)
	}
	s.sources = q.Sources
	c.insert(q, tree.Into, q.check(s, tree))
	q.Alert = c.alert(annotations["alert"], q.Into)
	return q
}

func isPlain(term *syntax.Term) bool {
	return !term.Absent && term.Event == nil && term.Count == nil && term.For == nil
}

// plainTerm returns nil for a pattern.
func plainTerm(chain *syntax.Chain) *syntax.Term {
	if step := chain.First; len(chain.Rest) == 0 && !step.Every && step.Left != nil && step.Right == nil && isPlain(step.Left) {
		return step.Left
	}
	return nil
}

// windowed checks a query's only source, or a side of a join.
func (c *checker) windowed(term *syntax.Term) *Source {
	source := &Source{Stream: c.stream(term.Stream)}
	if term.Alias != nil {
		source.Alias = term.Alias.String()
	}
	source.handle(term, c.scope([]*Source{source}, 0))
	return source
}

func (s *Source) handle(term *syntax.Term, names scope) {
	for _, handler := range term.Handlers {
		switch {
		case handler.Function != nil:
			fail(handler.Function.Pos, "stream function #%s is not supported", handler.Function.Name)
		case handler.Window != nil && s.Window.Kind != 0:
			fail(handler.Window.Pos, "a stream can have only one window")
		case handler.Window != nil:
			s.Window = window(handler.Window, names)
		case s.Window.Kind == 0:
			s.Before = both(s.Before, names.condition(handler.Filter))
		default:
			s.After = both(s.After, names.condition(handler.Filter))
		}
	}
}

func (c *checker) join(q *Query, left *syntax.Term, tree *syntax.Join) {
	q.Sources = []*Source{c.windowed(left), c.windowed(tree.Right)}
	switch {
	case tree.Outer && (tree.Kind == "" || tree.Kind == "inner"):
		fail(tree.Pos, `"outer join" needs left, right or full before it`)
	case left.Unidirectional && tree.Right.Unidirectional:
		fail(tree.Right.Pos, "only one side can be unidirectional")
	case q.Sources[0].Name() == q.Sources[1].Name():
		fail(tree.Right.Pos, `both sides are called %q; tell them apart with "as"`, q.Sources[0].Name())
	case q.Sources[0].After != nil || q.Sources[1].After != nil:
		fail(tree.Pos, "in a join, a filter must come before the window")
	}
	q.Join = &Join{
		Probes:    [2]bool{!tree.Right.Unidirectional, !left.Unidirectional},
		Preserved: [2]bool{tree.Kind == "left" || tree.Kind == "full", tree.Kind == "right" || tree.Kind == "full"},
	}
	on := c.scope(q.Sources, noSlot).condition(tree.On)
	for side, source := range q.Sources {
		if source.Window.Kind == 0 {
			source.Window = Window{Kind: Sliding, Span: -1}
		}
		q.Join.On[side] = takeApart(on, side, func(e *Expr) bool { return e.Slot == 1-side })
	}
}

// check fills in the select, and returns the stream that it makes.
func (q *Select) check(s scope, tree *syntax.Query) *Stream {
	made := &Stream{Name: tree.Into.String(), Pos: tree.Into.Name.Pos, Inner: tree.Into.Mark == "#"}
	for _, r := range tree.GroupBy {
		q.GroupBy = append(q.GroupBy, s.reference(r))
	}
	if s.totals = &q.Totals; tree.Items == nil {
		var names []string
		names, q.Items = s.everything()
		for i, name := range names {
			if slices.Index(names, name) < i {
				fail(tree.Pos, `%q is in more than one stream, so list what to select, with "as"`, name)
			}
			made.add(syntax.NameAt(tree.Pos, name), q.Items[i].Type)
		}
	}
	for i, item := range tree.Items {
		q.Items = append(q.Items, s.expression(item.Expression))
		made.add(itemName(item), q.Items[i].Type)
	}
	s.items, s.lists = made, false
	q.Having = s.condition(tree.Having)
	for _, order := range tree.OrderBy {
		q.OrderBy = append(q.OrderBy, Order{q.itemFor(s, order.By), order.Direction == "desc"})
	}
	q.Offset, q.Limit = rowCount(tree.Offset, 0), rowCount(tree.Limit, -1)
	return made
}

// itemFor returns the item that "order by" means. A join or a pattern can sort by what it does not select, which becomes a further item.
func (q *Select) itemFor(s scope, r *syntax.Reference) int {
	by := s.reference(r)
	if by.Op == Item {
		return by.Index
	} else if at := slices.IndexFunc(q.Items, func(item *Expr) bool { return reflect.DeepEqual(item, by) }); at >= 0 {
		return at
	} else if s.own != noSlot {
		fail(r.Pos, `to order by %q, select it too`, lastName(r))
	}
	q.Items = append(q.Items, by)
	return len(q.Items) - 1
}

func itemName(item *syntax.Item) syntax.Name {
	if item.Name != nil {
		return *item.Name
	}
	r := item.Expression.Lone().Reference
	if r == nil {
		fail(item.Expression.Pos, `this needs a name; add "as" and one`)
	}
	return lastName(r)
}

func lastName(r *syntax.Reference) syntax.Name {
	if r.Attribute != nil {
		return *r.Attribute
	}
	return r.Name
}

func rowCount(l *syntax.Literal, otherwise int) int {
	if l == nil {
		return otherwise
	} else if l.Number == "" {
		fail(l.Pos, "this must be a number of rows")
	}
	return natural(l.Pos, l.Number, otherwise)
}

func (c *checker) insert(q *Query, name syntax.StreamName, made *Stream) {
	if q.Into = c.known(name); q.Into == nil {
		q.Into = made
		c.register(made)
	} else if q.Into.Shape() != made.Shape() {
		fail(made.Pos, "this inserts %s into %q, which since line %d is %s", made.Shape(), made.Name, q.Into.Pos.Line, q.Into.Shape())
	}
	q.Into.Written = true
	reached := map[*Stream]bool{}
	c.reach(q.Into, reached)
	for _, source := range q.Sources {
		if reached[source.Stream] {
			fail(made.Pos, "inserting into %q makes a cycle through %q, and cycles are not supported", made.Name, source.Stream.Name)
		}
		source.Stream.Read, c.feeds[source.Stream] = true, append(c.feeds[source.Stream], q.Into)
	}
}

func (c *checker) reach(from *Stream, reached map[*Stream]bool) {
	if !reached[from] {
		reached[from] = true
		for _, to := range c.feeds[from] {
			c.reach(to, reached)
		}
	}
}
