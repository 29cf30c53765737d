package check

import (
	"slices"
	"strings"

	"github.com/topohost/topohost/host/internal/siddhi/function"
	"github.com/topohost/topohost/host/internal/siddhi/syntax"
	"github.com/topohost/topohost/host/internal/siddhi/value"
	"github.com/topohost/topohost/host/option"
)

func (s scope) expression(e *syntax.Expression) *Expr { return s.node(e.Tree()) }

func (s scope) condition(e *syntax.Expression) *Expr {
	if e == nil {
		return nil
	}
	condition := s.expression(e)
	if condition.Type != value.Bool {
		fail(e.Pos, "this must be a condition, but its type is %s", condition.Type)
	}
	return condition
}

func (s scope) node(n *syntax.Node) *Expr {
	if n.Operand != nil {
		return s.operand(n.Operand)
	}
	op, left, right := Op(n.Operator), s.node(n.Left), s.node(n.Right)
	numbers, result, hint := left.Type.Numeric() && right.Type.Numeric(), value.Bool, ""
	fits := numbers
	switch op {
	case "and", "or":
		fits = left.Type == value.Bool && right.Type == value.Bool
	case "==", "!=":
		fits = numbers || left.Type == right.Type && left.Type != value.Object
	case "+", "-", "*", "/", "%":
		result = max(left.Type, right.Type)
	}
	if op == "+" && left.Type == value.String {
		hint = "str:concat joins strings"
	} else if left.Op == Collected || right.Op == Collected {
		hint = "Pick one of the collected events, as in e[0] or e[last]"
	} else if left.Type == value.Object || right.Type == value.Object {
		hint = "Use convert or cast on an object"
	}
	if !fits {
		fail(n.Pos, "%q does not take %s and %s. %s", op, left.Type, right.Type, hint)
	}
	common := max(left.Type, right.Type)
	if (op == "==" || op == "!=") && common == value.Float && min(left.Type, right.Type) == value.Long {
		common = value.Double // As in Siddhi.
	}
	return &Expr{Op: op, Type: result, Args: []*Expr{widen(left, common), widen(right, common)}}
}

func widen(e *Expr, to value.Type) *Expr {
	if e.Type == to {
		return e
	} else if e.Op == Constant {
		return constant(e.Constant.Convert(to))
	}
	return &Expr{Op: Widen, Type: to, Args: []*Expr{e}}
}

func (s scope) operand(o *syntax.Operand) (e *Expr) {
	switch {
	case o.Group != nil:
		e = s.expression(o.Group)
	case o.Literal != nil:
		e = constant(literal(o.Literal))
	case o.Call != nil:
		e = s.call(o.Call)
	case o.IsNull && s.namesEvent(o.Reference):
		e = s.event(o.Reference)
	default:
		e = s.reference(o.Reference)
	}
	if o.IsNull && e.Op != Missing {
		e = &Expr{Op: IsNull, Type: value.Bool, Args: []*Expr{e}}
	}
	for range o.Nots {
		if e.Type != value.Bool {
			fail(o.Pos, `"not" does not take %s; it binds tightly, so write not (a > b)`, e.Type)
		}
		e = &Expr{Op: "not", Type: value.Bool, Args: []*Expr{e}}
	}
	return e
}

var surroundings = map[Op]value.Type{EventTime: value.Long, Now: value.Long, UUID: value.String}

func (s scope) call(call *syntax.Call) *Expr {
	if t, found := surroundings[Op(call.Name)]; found {
		return s.surrounding(call, t)
	} else if function.AggregatorNamed(call.Name) != nil {
		return s.aggregate(call)
	}
	bind := function.Named(call.Name)
	if bind == nil {
		names, hint := slices.Concat(function.Names(), []string{string(EventTime), string(Now), string(UUID)}), ""
		if nearest := option.Nearest(call.Name, names); nearest != "" {
			hint = "Did you mean " + nearest + "?"
		}
		fail(call.Pos, "function %q is not supported. %s", call.Name, hint)
	}
	args, known := s.arguments(call)
	t, body, err := bind(known)
	if err != nil {
		fail(call.Pos, "%s %v", call.Name, err)
	} else if call.Name == "sizeOfSet" && args[0].Op == Aggregated && args[0].Type == value.Object { // Only unionSet has that type.
		(*s.totals)[args[0].Index].Aggregator, args[0].Type = function.SizeOfUnion, t
		return args[0]
	}
	return &Expr{Op: Call, Type: t, Args: args, Body: body}
}

func (s scope) surrounding(call *syntax.Call, t value.Type) *Expr {
	e := &Expr{Op: Op(call.Name), Type: t}
	if len(call.Arguments) == 1 && e.Op == EventTime {
		if r := call.Arguments[0].Lone().Reference; r != nil && r.Attribute == nil {
			e.Args = []*Expr{s.event(r)}
		}
	}
	if call.Star || len(call.Arguments) > len(e.Args) {
		fail(call.Pos, "%s does not take this argument", call.Name)
	}
	return e
}

func (s scope) aggregate(call *syntax.Call) *Expr {
	totals := s.totals
	if totals == nil {
		fail(call.Pos, `%s is an aggregator, which can stand only in "select" and "having", and not inside another`, call.Name)
	}
	s.totals, s.items = nil, nil
	if strings.EqualFold(call.Name, "count") {
		call.Star = false
	}
	args, known := s.arguments(call)
	aggregator, err := function.AggregatorNamed(call.Name)(known)
	if err != nil {
		fail(call.Pos, "%s %v", call.Name, err)
	}
	*totals = append(*totals, Total{aggregator, append(args, constant(value.Value{}))[0]})
	return &Expr{Op: Aggregated, Type: aggregator.Type, Index: len(*totals) - 1}
}

func (s scope) arguments(call *syntax.Call) (args []*Expr, known []function.Argument) {
	if call.Star {
		_, args = s.everything()
		s.width.add(call.Pos, len(args))
	}
	for _, argument := range call.Arguments {
		args = append(args, s.expression(argument))
	}
	for _, arg := range args {
		known = append(known, function.Argument{Type: arg.Type, Constant: arg.Constant})
	}
	return args, known
}
