// Package check turns SiddhiQL's syntax into an App that can be run, or says what is wrong with it.
package check

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/topohost/topohost/host/internal/siddhi/syntax"
	"github.com/topohost/topohost/host/internal/siddhi/value"
	"github.com/topohost/topohost/host/option"
)

// The limits of one text.
const (
	maxQueries    = 1000
	maxAttributes = 1000
	maxSteps      = 100
	maxWidth      = 200_000
)

// Text parses and checks a text. It returns the first fault of each statement.
func Text(text string) (*App, []*syntax.Error) {
	tree, fault := syntax.Parse(text)
	if fault != nil {
		return nil, []*syntax.Error{fault}
	}
	c := &checker{app: new(App), unsound: map[string]bool{}, feeds: map[*Stream][]*Stream{}}
	for _, statement := range tree.Statements {
		if d := statement.Definition; d != nil {
			c.try(d.Name.String(), func() { c.define(statement) })
		}
	}
	for _, statement := range tree.Statements {
		if statement.Definition == nil {
			c.try("", func() { c.block(statement) })
		}
	}
	if len(c.faults) == 0 && len(c.app.Blocks) == 0 {
		c.faults = append(c.faults, syntax.Errorf(syntax.Position{Line: 1, Column: 1}, "there is no query, such as: from S[price > 10] insert into T"))
	}
	if len(c.faults) > 0 {
		slices.SortStableFunc(c.faults, func(a, b *syntax.Error) int { return a.Pos.Offset - b.Pos.Offset })
		return nil, c.faults
	}
	c.defaultAlerts()
	return c.app, nil
}

type checker struct {
	app     *App
	faults  []*syntax.Error
	unsound map[string]bool // The streams of statements with faults.
	inner   map[string]*Stream
	feeds   map[*Stream][]*Stream
	queries int
	width   width
	// severity is that of @app:severity.
	severity string
}

// An abandoned statement unwinds to try, so that each check need not pass errors up. Its fault is nil if it only follows from another.
type abandoned struct{ fault *syntax.Error }

func fail(at syntax.Position, format string, args ...any) {
	panic(abandoned{&syntax.Error{Pos: at, Message: strings.TrimSuffix(fmt.Sprintf(format, args...), ". ")}})
}

// try checks the statement that makes a stream.
func (c *checker) try(stream string, check func()) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case abandoned:
			if c.unsound[stream] = true; cause.fault != nil {
				c.faults = append(c.faults, cause.fault)
			}
		default:
			panic(cause)
		}
	}()
	check()
}

func (c *checker) define(statement *syntax.Statement) {
	c.annotations(statement)
	d := statement.Definition
	stream := &Stream{Name: d.Name.String(), Pos: d.Name.Pos, Defined: true}
	for _, attribute := range d.Attributes {
		t := value.TypeNamed(attribute.Type.String())
		if t == value.Null {
			fail(attribute.Type.Pos, "there is no type %q. %s", attribute.Type, option.Suggest(attribute.Type.String(), "The types are", value.TypeNames))
		}
		stream.add(attribute.Name, t)
	}
	if earlier := c.app.Stream(stream.Name); earlier == nil {
		c.register(stream)
	} else if earlier.Shape() != stream.Shape() {
		fail(d.Name.Pos, "stream %q is defined differently on line %d", stream.Name, earlier.Pos.Line)
	}
}

func (s *Stream) add(name syntax.Name, t value.Type) {
	if slices.Contains(s.Attributes, name.String()) {
		fail(name.Pos, `stream %q would have two attributes called %q`, s.Name, name)
	} else if len(s.Attributes) == maxAttributes {
		fail(name.Pos, "stream %q is over the limit of %d attributes", s.Name, maxAttributes)
	}
	s.Attributes, s.Types = append(s.Attributes, name.String()), append(s.Types, t)
}

// Shape returns the attributes as a definition lists them.
func (s *Stream) Shape() string {
	var parts []string
	for i, name := range s.Attributes {
		parts = append(parts, name+" "+s.Types[i].String())
	}
	return "(" + strings.Join(parts, ", ") + ")"
}

