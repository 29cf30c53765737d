package syntax

import "github.com/alecthomas/participle/v2/lexer"

// The grammar is wider than SiddhiQL, so that the checker can say what is wrong with a near miss.
// The parser never backtracks: a (?= ) group looks ahead wherever a keyword could also be a name.

// An App is a whole text.
type App struct {
	Statements []*Statement `parser:"( @@ | ';' )*"`
}

// A Statement has one of Definition, Partition and Query.
type Statement struct {
	Tokens      []lexer.Token
	Annotations []*Annotation `parser:"@@*"`
	Definition  *Definition   `parser:"( @@"`
	Partition   *Partition    `parser:"| @@"`
	Query       *Query        `parser:"| @@ )"`
}

// A Name may have been written in backquotes.
type Name struct {
	Pos  Position
	Text unquoted `parser:"@( Word | Quoted )"`
}

// An Annotation is @name(…), or @app:name(…).
type Annotation struct {
	Pos      Position
	Name     string     `parser:"'@' @Word ( @':' @Word )?"`
	Elements []*Element `parser:"( '(' @@ ( ',' @@ )* ')' )?"`
}

// An Element of an annotation is a value, perhaps with a key, or another annotation.
type Element struct {
	Pos    Position
	Nested *Annotation `parser:"  @@"`
	Key    string      `parser:"| ( @Word ( @( '.' | '-' | ':' ) @Word )* '=' )?"`
	Value  unquoted    `parser:"  @String"`
}

// A Definition declares a stream.
type Definition struct {
	Name       Name         `parser:"'define' 'stream' @@"`
	Attributes []*Attribute `parser:"'(' @@ ( ',' @@ )* ')'"`
}

// An Attribute is one of a stream's columns.
type Attribute struct {
	Name Name `parser:"@@"`
	Type Name `parser:"@@"`
}

// A Partition runs its queries once for each key.
type Partition struct {
	Keys       []*Key       `parser:"'partition' 'with' '(' @@ ( ',' @@ )* ')'"`
	Statements []*Statement `parser:"'begin' ( @@ | ';' )+ 'end'"`
}

// A Key is an expression, or ranges with labels.
type Key struct {
	Ranges []*Range `parser:"@@ ( 'or' @@ )*"`
	Stream Name     `parser:"'of' @@"`
}

// A Range is a condition with a label, or without one a key's expression.
type Range struct {
	Expression *Expression `parser:"@@"`
	Label      *unquoted   `parser:"( 'as' @String )?"`
}

// A Query reads from streams and inserts into one.
type Query struct {
	Pos     Position
	From    *Chain       `parser:"'from' @@"`
	Join    *Join        `parser:"@@?"`
	Within  *Literal     `parser:"( 'within' @@ )?"`
	Items   []*Item      `parser:"( 'select' ( '*' | @@ ( ',' @@ )* ) )?"`
	GroupBy []*Reference `parser:"( 'group' 'by' @@ ( ',' @@ )* )?"`
	Having  *Expression  `parser:"( 'having' @@ )?"`
	OrderBy []*Order     `parser:"( 'order' 'by' @@ ( ',' @@ )* )?"`
	Limit   *Literal     `parser:"( 'limit' @@ )?"`
	Offset  *Literal     `parser:"( 'offset' @@ )?"`
	Events  keyword      `parser:"'insert' ( @( 'current' | 'expired' | 'all' ) 'events' | 'events' )?"`
	Into    StreamName   `parser:"'into' @@"`
}

// A StreamName has the Mark # if the stream is private to a partition's key, or ! for a fault stream.
type StreamName struct {
	Mark string `parser:"@( '#' | '!' )?"`
	Name Name   `parser:"@@"`
}

// A Chain is the steps of a pattern or a sequence. A plain stream is a chain of one.
type Chain struct {
	First *Step   `parser:"@@"`
	Rest  []*Link `parser:"@@*"`
}

// A Link joins a step to the one before, with -> in a pattern and a comma in a sequence.
type Link struct {
	Pos       Position
	Separator string `parser:"@( '->' | ',' )"`
	Step      *Step  `parser:"@@"`
}

// A Step is a Group, or one Term, or two with "and" or "or".
type Step struct {
	Pos   Position
	Every bool    `parser:"( (?! 'every' '=' ) @'every' )?"`
	Group *Chain  `parser:"( '(' @@ ')'"`
	Left  *Term   `parser:"| @@"`
	Logic keyword `parser:"  ( @( 'and' | 'or' )"`
	Right *Term   `parser:"    @@ )? )"`
}

// A Term is one use of a stream.
type Term struct {
	Pos            Position
	Absent         bool       `parser:"@'not'?"`
	Event          *Name      `parser:"( (?= ( Word | Quoted ) '=' ) @@ '=' )?"`
	Stream         StreamName `parser:"@@"`
	Handlers       []*Handler `parser:"@@*"`
	Count          *Count     `parser:"@@?"`
	For            *Literal   `parser:"( 'for' @@ )?"`
	Alias          *Name      `parser:"( 'as' @@ )?"`
	Unidirectional bool       `parser:"@'unidirectional'?"`
}

// A Handler has one of a Filter, a Window and a stream Function.
type Handler struct {
	Filter   *Expression `parser:"  (?= '#'? '[' ) '#'? '[' @@ ']'"`
	Window   *Call       `parser:"| (?= '#' 'window' '.' ) '#' 'window' '.' @@"`
	Function *Call       `parser:"| '#' @@"`
}

// A Count is <n>, <n:m> with either left out, or one of the Signs * + ?.
type Count struct {
	Pos   Position
	Sign  string `parser:"  @( '*' | '+' | '?' )"`
	Min   string `parser:"| '<' @Number?"`
	Range bool   `parser:"  ( @':'"`
	Max   string `parser:"    @Number? )? '>'"`
}

// A Join is the second side of one.
type Join struct {
	Pos   Position
	Kind  keyword     `parser:"(?= 'left' | 'right' | 'full' | 'inner' | 'outer' | 'join' ) @( 'left' | 'right' | 'full' | 'inner' )?"`
	Outer bool        `parser:"@'outer'? 'join'"`
	Right *Term       `parser:"@@"`
	On    *Expression `parser:"( 'on' @@ )?"`
}

// An Item is one of a select's.
type Item struct {
	Expression *Expression `parser:"@@"`
	Name       *Name       `parser:"( 'as' @@ )?"`
}

// An Order is one attribute to sort by.
type Order struct {
	By        *Reference `parser:"@@"`
	Direction keyword    `parser:"@( 'asc' | 'desc' )?"`
}
