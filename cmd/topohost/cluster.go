package main

import (
	"github.com/topohost/topohost/adapters/kafka"
	"github.com/topohost/topohost/host"
	"github.com/topohost/topohost/host/broker"
)

var takeClusterPassword = takeVariable(kafka.PasswordVariable)

// clusterAt reads the value of --cluster. The flag does not, since its errors quote the value, and that might hold a password.
func clusterAt(url string) (*broker.Cluster, error) {
	cluster, err := kafka.ClusterAt(url, takeClusterPassword())
	if err != nil {
		return nil, usageError("--cluster: " + indent(host.Redact(err.Error())))
	}
	return cluster, nil
}
