package expression

import (
	"fmt"
	"slices"

	"github.com/expr-lang/expr/ast"
)

// isText reports whether the expression makes node text, whatever the tuple holds.
func (r *rewriter) isText(node ast.Node) bool {
	switch n := node.(type) {
	case *ast.StringNode:
		return true
	case *ast.BuiltinNode:
		return slices.Contains([]string{"upper", "lower", "join", "repeat", "toBase64", "type"}, n.Name)
	case *ast.IdentifierNode:
		return r.variables[n] != nil && r.isText(r.variables[n].Value)
	case *ast.ConditionalNode:
		return r.isText(n.Exp1) && r.isText(n.Exp2)
	}
	return r.made[node]
}

// ordersAsText leaves out '100' and '2024-01-09', which are ordered by what they spell.
func (r *rewriter) ordersAsText(node ast.Node) bool {
	if literal, ok := node.(*ast.StringNode); ok {
		return !looksNumeric(literal.Value)
	}
	return r.isText(node)
}

func (r *rewriter) condition(node ast.Node) ast.Node {
	return r.apply(func(args ...any) (any, error) { return truth(args[0]) }, node)
}

// asText turns numbers into their digits, for the library's operators and functions on text.
func (r *rewriter) asText(node ast.Node) ast.Node {
	if r.isText(node) {
		return node
	}
	return r.apply(func(args ...any) (any, error) { return r.text(args[0]) }, node)
}

func (r *rewriter) unary(n *ast.UnaryNode) ast.Node {
	if n.Operator == "not" || n.Operator == "!" {
		n.Node = r.condition(n.Node)
		return nil
	}
	return r.apply(func(args ...any) (any, error) { return arithmetic(n.Operator[0], 0, args[0]) }, n.Node)
}

func (r *rewriter) binary(n *ast.BinaryNode) ast.Node {
	r.checkQuotedField(n)
	e, operator := r.Expression, n.Operator
	asText := r.isText(n.Left) || r.isText(n.Right)
	switch operator {
	case "and", "&&", "or", "||":
		n.Left, n.Right = r.condition(n.Left), r.condition(n.Right)
	case "contains", "startsWith", "endsWith", "matches":
		n.Left, n.Right = r.asText(n.Left), r.asText(n.Right)
	case "==", "!=":
		wanted := operator == "=="
		return r.apply(func(args ...any) (any, error) {
			same, err := e.equal(args[0], args[1], asText)
			return same == wanted, err
		}, n.Left, n.Right)
	case "<", "<=", ">", ">=":
		asText = r.ordersAsText(n.Left) || r.ordersAsText(n.Right)
		holds := [3]bool{operator[0] == '<', len(operator) == 2, operator[0] == '>'}
		return r.apply(func(args ...any) (any, error) {
			order, err := compare(args[0], args[1], asText)
			return holds[order+1], err
		}, n.Left, n.Right)
	case "in":
		return r.membership(n, asText)
	case "+", "-", "*", "/", "%", "^", "**":
		if operator == "+" && asText {
			joined := r.apply(func(args ...any) (any, error) { return e.concatenate(args[0], args[1]) }, n.Left, n.Right)
			r.made[joined] = true
			return joined
		} else if operator == "**" {
			operator = "^"
		}
		return r.apply(func(args ...any) (any, error) { return arithmetic(operator[0], args[0], args[1]) }, n.Left, n.Right)
	}
	return nil
}

// checkQuotedField catches 'Order Date' > 5, which in SQL would name a field.
func (r *rewriter) checkQuotedField(n *ast.BinaryNode) {
	left, ok := n.Left.(*ast.StringNode)
	if !ok || !slices.Contains(r.input.Fields, left.Value) {
		return
	}
	hint := fmt.Sprintf("For the field, write field('%s').", left.Value)
	if _, fixed := constant(n.Right); fixed {
		r.problem(hint, "%q in quotes is text, so the result would be the same for every tuple", left.Value)
	} else if !plainName.MatchString(left.Value) {
		r.reporter.Warn(r.source, hint, "%q in quotes is text, and not the field of that name", left.Value)
	}
}

func (r *rewriter) membership(n *ast.BinaryNode, asText bool) ast.Node {
	if span, ok := n.Right.(*ast.BinaryNode); ok && span.Operator == ".." {
		return r.apply(func(args ...any) (any, error) { return inRange(args[0], args[1], args[2]) }, n.Left, span.Left, span.Right)
	}
	if list, fixed := constant(n.Right); fixed {
		return r.apply(func(args ...any) (any, error) { return r.within(args[0], list, true) }, n.Left)
	}
	return r.apply(func(args ...any) (any, error) { return r.within(args[0], args[1], asText) }, n.Left, n.Right)
}

// constant returns the value of a literal, or of a list of them.
func constant(node ast.Node) (value any, fixed bool) {
	switch n := node.(type) {
	case *ast.StringNode:
		return n.Value, true
	case *ast.IntegerNode:
		return n.Value, true
	case *ast.FloatNode:
		return n.Value, true
	case *ast.ArrayNode:
		list := make([]any, len(n.Nodes))
		for i, item := range n.Nodes {
			if list[i], fixed = constant(item); !fixed {
				return nil, false
			}
		}
		return list, true
	}
	return nil, false
}
