// Package ruby carries the Ruby SDK inside the binary, so that a bare ruby can run a method.
package ruby

import "embed"

// SDK holds the folder lib, ready to be put on Ruby's load path.
//
// Unstable: it is for the host itself.
//
//go:embed lib
var SDK embed.FS
