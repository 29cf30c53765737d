package cluster

import (
	"crypto/rand"
	"encoding/json"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// A share is a host's partitions: those that it has on disk when it joins, and those that it is given.
type share struct {
	Host       string `json:"host"`
	Partitions []int  `json:"partitions"`
}

// A deal is who has what in one generation of the group.
type deal struct {
	// Round is unique, which the number of a generation is not once a group has expired.
	Round  string  `json:"round"`
	Shares []share `json:"shares"` // By host.
}

// dealOut gives each host one partition of every run of as many as there are hosts, so that the first few are spread
// evenly too: a topic that a spout reads may have no more. Within a run, hosts keep what they have on disk.
func dealOut(held []share, partitions int) []share {
	shares, hosts := make([]share, len(held)), make([]int, len(held))
	for host := range held {
		shares[host].Host, hosts[host] = held[host].Host, host
	}
	// Those with the least choose first, so one that comes back gets what its heirs have too.
	slices.SortStableFunc(hosts, func(a, b int) int { return len(held[a].Partitions) - len(held[b].Partitions) })
	for start := 0; start < partitions; start += len(held) {
		owners := slices.Repeat([]int{nobody}, min(len(held), partitions-start))
		var unserved []int
		for _, host := range hosts {
			if !match(held, host, start, owners, make([]bool, len(owners))) {
				unserved = append(unserved, host)
			}
		}
		for i, host := range owners {
			if host == nobody {
				host, unserved = unserved[0], unserved[1:]
			}
			shares[host].Partitions = append(shares[host].Partitions, start+i)
		}
	}
	return shares
}

const nobody = -1

// match makes a host the owner of a partition that it holds, of those from start on. Others may be moved to another that they hold.
func match(held []share, host, start int, owners []int, tried []bool) bool {
	for i := range owners {
		if tried[i] || !slices.Contains(held[host].Partitions, start+i) {
			continue
		}
		if tried[i] = true; owners[i] == nobody || match(held, owners[i], start, owners, tried) {
			owners[i] = host
			return true
		}
	}
	return false
}

// A balancer deals out the partitions of the state topic. The same numbers of all other topics go with them.
type balancer struct{ *Member }

const onceSuffix = "-once"

func (b balancer) ProtocolName() string {
	if b.Once {
		return b.charter.protocol() + onceSuffix
	}
	return b.charter.protocol()
}

// IsCooperative is false because a host's tasks serve its whole share, and are opened anew when any of it moves.
func (balancer) IsCooperative() bool { return false }

func (b balancer) JoinGroupMetadata(topics []string, _ map[string][]int32, _ int32) []byte {
	meta := kmsg.NewConsumerMemberMetadata()
	meta.Topics = topics
	// Kafka begins no generation for a member that joins again with the same words.
	meta.UserData, _ = json.Marshal(struct {
		share
		Nonce string `json:"nonce"`
	}{share{b.Host, b.cache.held()}, rand.Text()})
	return meta.AppendTo(nil)
}

func (b balancer) ParseSyncAssignment(encoded []byte) (map[string][]int32, error) {
	var assignment kmsg.ConsumerMemberAssignment
	if err := assignment.ReadFrom(encoded); err != nil {
		return nil, err
	}
	b.group.dealt = deal{}
	if err := json.Unmarshal(assignment.UserData, &b.group.dealt); err != nil {
		return nil, err
	}
	return kgo.ParseConsumerSyncAssignment(encoded)
}

func (b balancer) MemberBalancer(members []kmsg.JoinGroupResponseMember) (kgo.GroupMemberBalancer, map[string]struct{}, error) {
	held, ids := make([]share, len(members)), map[string]string{}
	for i, member := range members {
		var meta kmsg.ConsumerMemberMetadata
		if err := meta.ReadFrom(member.ProtocolMetadata); err != nil {
			return nil, nil, err
		} else if err := json.Unmarshal(meta.UserData, &held[i]); err != nil {
			return nil, nil, err
		}
		ids[held[i].Host] = member.MemberID
	}
	slices.SortFunc(held, func(a, b share) int { return strings.Compare(a.Host, b.Host) })
	dealt := deal{rand.Text(), dealOut(held, b.partitions)}
	encoded, err := json.Marshal(dealt)
	var all assignments
	for _, s := range dealt.Shares {
		topic := kmsg.ConsumerMemberAssignmentTopic{Topic: b.names.state}
		for _, p := range s.Partitions {
			topic.Partitions = append(topic.Partitions, int32(p))
		}
		assignment := kmsg.ConsumerMemberAssignment{Topics: []kmsg.ConsumerMemberAssignmentTopic{topic}, UserData: encoded}
		all = append(all, kmsg.SyncGroupRequestGroupAssignment{MemberID: ids[s.Host], MemberAssignment: assignment.AppendTo(nil)})
	}
	return all, map[string]struct{}{b.names.state: {}}, err
}

type assignments []kmsg.SyncGroupRequestGroupAssignment

func (a assignments) Balance(map[string]int32) kgo.IntoSyncAssignment            { return a }
func (a assignments) IntoSyncAssignment() []kmsg.SyncGroupRequestGroupAssignment { return a }
