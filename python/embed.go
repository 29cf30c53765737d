// Package python carries the Python SDK inside the binary, so that a bare python3 can run a function.
package python

import "embed"

// SDK holds the folder topohost, ready to be put on Python's path.
//
// Unstable: it is for the host itself.
//
//go:embed topohost/*.py topohost/_storm/*.py topohost/testing/*.py
var SDK embed.FS
