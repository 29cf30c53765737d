package main

import (
	"testing"

	"github.com/topohost/topohost/cmd/internal/services"
)

// runTableScripts runs the scripts that every store must pass.
func runTableScripts(t *testing.T, store string, more ...string) {
	runScripts(t, "testdata/table", "msgpack", append(more, "STORE="+store)...)
}

func TestLocalTables(t *testing.T) { runTableScripts(t, "local") }

func TestHBaseTables(t *testing.T) { runTableScripts(t, sharedCluster(t, services.HBase).HBase()) }
