package topology

// IsBuiltin reports whether the component is named by "use", and so runs in the host's own process.
func (n *Node) IsBuiltin() bool { return n.body.Get("use") != nil }

// Use returns the name of the built-in, or "".
func (n *Node) Use() string {
	if !n.IsBuiltin() {
		return ""
	}
	return n.body.Get("use").Text
}
