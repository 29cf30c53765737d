package cluster

import (
	"time"

	"github.com/topohost/topohost/host/internal/secret"
	"github.com/topohost/topohost/host/unstable/api"
)

func (m *Member) setWaiting(reason string) { m.waitingFor.Store(&reason) }

// Status may be called at any time.
func (m *Member) Status() *api.Cluster {
	status := &api.Cluster{Name: m.Name(), Partitions: m.partitions, Hosts: []api.ClusterHost{}}
	m.group.mu.Lock()
	dealt, granted, trouble := m.group.last, m.group.current, m.group.trouble
	m.group.mu.Unlock()
	if reason := m.waitingFor.Load(); granted == nil && trouble != nil {
		status.WaitingFor = secret.Hide(trouble.Error())
	} else if granted != nil && len(granted.own) == 0 {
		status.WaitingFor = "there are more hosts than partitions"
	} else if reason != nil {
		status.WaitingFor = *reason
	}
	now, _ := m.board.now()
	for _, s := range dealt.Shares {
		host := m.describeHost(s, dealt.Round, now)
		waits := host.Self && status.WaitingFor != "" || host.Lag > 0 && time.Since(host.LastCheckpoint) > transactionTimeout
		if waits && host.State == string(api.Active) {
			host.State = "waiting"
		}
		status.Hosts = append(status.Hosts, host)
	}
	return status
}

func (m *Member) describeHost(s share, round string, now Board) api.ClusterHost {
	host := api.ClusterHost{Name: s.Host, Self: s.Host == m.Host, State: "standby", Partitions: append([]int{}, s.Partitions...)}
	if len(s.Partitions) == 0 {
		return host
	}
	host.State = "starting"
	if home := now[s.Partitions[0]]; home.Round == round {
		host.State, host.LastCheckpoint, host.UnreadMessages, host.UnreadBytes = string(api.Active), home.At, home.UnreadMessages, home.UnreadBytes
		if home.Deactivated {
			host.State = string(api.Inactive)
		}
	}
	for edge := range m.charter.Edges {
		for _, partition := range s.Partitions {
			tuples, _ := now.Waiting(edge, partition)
			host.Lag += tuples
		}
	}
	return host
}

// StandsBy reports whether the host is a member with no share.
func (m *Member) StandsBy() bool {
	m.group.mu.Lock()
	defer m.group.mu.Unlock()
	return m.group.current != nil && len(m.group.current.own) == 0
}
