package main

import (
	"os/exec"
	"testing"
)

func TestImportFlux(t *testing.T) { runScripts(t, "testdata/import/flux", "json") }

func TestRunFlux(t *testing.T) { runScripts(t, "testdata/import/storm", "json", stockAdapters(t)...) }

func TestImportStreamparse(t *testing.T) {
	if _, err := exec.LookPath("streamparse_run"); err != nil {
		skipWithout(t, "the Python package streamparse")
	}
	runScripts(t, "testdata/import/streamparse", "msgpack")
}
