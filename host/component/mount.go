package component

import (
	"os"
	"path/filepath"
)

// MayBeUnshared reports whether the other hosts of a cluster may have other files at a local path, because it
// is not seen to be on a network file system. The path need not exist, and may be a glob.
//
// Unstable: it is for the host itself.
func (p *Plan) MayBeUnshared(path string) bool {
	if !p.Clustered {
		return false
	}
	for _, err := os.Stat(path); err != nil && path != filepath.Dir(path); _, err = os.Stat(path) {
		path = filepath.Dir(path)
	}
	return !isNetworked(path)
}
