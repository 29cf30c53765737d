package topology

// IsBuiltin reports whether the component is named by "use", and so runs in the host's own process.
func (n *Node) IsBuiltin() bool { return n.body.Get("use") != nil }
