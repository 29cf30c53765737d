package kafka

import (
	"maps"
	"net"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// contacts are the brokers that any client has reached. Clients are replaced after a fault, when those in "brokers" may be the ones that are down.
type contacts struct {
	mu      sync.Mutex
	byNode  map[int32]string
	clients int
	// answered says that the security settings are right, so a broker that hangs up is down. Behind a proxy that is how it looks.
	answered atomic.Bool
}

// OnBrokerRead implements kgo.HookBrokerRead.
func (c *contacts) OnBrokerRead(_ kgo.BrokerMetadata, key int16, _ int, _, _ time.Duration, err error) {
	if err == nil && key == int16(kmsg.Metadata) {
		c.answered.Store(true)
	}
}

// OnBrokerConnect implements kgo.HookBrokerConnect.
func (c *contacts) OnBrokerConnect(broker kgo.BrokerMetadata, _ time.Duration, _ net.Conn, err error) {
	if err != nil || broker.NodeID < 0 { // A seed has no ID.
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byNode == nil {
		c.byNode = map[int32]string{}
	}
	c.byNode[broker.NodeID] = net.JoinHostPort(broker.Host, strconv.Itoa(int(broker.Port)))
}

// seedsFor returns where a new client may start. Each starts at another, so that one broker that hangs does not hold up them all.
func (c *contacts) seedsFor(given []string) []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	all := slices.Clone(given)
	for _, address := range slices.Sorted(maps.Values(c.byNode)) {
		if !slices.Contains(all, address) {
			all = append(all, address)
		}
	}
	first := c.clients % len(all)
	c.clients++
	return slices.Concat(all[first:], all[:first])
}
