package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// Each receiver says which of its tasks, on which host, has got a tuple.
const edgesTopology = `{"name": "edges", "config": {"topohost.checkpoint.secs": 0.1},
"spouts": {"in": {"use": "files", "with": {"path": "*.csv", "settle": "0s", "fields": ["n", "pad"]}}},
"bolts": {"deal": {"python": "edges.py:deal", "inputs": ["in"], "outputs": {"all": ["n"], "direct": ["n"], "global": ["n"]}},
          "all": {"python": "edges.py:got", "parallelism": 2, "with": {"host": "${HOST}"}, "inputs": [{"from": "deal", "stream": "all", "grouping": "all"}]},
          "direct": {"python": "edges.py:got", "parallelism": 2, "with": {"host": "${HOST}"}, "inputs": [{"from": "deal", "stream": "direct", "grouping": "direct"}]},
          "global": {"python": "edges.py:got", "parallelism": 2, "with": {"host": "${HOST}"}, "inputs": [{"from": "deal", "stream": "global", "grouping": "global"}]},
          "out": {"use": "write", "inputs": ["all", "direct", "global"], "with": {"path": "out.txt"}}}}`

const edgesBolts = `import topohost

def deal(n: int, pad: bool):
    if pad:
        yield topohost.to("global", "x" * n)
        return
    yield topohost.to("all", n)
    yield topohost.to("direct", n, task_id=topohost.context().task_ids["direct"][n % 2])
    yield topohost.to("global", n)

@topohost.bolt(emits=["line"])
def got(n, *, host):
    me = topohost.context()
    return f"{me.component}:{n if isinstance(n, int) else len(n)}:{me.task_index}:{host}"`

func TestKafkaClusterCarriesEachKindOfCutEdgeUpToItsLimit(t *testing.T) {
	t.Parallel()
	f := newFleet(newBroker(t), "edges", 4, longSession)
	f.write("topology.json", edgesTopology)
	f.write("edges.py", edgesBolts)
	f.start("a", "--set", "HOST=a")
	f.start("b", "--set", "HOST=b")
	f.settle()
	hostOf := map[int]string{} // By partition.
	for state, h := range f.hosts {
		for _, seen := range clusterSeenBy(h).Hosts {
			for _, partition := range seen.Partitions {
				if seen.Self {
					hostOf[partition] = state
				}
			}
		}
	}

	const limit = 48 << 20
	const fitting = limit - 5 // Text has a header of five bytes.
	f.write("large.csv", fmt.Sprintf("n,pad\n%d,true\n%d,true\n", fitting, fitting+1))
	want := []string{fmt.Sprintf("global:%d:0:%s", fitting, hostOf[0])}
	for n := range 12 { // So many files that both hosts send.
		f.write(fmt.Sprintf("%d.csv", n), fmt.Sprintf("n,pad\n%d,false\n", n))
		want = append(want, fmt.Sprintf("direct:%d:%d:%s", n, n%2, hostOf[n%2]), fmt.Sprintf("global:%d:0:%s", n, hostOf[0]))
		for _, receiver := range []string{"0:a", "1:a", "0:b", "1:b"} {
			want = append(want, fmt.Sprintf("all:%d:%s", n, receiver))
		}
	}
	lines := func() []string { return slices.Sorted(slices.Values(strings.Fields(f.read("out.txt")))) }
	f.await("all the lines", func() bool { return len(lines()) >= len(want) })
	refusal := fmt.Sprintf("a tuple of %d bytes .* at most 48 MiB can cross hosts", limit+1)
	f.await("the dead letter", func() bool { return regexp.MustCompile(refusal).MatchString(f.run(0, "dead", "--state", "a")) })
	f.stopAll()
	if slices.Sort(want); !slices.Equal(lines(), want) {
		t.Errorf("it wrote %v, want %v", lines(), want)
	}
}
