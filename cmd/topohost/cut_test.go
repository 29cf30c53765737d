package main

import "testing"

func TestCut(t *testing.T) {
	runScripts(t, "testdata/cut", "json", "EXAMPLES="+fromRoot(t, "examples"))
}
