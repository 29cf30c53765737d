package cluster

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/topohost/topohost/host/unstable/broker"
)

// describeGroup returns the protocol of the group and its other hosts. An earlier process of this one is put out if it is alone.
func (m *Member) describeGroup(ctx context.Context) (protocol string, others []string, err error) {
	err = m.persist(ctx, func(ctx context.Context, admin *kadm.Client) error {
		groups, err := admin.DescribeGroups(ctx, m.names.group)
		described := groups[m.names.group]
		if err = cmp.Or(err, described.Err); errors.Is(err, kerr.GroupIDNotFound) {
			return nil
		}
		protocol, others = described.Protocol, nil
		for _, member := range described.Members {
			if member.InstanceID == nil {
				others = append(others, member.ClientID)
			} else if *member.InstanceID != m.Host {
				others = append(others, *member.InstanceID)
			}
		}
		if err == nil && len(others) == 0 && len(described.Members) > 0 {
			err = broker.Leave(ctx, m.admin, m.names.group, m.Host)
		}
		return err
	})
	return protocol, others, err
}

func describeHosts(names []string) string {
	return english.WordSeries(names, "and") + " " + english.PluralWord(len(names), "is", "are")
}

// checkGroup refuses a host that would only disturb the others.
func (m *Member) checkGroup(ctx context.Context) error {
	switch protocol, others, err := m.describeGroup(ctx); {
	case err != nil || len(others) == 0:
		return err
	case protocol != (balancer{m}).ProtocolName() && strings.HasPrefix(protocol, m.charter.protocol()):
		return refuse("either all the hosts of a cluster have --once or none, and %s running the other way", describeHosts(others))
	case protocol != "" && protocol != (balancer{m}).ProtocolName():
		return m.refuseAsUnlike(ctx)
	case m.cache.isSeed:
		return m.refuseSeed()
	}
	return nil
}

func (m *Member) refuseAsUnlike(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	differences := ""
	// The hosts may not have written their charter yet, and the board is read from its start.
	_ = m.board.await(ctx, func() bool {
		if theirs := m.board.charter; theirs != nil && theirs.protocol() != m.charter.protocol() {
			differences = theirs.differences(m.charter)
		}
		return differences != "" && m.board.isCurrent()
	})
	return refuse("the cluster %s is running a topology that this one cannot work with:%s\nUse the same file and variables. To change these things, deactivate every host, wait for a lag of 0, and stop them all",
		m.Name(), differences)
}
