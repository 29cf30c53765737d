package topology

import (
	"cmp"
	"encoding/json"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/secret"
	"github.com/topohost/topohost/host/unstable/api"
)

// Shown returns what the file says of the component, with its variables filled in and its secrets masked.
func (n *Node) Shown() json.RawMessage { return secret.ComponentJSON(n.body) }

// ShownConfig is Node.Shown for the topology's "config".
func (t *Topology) ShownConfig() json.RawMessage { return secret.JSON(t.config) }

// ShownEdge describes an input, even one whose fields are not known yet.
func (n *Node) ShownEdge(input int) api.Edge {
	e := n.Edges[input]
	shown := api.Edge{From: e.From.Name, Stream: component.DefaultStream, To: n.Name, Grouping: string(cmp.Or(e.Grouping, Shuffle))}
	if e.stream != nil {
		shown.Stream = e.stream.Text
	}
	shown.Fields = n.Inputs[input].Grouping.Fields
	shown.Cut = e.Crossing != ""
	return shown
}
