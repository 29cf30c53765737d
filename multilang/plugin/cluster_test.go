package plugin_test

import (
	"fmt"
	"testing"

	"github.com/topohost/topohost/host/component"
)

func init() {
	define("carrier", fixture{plan: func(plan *component.Plan) {
		plan.Emit("line")
		plan.Keyed, plan.Key, plan.Carried = true, []string{"line"}, []string{"line"}
	}})
	define("loner", fixture{plan: func(plan *component.Plan) { plan.Alone = plan.Clustered }})
	define("hoarder", fixture{plan: func(plan *component.Plan) { plan.StateShape = "a total" }})
}

func TestAPlanSaysHowHostsShareIt(t *testing.T) {
	bothWays(t, func(p *project) {
		file := p.file(`"spouts": {"in": {RUN(files), "with": {"path": "in.txt"}}}, "bolts": {
			"first": {RUN(carrier), "inputs": ["in"]}, "second": {RUN(carrier), "inputs": ["first"]},
			"loner": {RUN(loner), "inputs": ["second"]}, "hoarder": {RUN(hoarder), "inputs": ["second"]}}`)
		file.Clustered = true
		summary, err := file.Validate(p.Context())
		var alone, cut []string
		for _, n := range summary.Graph.Nodes {
			if n.Alone {
				alone = append(alone, n.Name)
			}
		}
		for _, e := range summary.Graph.Edges {
			if e.Cut {
				cut = append(cut, e.To)
			}
		}
		p.expect("what is alone and cut", fmt.Sprint(err, alone, cut), "<nil> [loner hoarder] [first loner hoarder]")
	})
}
