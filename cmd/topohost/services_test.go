package main

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/topohost/topohost/cmd/internal/services"
)

// newCluster returns a cluster with no server running. Its servers die with the tests.
func newCluster(t *testing.T, dir string) *services.Cluster {
	t.Helper()
	needPrograms(t, "java", "mvn", "ps")
	c, err := services.Open(dir, fromRoot(t, ".build/jars"))
	must(t, err)
	c.JavaFlags = []string{"-XX:TieredStopAtLevel=1"} // It starts in half the time.
	return c
}

var shared struct {
	sync.Mutex
	cluster *services.Cluster
}

// sharedCluster returns the cluster that most tests use, with the given servers running. Each test
// keeps to tables and folders of its own. One that kills a server is not parallel.
func sharedCluster(t *testing.T, servers ...services.Server) *services.Cluster {
	t.Helper()
	shared.Lock()
	defer shared.Unlock()
	if shared.cluster == nil {
		folder, _, _ := strings.Cut(os.Getenv("PATH"), ":") // testscript made it, and removes it at the end.
		shared.cluster = newCluster(t, filepath.Join(folder, "cluster"))
		const permissions = "org.apache.hadoop.hbase.security.access.AccessController" // The user who starts HBase may do anything.
		maps.Copy(shared.cluster.Settings, map[string]string{
			"hbase.security.authorization": "true", "hbase.coprocessor.master.classes": permissions, "hbase.coprocessor.region.classes": permissions,
			"hbase.server.scanner.max.result.size": "2097152", // So that a few megabytes reach the limit of a reply.
		})
	}
	must(t, shared.cluster.Start(context.Background(), servers...))
	return shared.cluster
}
