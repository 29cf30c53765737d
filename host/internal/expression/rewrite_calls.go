package expression

import (
	"maps"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/builtin"

	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/unstable/timestamp"
)

// withdrawn are the library's functions that guess at dates, and open the file of a zone that a tuple names.
var withdrawn = []string{"date", "timezone"}

// parameters says which of a library function's arguments are text (t) or whole numbers (n).
var parameters = map[string]string{
	"trim": "tt", "trimPrefix": "tt", "trimSuffix": "tt", "hasPrefix": "tt", "hasSuffix": "tt", "upper": "t", "lower": "t",
	"split": "ttn", "splitAfter": "ttn", "replace": "tttn", "repeat": "tn", "take": "-n",
}

// builtin gives a function of the library the types that it needs.
func (r *rewriter) builtin(n *ast.BuiltinNode) ast.Node {
	if _, ours := functions[n.Name]; ours || slices.Contains(withdrawn, n.Name) {
		return r.function(n.Name, n.Arguments)
	} else if len(n.Arguments) == 0 {
		return nil
	}
	last := &n.Arguments[len(n.Arguments)-1]
	if predicate, ok := (*last).(*ast.PredicateNode); ok {
		last = &predicate.Node
	}
	switch n.Name {
	case "float", "log2":
		*last = r.apply(func(args ...any) (any, error) {
			x, err := needNumber(args[0])
			return x.value(), err
		}, *last)
	case "sum":
		list := n.Arguments[0]
		if len(n.Arguments) > 1 {
			list = &ast.BuiltinNode{Name: "map", Arguments: n.Arguments}
		}
		return r.apply(func(args ...any) (any, error) { return total(args[0]) }, list)
	case "join":
		n.Arguments[0] = r.apply(func(args ...any) (any, error) { return r.texts(args[0]) }, n.Arguments[0])
	case "sortBy":
		key := n.Arguments[1].(*ast.PredicateNode)
		key.Node = r.apply(func(args ...any) (any, error) { return numberIfAny(args[0]), nil }, key.Node)
	case "all", "any", "none", "one", "filter", "find", "findIndex", "findLast", "findLastIndex":
		*last = r.condition(*last)
	}
	for i, kind := range parameters[n.Name] {
		if i < len(n.Arguments) && kind == 't' {
			n.Arguments[i] = r.asText(n.Arguments[i])
		} else if i < len(n.Arguments) && kind == 'n' {
			n.Arguments[i] = r.apply(func(args ...any) (any, error) { return needWhole(args[0]) }, n.Arguments[i])
		}
	}
	return nil
}

func (r *rewriter) function(name string, args []ast.Node) ast.Node {
	f, known := functions[name]
	switch {
	case slices.Contains(withdrawn, name):
		r.problem("Write "+functions["time"].usage+".", "there is no function %s", name)
		return nil
	case !known:
		hint := "The functions are listed in docs/expressions.md."
		if nearest := option.Nearest(name, slices.Concat(slices.Sorted(maps.Keys(functions)), builtin.Names)); nearest != "" {
			hint = "Did you mean " + nearest + "?"
		}
		r.problem(hint, "there is no function %s", name)
		return nil
	case len(args) < f.least || len(args) > f.most:
		r.problem("Write "+f.usage+".", "%s has the wrong number of arguments", name)
		return nil
	case name == "field":
		return r.namedField(args[0])
	case f.call == nil:
		return r.timeFunction(name, args)
	}
	if literal, ok := args[0].(*ast.StringNode); ok && name == "duration" {
		length, err := duration(r.Expression, []any{literal.Value})
		if err != nil {
			r.problem("", "%v", err)
		}
		return r.apply(func(...any) (any, error) { return length, nil })
	}
	node := r.apply(func(args ...any) (any, error) { return f.call(r.Expression, args) }, args...)
	r.made[node] = name == "string" || name == "toJSON"
	return node
}

// timeFunction makes a call of time or formatTime. Their format and zone are checked and loaded now.
func (r *rewriter) timeFunction(name string, args []ast.Node) ast.Node {
	var settings [2]string
	for i, argument := range args[1:] {
		literal, ok := argument.(*ast.StringNode)
		if !ok {
			r.problem("Write "+functions[name].usage+".", "the format and zone of %s must be given in quotes, not calculated", name)
			return nil
		}
		settings[i] = literal.Value
	}
	parser, zone := timestamp.Parser{Format: settings[0]}, settings[1]
	if zone != "" {
		var err error
		if parser.Zone, err = timestamp.LoadZone(zone); err != nil {
			r.problem("", "%v", err)
		}
	}
	// Any pattern can be written, though not any can be read.
	patterned := strings.Contains(parser.Format, "%")
	if name == "time" && parser.Format != "" || name == "formatTime" && !patterned {
		if err := timestamp.CheckFormat(parser.Format); err != nil {
			r.problem("", "%v", err)
		}
	}
	if name == "time" {
		return r.apply(func(args ...any) (any, error) { return asTime(args[0], parser) }, args[0])
	}
	node := r.apply(timeFormatter(parser.Format, parser.Zone), args[0])
	r.made[node] = patterned
	return node
}
