package topology

import (
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/expression"
)

// compileGrouping checks that an edge has an expression just if its grouping needs one.
func (n *Node) compileGrouping(e *Edge, input component.Input) {
	switch needed := e.Grouping == Expression || e.Grouping == Index; {
	case needed && e.source != nil:
		e.Expression = expression.Compile(n.Reporter, e.source, input, "$tasks")
	case needed && e.at.Get("expression") == nil:
		n.Problem(e.grouping, `Add "expression": "…" beside it.`, "the grouping %s needs an expression to go by", e.grouping)
	case e.source != nil:
		n.Problem(e.source, `Use the grouping "expression" or "index", or remove it.`, "the grouping %s takes no expression", e.grouping)
	}
}
