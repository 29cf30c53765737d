package topology

import (
	"cmp"
	"fmt"

	"github.com/topohost/topohost/host/component"
)

// IsBuiltin reports whether the component is named by "use", and so runs in the host's own process.
func (n *Node) IsBuiltin() bool { return n.body.Get("use") != nil }

// Use returns the name of the built-in, or "".
func (n *Node) Use() string {
	if !n.IsBuiltin() {
		return ""
	}
	return n.body.Get("use").Text
}

// IsOutbox reports whether the component has an outside effect, which is delivered after each checkpoint.
func (n *Node) IsOutbox() bool {
	_, is := n.Definition.(component.Outbox)
	return is
}

// Role is "spout" or "bolt".
func (n *Node) Role() string {
	if n.IsSpout {
		return "spout"
	}
	return "bolt"
}

// Shape describes what the component's state means. Without a shape of its own, it must still not be given the state of another kind.
func (n *Node) Shape() string {
	return cmp.Or(n.StateShape, fmt.Sprintf("a %q %s", n.Kind, n.Role()))
}

// String names the component in a message.
func (n *Node) String() string { return fmt.Sprintf("%s %q", n.Role(), n.Name) }
