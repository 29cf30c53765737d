package main

import (
	"os"
	"path/filepath"
	"testing"
)

func needPystorm(t *testing.T) {
	t.Helper()
	need(t, "the Python package pystorm", "python3", "-c", "import pystorm")
}

// stockAdapters returns the variables under which Python, Ruby and Node find Storm's own adapters.
func stockAdapters(t *testing.T) []string {
	t.Helper()
	folder, err := filepath.Abs("../../.build/storm/resources")
	must(t, err)
	if _, err := os.Stat(filepath.Join(folder, "storm.js")); err != nil {
		skipWithout(t, "Storm's storm.js, which `make storm-adapters` gets with mvn,")
	}
	needPrograms(t, "ruby", "node")
	return []string{"PYTHONPATH=" + folder, "RUBYLIB=" + folder, "NODE_PATH=" + folder}
}

// TestPystorm runs each of its scripts with both serializers.
func TestPystorm(t *testing.T) {
	needPystorm(t)
	for _, serializer := range codecs {
		t.Run(serializer, func(t *testing.T) { runScripts(t, "testdata/pystorm", "msgpack", "SERIALIZER="+serializer) })
	}
}

func TestStockAdapters(t *testing.T) { runScripts(t, "testdata/storm", "msgpack", stockAdapters(t)...) }

// TestMultilang runs the scripts whose subprocesses speak the protocol by hand.
func TestMultilang(t *testing.T) {
	folder, err := filepath.Abs("testdata/multilang")
	must(t, err)
	runScripts(t, "testdata/multilang", "msgpack", "PYTHONPATH="+folder, "PYTHONDONTWRITEBYTECODE=1")
}
