// Package kafka has the spout and the sink named "kafka".
//
// The spout's offsets are in the checkpoint; a group is only told of them afterwards. The sink's messages
// are stored in the checkpoint and then written in one transaction, which also records that it was done.
package kafka

import (
	"fmt"
	"os"
	"regexp"

	"github.com/zeebo/xxh3"

	"github.com/topohost/topohost/host/component"
)

// Register adds the package's built-ins to a catalog.
func Register(catalog component.Catalog) {
	catalog.Builtins["kafka"] = func() component.Definition { return new(source) }
	catalog.Sinks["kafka"] = func() component.Definition { return new(sink) }
}

var notInName = regexp.MustCompile(`[^a-zA-Z0-9._-]+`)

func checkTopicName(name string) error {
	if name == "" || len(name) > 249 || notInName.MatchString(name) || name == "." || name == ".." {
		return fmt.Errorf("%.300q is not the name of a topic, which has up to 249 ASCII letters, digits, dots, underscores and hyphens", name)
	}
	return nil
}

// identity names a component to Kafka. It stays the same from run to run, and differs between state folders and machines.
func identity(plan *component.Plan) string {
	machine, _ := os.Hostname() // The folder alone will do.
	name := notInName.ReplaceAllString(plan.Topology+"-"+plan.Name, "_")
	return fmt.Sprintf("topohost-%.200s-%016x", name, xxh3.HashString(machine+":"+plan.Start.Folder))
}

// A partitionID names a partition.
type partitionID struct {
	topic  string
	number int32
}

func (p partitionID) String() string { return fmt.Sprintf("topic %s, partition %d", p.topic, p.number) }
