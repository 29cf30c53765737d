package cluster

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/topohost/topohost/host/internal/topology"
)

// names are those that a cluster has in Kafka.
type names struct{ group, state, board, outbox, dead string }

var notInName = regexp.MustCompile(`[^a-zA-Z0-9_-]+`)

func plain(name string) string { return notInName.ReplaceAllString(name, "-") }

func namesOf(topologyName, given string) names {
	group := cmp.Or(given, "topohost."+plain(topologyName))
	if given == "" && plain(topologyName) != topologyName {
		group += fmt.Sprintf("-%08x", uint32(xxh3.HashString(topologyName)))
	}
	return names{group, group + ".state", group + ".board", group + ".outbox", group + ".dead"}
}

// EdgeName names one of a bolt's inputs that is cut. Its topic ends with that.
func EdgeName(n *topology.Node, input int) string {
	in := n.Inputs[input]
	hash := xxh3.HashString(fmt.Sprintf("%q%q%q", in.From, in.Name, n.Name))
	return fmt.Sprintf("%.40s.%.40s.%08x", plain(in.From), plain(n.Name), uint32(hash))
}

func (n names) edge(name string) string { return n.group + ".edge." + name }

var edgeNamePattern = regexp.MustCompile(`^[^.]*\.[^.]*\.[0-9a-f]{8}$`)

func (n names) includes(topic string) bool {
	edge, isEdge := strings.CutPrefix(topic, n.edge(""))
	return isEdge && edgeNamePattern.MatchString(edge) || n.isCompacted(topic) || topic == n.outbox
}

func (n names) isCompacted(topic string) bool {
	return topic == n.state || topic == n.board || topic == n.dead
}

// transactor returns the transactional ID of the host whose first partition is given.
func (n names) transactor(partition int) string { return n.group + "." + strconv.Itoa(partition) }
