// Package broker is what a cluster of hosts and the Kafka connector share. adapters/kafka makes a Cluster of a URL.
package broker

import (
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topohost/topohost/host/internal/secret"
)

// The default and the limit of Cluster.Partitions.
const (
	DefaultPartitions = 24
	MaxPartitions     = 256
)

// DefaultSession is the default of Cluster.Session.
const DefaultSession = 8 * time.Second

// A Cluster is the Kafka through which hosts share a topology. Zero values stand for the defaults.
type Cluster struct {
	// Connect returns a client that has connected to nothing yet.
	Connect func(more ...kgo.Opt) (*kgo.Client, error)
	// Explain names the brokers in an error, which is component.Unavailable unless asking again would not help. Nil stays nil.
	Explain func(error) error

	// Name is that of the consumer group, and starts those of the topics. By default it is "topohost." and the topology's.
	Name string
	// Partitions is the most hosts that can work at once. It is fixed when the topics are made.
	Partitions int
	// Replicas is for the topics that are made. By default it is 3, or all brokers if there are fewer.
	Replicas int
	// Session is how long a host may be silent before its share is taken over.
	Session time.Duration
}

// HidePassword masks a cluster's password in all that this process shows from now on. No topology file has it to learn it from.
func HidePassword(password string) { secret.Add(password) }
