package syntax

// An Expression is operands with operators between them. Tree applies precedence.
type Expression struct {
	Pos   Position
	First *Operand     `parser:"@@"`
	Rest  []*Operation `parser:"@@*"`
}

// An Operation is an operator and what follows it.
type Operation struct {
	Pos      Position
	Operator keyword  `parser:"@( '*' | '/' | '%' | '+' | '-' | '<' | '<=' | '>' | '>=' | '==' | '!=' | 'and' | 'or' )"`
	Operand  *Operand `parser:"@@"`
}

// An Operand has one of Group, Literal, Call and Reference.
type Operand struct {
	Pos       Position
	Nots      []string    `parser:"@'not'*"`
	Group     *Expression `parser:"( '(' @@ ')'"`
	Literal   *Literal    `parser:"| @@"`
	Call      *Call       `parser:"| (?= Word ( '(' | ':' ) ) @@"`
	Reference *Reference  `parser:"| @@ )"`
	IsNull    bool        `parser:"@( 'is' 'null' )?"`
}

// A Literal has one of Text, Bool, Durations and Number.
type Literal struct {
	Pos       Position
	Text      *unquoted `parser:"  @String"`
	Bool      keyword   `parser:"| @( 'true' | 'false' )"`
	Durations []string  `parser:"| @Duration+"`
	Number    string    `parser:"| @( ( '-' | '+' )? Number )"`
}

// A Call is of a function, an aggregator or a window. Its Name includes any namespace.
type Call struct {
	Pos       Position
	Name      string        `parser:"@Word ( @':' @Word )?"`
	Star      bool          `parser:"'(' ( @'*'"`
	Arguments []*Expression `parser:"| @@ ( ',' @@ )* )? ')'"`
}

// A Reference is a name alone, or an attribute of a stream or event.
type Reference struct {
	Pos       Position
	Inner     bool   `parser:"@'#'?"`
	Name      Name   `parser:"@@"`
	Index     *Index `parser:"( '[' @@ ']' )?"`
	Attribute *Name  `parser:"( '.' @@ )?"`
}

// An Index picks one of the events that a step has collected, counting from the first or back from the Last.
type Index struct {
	Pos    Position
	Last   bool   `parser:"( @'last'"`
	Back   string `parser:"  ( '-' @Number )?"`
	Number string `parser:"| @Number )"`
}

// A Node is an Operand, or an Operator with both its sides.
type Node struct {
	Pos         Position
	Operand     *Operand
	Operator    string
	Left, Right *Node
}

var precedence = map[keyword]int{
	"or": 1, "and": 2, "==": 3, "!=": 3, "<": 4, "<=": 4, ">": 4, ">=": 4, "+": 5, "-": 5, "*": 6, "/": 6, "%": 6,
}

// Tree returns the expression with its operators grouped, from the left among equals.
func (e *Expression) Tree() *Node {
	rest := e.Rest
	var climb func(first *Operand, above int) *Node
	climb = func(first *Operand, above int) *Node {
		left := &Node{Pos: first.Pos, Operand: first}
		for len(rest) > 0 && precedence[rest[0].Operator] > above {
			next := rest[0]
			rest = rest[1:]
			left = &Node{Pos: next.Pos, Operator: string(next.Operator), Left: left, Right: climb(next.Operand, precedence[next.Operator])}
		}
		return left
	}
	return climb(e.First, 0)
}

// Lone returns the operand of an expression that is nothing more, or else an empty one.
func (e *Expression) Lone() *Operand {
	if len(e.Rest) > 0 || len(e.First.Nots) > 0 || e.First.IsNull {
		return &Operand{Pos: e.Pos}
	}
	return e.First
}
