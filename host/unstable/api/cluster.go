package api

import "time"

// A Cluster is the hosts that share a topology, as one of them sees it.
type Cluster struct {
	Name       string `json:"name"` // That of its consumer group, and the start of those of its topics.
	Partitions int    `json:"partitions"`
	// WaitingFor says why this host is not processing, if it is not.
	WaitingFor string        `json:"waiting_for,omitempty"`
	Hosts      []ClusterHost `json:"hosts"` // By name.
}

// A ClusterHost is one host of a Cluster.
type ClusterHost struct {
	Name string `json:"name"`
	Self bool   `json:"self,omitempty"` // It is the one that answers.
	// State is "active", "inactive" if it is deactivated, "starting" until its first checkpoint with this share, or "standby" if it has
	// no share. It is "waiting" if it has lag and no checkpoint for 30 s, or is this host and is not processing.
	State      string `json:"state"`
	Partitions []int  `json:"partitions"`
	// Lag is the tuples that wait for it in the topics of the cut edges.
	Lag int64 `json:"lag"`
	// UnreadMessages and UnreadBytes are what its spouts had yet to read of Kafka and of files, at its last checkpoint.
	UnreadMessages int64     `json:"unread_messages"`
	UnreadBytes    int64     `json:"unread_bytes"`
	LastCheckpoint time.Time `json:"last_checkpoint,omitzero"`
}
