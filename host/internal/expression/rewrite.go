package expression

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/builtin"
	"github.com/expr-lang/expr/conf"

	"github.com/topohost/topohost/host/option"
)

// A rewriter turns fields, operators and our functions into calls of Go functions, from the leaves up.
type rewriter struct {
	*Expression
	reporter option.Reporter
	config   *conf.Config
	failed   bool

	notFields map[ast.Node]bool // Names of variables and functions.
	made      map[ast.Node]bool // The calls that it made, and whether each is sure to give text.
	variables map[ast.Node]*ast.VariableDeclaratorNode
}

type visitor func(node *ast.Node)

func (v visitor) Visit(node *ast.Node) { v(node) }

// rewrite reports whether the expression can be compiled.
func rewrite(reporter option.Reporter, e *Expression, config *conf.Config, root *ast.Node) bool {
	r := &rewriter{
		Expression: e, reporter: reporter, config: config,
		notFields: map[ast.Node]bool{}, made: map[ast.Node]bool{}, variables: map[ast.Node]*ast.VariableDeclaratorNode{},
	}
	ast.Walk(root, visitor(r.findOtherNames))
	ast.Walk(root, r)
	return !r.failed
}

func (r *rewriter) findOtherNames(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.CallNode:
		r.notFields[n.Callee] = true
	case *ast.MemberNode:
		r.notFields[n.Node] = r.notFields[n.Node] || isName(n.Node, "$env")
	case *ast.VariableDeclaratorNode:
		// The library refuses a variable called count or max, which a field may well be.
		name := n.Name
		n.Name = fmt.Sprint("$", name, " ", n.Location().From)
		ast.Walk(&n.Expr, visitor(func(inner *ast.Node) {
			if isName(*inner, name) && !r.notFields[*inner] {
				(*inner).(*ast.IdentifierNode).Value, r.notFields[*inner], r.variables[*inner] = n.Name, true, n
			}
		}))
	}
}

func isName(node ast.Node, name string) bool {
	identifier, ok := node.(*ast.IdentifierNode)
	return ok && identifier.Value == name
}

func (r *rewriter) Visit(node *ast.Node) {
	if _, made := r.made[*node]; made {
		return // The parser shares b between the halves of a < b < c.
	}
	var replacement ast.Node
	switch n := (*node).(type) {
	case *ast.IdentifierNode:
		if !r.notFields[n] {
			replacement = r.field(n.Value)
		}
	case *ast.MemberNode:
		if isName(n.Node, "$env") {
			replacement = r.namedField(n.Property)
		}
	case *ast.UnaryNode:
		replacement = r.unary(n)
	case *ast.BinaryNode:
		replacement = r.binary(n)
	case *ast.ConditionalNode:
		n.Cond = r.condition(n.Cond)
	case *ast.SliceNode:
		if !n.Optional {
			replacement = r.apply(func(args ...any) (any, error) { return slice(args[0], args[1], args[2]) }, n.Node, orNil(n.From), orNil(n.To))
		}
	case *ast.PredicateNode:
		n.Node = r.apply(func(args ...any) (any, error) { return args[0], r.step() }, n.Node)
	case *ast.BuiltinNode:
		replacement = r.builtin(n)
	case *ast.CallNode:
		if name, ok := n.Callee.(*ast.IdentifierNode); ok {
			replacement = r.function(name.Value, n.Arguments)
		} else {
			r.problem("Write lower(x), not x.lower(); for the parts of a time, formatTime(x, '%H').", "values have no methods")
		}
	}
	if replacement != nil {
		ast.Patch(node, replacement)
	}
}

func orNil(node ast.Node) ast.Node {
	if node == nil {
		return new(ast.NilNode)
	}
	return node
}

func (r *rewriter) problem(hint, format string, args ...any) {
	r.failed = true
	r.reporter.Problem(r.source, hint, format, args...)
}

// apply returns a call of f.
func (r *rewriter) apply(f call, args ...ast.Node) ast.Node {
	name := &ast.IdentifierNode{Value: fmt.Sprint("$", len(r.config.Functions))}
	r.config.Functions[name.Value] = &builtin.Function{Name: name.Value, Func: f}
	node := &ast.CallNode{Callee: name, Arguments: args}
	r.notFields[name], r.made[node] = true, false
	return node
}

var plainName = regexp.MustCompile(`^[\pL_$][\pL\p{Nd}_$]*$`)

func (r *rewriter) position(field string) int {
	for nth, name := range slices.Backward(r.more) {
		if name == field {
			return len(r.input.Fields) + nth
		}
	}
	return r.input.Find(field)
}

func (r *rewriter) field(name string) ast.Node {
	at := r.position(name)
	switch {
	case at < 0 && name == "null":
		return new(ast.NilNode)
	case at < 0 && r.input.Unknown:
		r.failed = true
		return nil
	case at < 0:
		hint := r.input.Suggest(name)
		if nearest := option.Nearest(name, r.more); nearest != "" && option.Nearest(name, r.input.Fields) == "" {
			hint += fmt.Sprintf(" Did you mean %q?", nearest)
		}
		if odd := slices.IndexFunc(r.input.Fields, func(f string) bool { return strings.Contains(f, name) && !plainName.MatchString(f) }); odd >= 0 {
			hint += fmt.Sprintf(" Write field('%s') for a name like that.", r.input.Fields[odd])
		} else if option.Nearest(name, slices.Concat(r.input.Fields, r.more)) == "" {
			hint += fmt.Sprintf(" Text needs quotes: '%s'.", name)
		}
		r.problem(hint, "the expression uses field %q, which %s does not emit", name, r.input)
		return nil
	}
	if !slices.Contains(r.Uses, at) {
		r.Uses = append(r.Uses, at)
	}
	e, nth := r.Expression, slices.Index(r.Uses, at)
	return r.apply(func(...any) (any, error) { return decode(e.values[nth]), nil })
}

func (r *rewriter) namedField(name ast.Node) ast.Node {
	literal, ok := name.(*ast.StringNode)
	if !ok {
		r.problem("Write field('Order Date').", "a field's name must be given in quotes, not calculated")
		return nil
	}
	return r.field(literal.Value)
}
