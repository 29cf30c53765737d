// Package expression evaluates the expressions of a topology file against tuples.
//
// The language is that of expr-lang/expr, with its operators replaced, because
// CSV and logs give numbers as text. Text is read as a number wherever one is
// needed; where it could mean two things, the tuple fails and the error says how
// to choose. An expression sees the fields that it names and nothing else.
package expression

import (
	"errors"
	"fmt"
	"strings"

	"github.com/expr-lang/expr/checker"
	"github.com/expr-lang/expr/compiler"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/tuple"
)

const (
	maxSourceBytes = 64 << 10
	maxNodes       = 10_000
	// These bound one evaluation.
	maxItems = 4 << 20  // Made by the library's functions: items of lists, and bytes added to text.
	maxBytes = 64 << 20 // Of joined text, and of a result.
	maxSteps = 10_000_000
)

// Shape is that of an expression in a topology file.
func Shape() option.Shape { return option.Scalar().Called("expression") }

// Declare declares an option that holds an expression.
func Declare(spec *option.Spec, to **option.Value, name, doc string) *option.Option {
	return spec.Func(name, doc, func(v *option.Value) error {
		if v.Kind == option.List || v.Kind == option.Object {
			return fmt.Errorf("must be an expression in quotes, not %s", v)
		}
		*to = v
		return nil
	}).Shaped(Shape()).More("See [expressions](expressions.md).")
}

// An Expression is compiled for the fields of one input. It is not safe for concurrent use: each task takes a Clone.
type Expression struct {
	// Uses are the positions of the fields that it names.
	Uses []int

	source  *option.Value
	input   component.Input
	more    []string
	program *vm.Program
	machine vm.VM

	values       []tuple.Value // One for each of Uses.
	steps, bytes int
}

// Compile reports what is wrong with source, and then returns nil. more
// are fields after those of the input. Each hides any earlier one of its name.
func Compile(r option.Reporter, source *option.Value, input component.Input, more ...string) *Expression {
	switch {
	case source.Kind == option.Broken:
		return nil
	case source.Kind == option.List || source.Kind == option.Object || strings.TrimSpace(source.Text) == "":
		r.Problem(source, `Write one in quotes, such as "price * quantity". Text needs quotes of its own: "'EUR'".`, "%s is not an expression", source)
		return nil
	case len(source.Text) > maxSourceBytes:
		r.Problem(source, "Use a function for so much.", "the expression is over the limit of %d KiB", maxSourceBytes>>10)
		return nil
	}
	e := &Expression{source: source, input: input, more: more, machine: vm.VM{MemoryBudget: maxItems}}
	config := conf.New(map[string]any{})
	config.MaxNodes = maxNodes
	tree, err := parser.ParseWithConfig(source.Text, config)
	if err == nil {
		if !rewrite(r, e, config, &tree.Node) {
			return nil
		}
		_, err = checker.Check(tree, config)
	}
	if err == nil {
		e.program, err = compiler.Compile(tree, config)
	}
	if err != nil {
		message, hint := explainSyntax(err)
		r.Problem(source, hint, "the expression is wrong: %s", message)
		return nil
	}
	e.values = make([]tuple.Value, len(e.Uses))
	return e
}

var sqlHints = map[string]string{
	"is":      "Write x == null, or x == '' for an empty cell.",
	"like":    "Write x contains 'a', x startsWith 'a' or x matches '^a'.",
	"between": "Write 1 <= x <= 9.",
}

func explainSyntax(err error) (message, hint string) {
	var placed *file.Error
	if !errors.As(err, &placed) {
		return err.Error(), ""
	}
	if message = placed.Message; placed.Snippet != "" {
		message += fmt.Sprintf(", at character %d", placed.From+1)
	}
	_, word, _ := strings.Cut(strings.ToLower(placed.Message), "unexpected token identifier")
	switch fromSQL := sqlHints[strings.Trim(word, `(")`)]; {
	case strings.Contains(message, `Operator("=")`):
		hint = "Compare with ==."
	case fromSQL != "":
		hint = fromSQL
	case strings.Contains(message, "unexpected token Identifier"):
		hint = "Conditions are joined with and, or and not, in lower case. A field with spaces in its name is written field('Order Date')."
	}
	return message, hint
}

// Clone returns the same expression, for another goroutine.
func (e *Expression) Clone() *Expression {
	return Compile(option.NewReporter(), e.source, component.Input{Stream: e.input.Stream}, e.more...)
}

// Load gives the expression its next tuple. more are the values of the fields after those of in.
func (e *Expression) Load(in *tuple.Batch, row int, more []tuple.Value) {
	for i, field := range e.Uses {
		if field < in.Width() {
			e.values[i] = in.Value(row, field)
		} else {
			e.values[i] = more[field-in.Width()]
		}
	}
}

// Append appends the expression's value. An error is the fault of the tuple.
func (e *Expression) Append(dst []byte) ([]byte, error) {
	result, err := e.run()
	if err == nil {
		dst, err = appendValue(dst, result, len(dst)+maxBytes, 0)
	}
	return dst, e.explain(err)
}

// Holds reports whether the expression is true. An error is the fault of the tuple.
func (e *Expression) Holds() (holds bool, err error) {
	result, err := e.run()
	if err == nil {
		holds, err = truth(result)
	}
	return holds, e.explain(err)
}

func (e *Expression) run() (any, error) {
	e.steps, e.bytes = 0, 0
	return e.machine.Run(e.program, nil)
}

func (e *Expression) explain(err error) error {
	if err == nil {
		return nil
	}
	cause := err.Error()
	if placed, ok := errors.AsType[*file.Error](err); ok {
		cause = placed.Message
	}
	const mostShown = 200
	return fmt.Errorf("%.*s: %s", mostShown, e.source.Text, cause)
}

// step counts a turn of a loop. Loops within loops take time without taking memory.
func (e *Expression) step() error {
	if e.steps++; e.steps > maxSteps {
		return fmt.Errorf("it takes over the limit of %d steps", maxSteps)
	}
	return nil
}

// spend counts text that is about to be made.
func (e *Expression) spend(bytes int) error {
	if e.bytes += bytes; e.bytes > maxBytes {
		return errTooLarge
	}
	return nil
}
