package main

import "testing"

func TestImportFlux(t *testing.T) { runScripts(t, "testdata/import/flux", "json") }

func TestRunFlux(t *testing.T) { runScripts(t, "testdata/import/storm", "json", stockAdapters(t)...) }

func TestImportStreamparse(t *testing.T) {
	needPrograms(t, "streamparse_run")
	runScripts(t, "testdata/import/streamparse", "msgpack")
}
