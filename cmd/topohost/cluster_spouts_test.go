package main

import (
	"os"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
)

func TestKafkaClusterUsesAGroupOnlyForItsOffsets(t *testing.T) {
	one, other := newBroker(t), newBroker(t)
	t.Parallel()
	one.create("inherited", 4)
	one.create("inherited-copy", 1)
	one.sendNumbers("inherited", 4, 1, 20)
	var earlier kadm.Offsets
	for partition := range int32(4) {
		earlier.AddOffset("inherited", partition, 2, -1)
	}
	must(t, one.admin.CommitAllOffsets(t.Context(), "heirs", earlier))
	cluster := "--cluster=kafka://" + one.cluster.Kafka() + "/inheritors?partitions=4"
	for _, b := range []*broker{one, other} {
		b.topology(`"topics": "inherited", "group": "heirs"`, toKafka("in", `"topic": "inherited-copy"`))
	}

	first := one.watch(cluster, "--set", "TASKS=2")
	first.await("a commit", func() bool { return one.committed("heirs") == 20 })
	groups, err := one.admin.DescribeGroups(t.Context(), "heirs")
	if must(t, err); len(groups["heirs"].Members) > 0 {
		t.Fatalf("the group has members: %v", groups["heirs"].Members)
	}
	first.ends(exitDone, os.Interrupt)
	one.sendNumbers("inherited", 4, 21, 30)
	other.told(exitDone, cluster)
	if one.expectNumbers(one.values("inherited-copy"), 9, 30); one.committed("heirs") != 30 {
		t.Fatalf("the group is at %d", one.committed("heirs"))
	}

	// The other host's offsets are the cluster's own, so they are void.
	one.create("inherited-again", 1)
	one.topology(`"topics": "inherited", "group": "heirs"`, toKafka("in", `"topic": "inherited-again"`))
	one.told(exitDone, cluster, "--fresh")
	one.expectNumbers(one.values("inherited-again"), 1, 30)
}
