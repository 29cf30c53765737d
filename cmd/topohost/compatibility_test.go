package main

import (
	"path/filepath"
	"testing"
)

// Each script goes on from the folder of its name, which a release made. If one fails, users' state would too: mend the code.
func TestTheStateOfEveryReleaseCanBeResumed(t *testing.T) {
	folder, err := filepath.Abs("testdata/compatibility")
	must(t, err)
	runScripts(t, folder, "msgpack", "FIXTURES="+folder)
}