func (c *checker) register(stream *Stream) {
	stream.Index, c.app.Streams = len(c.app.Streams), append(c.app.Streams, stream)
	if stream.Inner {
		c.inner[stream.Name] = stream
	}
}

// known returns a stream if there is one by now.
func (c *checker) known(name syntax.StreamName) *Stream {
	switch {
	case name.Mark == "!":
		fail(name.Name.Pos, "fault streams such as %s are not supported; an event that cannot be read becomes a dead letter", name)
	case name.Mark == "#" && c.inner == nil:
		fail(name.Name.Pos, "%s is an inner stream, which only a partition can have", name)
	case name.Mark == "#":
		return c.inner[name.String()]
	}
	return c.app.Stream(name.String())
}

func (c *checker) stream(name syntax.StreamName) *Stream {
	stream := c.known(name)
	if stream == nil && c.unsound[name.String()] {
		panic(abandoned{})
	} else if stream == nil {
		var names []string
		for _, s := range c.app.Streams {
			names = append(names, s.Name)
		}
		fail(name.Name.Pos, "stream %q is not defined, and no earlier query inserts into it. %s", name, option.Suggest(name.String(), "The streams are", names))
	}
	c.width.add(name.Name.Pos, len(stream.Types))
	return stream
}

// A width counts the attributes of each use of a stream and of each *. A few letters can stand for a thousand.
type width int

func (w *width) add(at syntax.Position, attributes int) {
	if *w > maxWidth {
		panic(abandoned{})
	} else if *w += width(attributes); *w > maxWidth {
		fail(at, "the streams that the queries read have over %d attributes in all, which is the limit", maxWidth)
	}
}

func (c *checker) block(statement *syntax.Statement) {
	block, statements := new(Block), []*syntax.Statement{statement}
	if c.inner = nil; statement.Partition != nil {
		block.Purge = purge(c.annotations(statement, "purge"))
		block.Keys, statements, c.inner = c.keys(statement.Partition), statement.Partition.Statements, map[string]*Stream{}
	}
	for _, inside := range statements {
		if inside.Query == nil {
			fail(inside.Tokens[0].Pos, "a partition can hold only queries")
		}
		c.try(inside.Query.Into.String(), func() { block.Queries = append(block.Queries, c.query(inside)) })
	}
	block.Identity, c.app.Blocks = identity(statement, block), append(c.app.Blocks, block)
}

func (c *checker) keys(partition *syntax.Partition) map[*Stream][]Key {
	keys := map[*Stream][]Key{}
	for _, key := range partition.Keys {
		stream := c.stream(syntax.StreamName{Name: key.Stream})
		if keys[stream] != nil {
			fail(key.Stream.Pos, "stream %q has two keys; join them in one, with str:concat", stream.Name)
		}
		s := c.scope([]*Source{{Stream: stream}}, 0)
		for _, r := range key.Ranges {
			if r.Label != nil {
				keys[stream] = append(keys[stream], Key{s.condition(r.Expression), constant(value.OfString(string(*r.Label)))})
			} else if len(key.Ranges) > 1 {
				fail(r.Expression.Pos, "this range needs a label, as in: price < 10 as 'low'")
			} else {
				keys[stream] = []Key{{Value: s.expression(r.Expression)}}
			}
		}
	}
	return keys
}

// identity is stored with state, so what goes into it cannot change.
func identity(statement *syntax.Statement, block *Block) string {
	hash := sha256.New()
	var words []string
	for _, token := range statement.Tokens {
		words = append(words, token.Value)
	}
	for ; len(words) > 0; words = words[1:] {
		if words = skipAnnotations(words); words[0] != ";" {
			fmt.Fprintf(hash, "%q", words[0])
		}
	}
	for _, query := range block.Queries {
		for _, source := range query.Sources {
			fmt.Fprint(hash, source.Stream.Shape())
		}
	}
	return string(hash.Sum(nil)[:16])
}

func skipAnnotations(words []string) []string {
	for words[0] == "@" {
		if words = words[2:]; words[0] == ":" {
			words = words[2:]
		}
		for depth := 0; words[0] == "(" || depth > 0; words = words[1:] {
			depth += map[string]int{"(": 1, ")": -1}[words[0]]
		}
	}
	return words
}
