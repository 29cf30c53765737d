package main

import (
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// A host that wakes usually hears from its group before it commits, so only these cases are sure to reach Kafka's refusal.
func TestKafkaClusterRefusesTheCommitsOfAHostThatWasReplaced(t *testing.T) {
	y := newTallying(t, "fencing", shortSession)
	traps := y.proxy()
	y.give("k", 20)
	y.start("heir")
	y.url = strings.Replace(y.url, y.cluster.Kafka(), y.cluster.Address("kafka-proxy"), 1)
	replaced := y.start("replaced")
	y.settle()
	y.expect()
	giveBoth := func() {
		for range 8 {
			y.give("k", 20)
		}
	}
	awaitTakeover := func() {
		y.remove("replaced")
		y.settle()
	}
	rejoin := func() {
		y.hosts["replaced"] = replaced
		y.settle()
		giveBoth()
		y.expect()
	}

	// Its heartbeats are lost, and it goes on working.
	held := make(chan struct{})
	release := sync.OnceFunc(func() { close(held) })
	defer release()
	traps.Store(&trap{request: kmsg.Heartbeat, spring: func() { <-held }})
	awaitTakeover()
	giveBoth()
	replaced.awaitLog("share may have been taken over")
	release()
	rejoin()

	// It is frozen after its generation was checked, with only the end of the transaction to go.
	traps.Store(&trap{request: kmsg.EndTxn, spring: func() { _ = replaced.cmd.Process.Signal(syscall.SIGSTOP) }})
	giveBoth()
	awaitTakeover()
	y.expect()
	must(t, replaced.cmd.Process.Signal(syscall.SIGCONT))
	rejoin()
}
