// Package syntax parses SiddhiQL into a tree with positions. It knows nothing of names or types.
package syntax

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"
)

const (
	// MaxBytes is the longest text that is parsed.
	MaxBytes = 256 << 10
	// maxDepth is how deeply brackets and partitions may nest.
	maxDepth = 100
)

// A Position has a Line and a Column, both from 1.
type Position = lexer.Position

// An Error is a fault at one place of a text.
type Error struct {
	Pos     Position
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("%d:%d: %s", e.Pos.Line, e.Pos.Column, e.Message) }

// Errorf returns an Error.
func Errorf(at Position, format string, args ...any) *Error {
	return &Error{at, fmt.Sprintf(format, args...)}
}

type (
	keyword  string // In lower case.
	unquoted string
)

func (k *keyword) Capture(tokens []string) error {
	*k = keyword(strings.ToLower(tokens[0]))
	return nil
}

func (u *unquoted) Capture(tokens []string) error {
	text := tokens[0]
	if len(text) >= 6 && strings.HasPrefix(text, `"""`) {
		text = text[3 : len(text)-3]
	} else if strings.ContainsAny(text[:1], "'\"`") {
		text = text[1 : len(text)-1]
	}
	*u = unquoted(text)
	return nil
}

// NameAt returns a name that the text implies at a place.
func NameAt(at Position, text string) Name { return Name{at, unquoted(text)} }

func (n Name) String() string { return string(n.Text) }

func (n StreamName) String() string { return n.Mark + n.Name.String() }

var parser = sync.OnceValue(func() *participle.Parser[App] {
	tokens := lexer.MustSimple([]lexer.SimpleRule{
		{Name: "space", Pattern: `[\s\p{Zs}\x{FEFF}]+|--[^\r\n]*|/\*(?s:.*?)(?:\*/|\z)`},
		{Name: "Word", Pattern: `[A-Za-z_]\w*`},
		{Name: "Quoted", Pattern: "`[^`\r\n]+`"},
		{Name: "String", Pattern: `"""(?s:.*?)"""|"[^"\r\n]*"|'[^'\r\n]*'`},
		// This takes some units that SiddhiQL lacks, so that the checker can name the right ones.
		{Name: "Duration", Pattern: `\d+(?:\.\d+)?\s*(?i:(?:(?:milli)?sec(?:ond)?|min(?:ute)?|hour|hr|day|week|month|year)s?|ms|[smh])\b`},
		{Name: "Number", Pattern: `(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?(?:[lLfFdD]\b)?`},
		{Name: "Sign", Pattern: `->|[<>=!]=|(?s:.)`},
	})
	return participle.MustBuild[App](participle.Lexer(tokens), participle.CaseInsensitive("Word"), participle.UseLookahead(0))
})

// Parse returns the tree of a text, or its first fault.
func Parse(text string) (*App, *Error) {
	start := Position{Line: 1, Column: 1}
	if len(text) > MaxBytes {
		return nil, Errorf(start, "the text is over the limit of %d KiB", MaxBytes>>10)
	} else if !utf8.ValidString(text) {
		return nil, Errorf(start, "the text is not UTF-8; save it as that")
	}
	tokens, err := parser().Lex("", strings.NewReader(text))
	if err != nil {
		return nil, Errorf(start, "%v", err)
	} else if fault := checkDepth(tokens); fault != nil {
		return nil, fault
	}
	app, err := parser().ParseString("", text)
	if fault := participle.Error(nil); errors.As(err, &fault) {
		return nil, explain(fault, tokens)
	}
	return app, nil
}

// checkDepth comes first, since the parser recurses.
func checkDepth(tokens []lexer.Token) *Error {
	depth, partitions := 0, 0
	for i, token := range tokens {
		switch {
		case token.Value == "(" || token.Value == "[":
			depth++
		case token.Value == ")" || token.Value == "]":
			depth = max(0, depth-1)
		case i > 0 && tokens[i-1].Value == ")" && strings.EqualFold(token.Value, "begin"):
			partitions++ // Their ends are not counted, because "end" can be a name.
		}
		if depth > maxDepth {
			return Errorf(token.Pos, "brackets nest more than %d deep", maxDepth)
		} else if partitions > maxDepth {
			return Errorf(token.Pos, "there are more than %d partitions", maxDepth)
		}
	}
	return nil
}

// These words explain an error that is at them. Most start a part of SiddhiQL that the grammar leaves out.
var explanations = map[string]string{
	"output": `"output" rate limits are not supported; @alert(suppress = '10 min') holds back repeats`,
	"delete": `"delete" is not supported, since tables are not`,
	"update": `"update" is not supported, since tables are not`,
	"in":     `"in" is not supported, since tables are not`,
	"per":    `"per" is not supported, since aggregations are not`,
	"return": `"return" is not supported; insert into a stream`,
	"where":  `there is no "where"; a filter follows its stream, as in S[price > 10]`,
	"=":      `unexpected "="; equality is ==`,
	"&":      `unexpected "&"; write "and"`,
	"|":      `unexpected "|"; write "or"`,
	"!":      `unexpected "!"; write "not"`,
	"within": `"within" comes once, after the whole pattern and outside its brackets`,
	"select": `unexpected "select"; it comes after "from" and its streams, and before "group by"`,
	"‘":      "this is a typographic quote; write '",
	"“":      `this is a typographic quote; write "`,
	"'":      "this string does not end on its line",
	`"`:      "this string does not end on its line",
}

var firstExpected = regexp.MustCompile(`\(expected ("[^"]+")`)

func explain(fault participle.Error, tokens []lexer.Token) *Error {
	at := 0
	for at < len(tokens)-1 && tokens[at].Pos.Offset < fault.Position().Offset {
		at++
	}
	token := tokens[at]
	word := func(back int) string { return strings.ToLower(tokens[max(0, at-back)].Value) }
	switch {
	case word(1) == "define" && at > 0 && !token.EOF():
		return Errorf(token.Pos, `"define %s" is not supported; only streams can be defined`, word(0))
	case word(2) == "(" && word(1) == "from":
		return Errorf(tokens[at-1].Pos, "a query inside a query is not supported; insert into a stream, and read that")
	case word(1) == "is" && word(0) == "not":
		return Errorf(token.Pos, `there is no "is not null"; write not (x is null)`)
	case word(1) == "<" && word(0) == ">":
		return Errorf(tokens[at-1].Pos, `there is no "<>"; write !=`)
	case word(1) == "insert" && slices.Contains([]string{"into", "current", "expired", "all", "events"}, word(0)),
		word(0) == "by" && (word(1) == "group" || word(1) == "order"):
		// A keyword can be a name, so the parser has taken the first of the two for what is missing.
		return Errorf(tokens[at-1].Pos, "expected a name or a value after %.40q", word(2))
	case word(0) == "->" && word(2) == "within":
		return Errorf(tokens[at-2].Pos, "%s", explanations["within"])
	case word(1) == "-" && word(2) != "last":
		return Errorf(token.Pos, "expected a value; only a number can have a sign, so write 0 - x for -x")
	case explanations[word(0)] != "":
		return Errorf(token.Pos, "%s", explanations[word(0)])
	}
	message := fmt.Sprintf("unexpected %.40q", token.Value)
	if token.EOF() {
		message = "the text ends too soon"
	}
	if expected := firstExpected.FindStringSubmatch(fault.Message()); expected != nil {
		message += "; expected " + expected[1]
	}
	return Errorf(token.Pos, "%s", message)
}
