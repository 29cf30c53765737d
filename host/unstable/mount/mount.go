// Package mount tells local disks from those that several machines can share.
package mount

import (
	"os"
	"path/filepath"

	"github.com/topohost/topohost/host/component"
)

// MayBeUnshared reports whether the other hosts of a cluster may have other files at a local path, because it
// is not seen to be on a network file system. The path need not exist, and may be a glob.
func MayBeUnshared(plan *component.Plan, path string) bool {
	if !plan.Clustered {
		return false
	}
	for _, err := os.Stat(path); err != nil && path != filepath.Dir(path); _, err = os.Stat(path) {
		path = filepath.Dir(path)
	}
	return !isNetworked(path)
}
