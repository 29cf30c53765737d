package main

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/topohost/topohost/host/unstable/api"
)

// shownState tells a host that will get no share from one that is between two.
func shownState(s api.Status) api.State {
	const standby = "standby"
	if s.Cluster != nil && s.State == api.Rebalancing && slices.ContainsFunc(s.Cluster.Hosts, func(h api.ClusterHost) bool { return h.Self && h.State == standby }) {
		return standby
	}
	return s.State
}

// hostLines lists the hosts of a cluster, after an empty line. Outside one there are none.
func hostLines(c *api.Cluster) []string {
	if c == nil {
		return nil
	}
	if len(c.Hosts) == 0 {
		return []string{"", "joining the cluster " + oneLine(c.Name)}
	}
	lines := []string{"", fmt.Sprintf("cluster %s: %s, %s", oneLine(c.Name), plural(int64(len(c.Hosts)), "host"), plural(int64(c.Partitions), "partition"))}
	rows := [][]string{{"host", "state", "lag", "unread", "checkpoint", "share", "partitions"}}
	for _, h := range c.Hosts {
		name, checkpoint := h.Name, noFigure
		if h.Self {
			name += " (this)"
		}
		if !h.LastCheckpoint.IsZero() {
			checkpoint = span(max(0, time.Since(h.LastCheckpoint))) + " ago" // Its clock may be ahead.
		}
		rows = append(rows, []string{name, h.State, humanize.Comma(h.Lag), unread(h), checkpoint, strconv.Itoa(len(h.Partitions)), cmp.Or(ranges(h.Partitions), noFigure)})
	}
	return append(lines, columns(rows)...)
}

func unread(h api.ClusterHost) string {
	var amounts []string
	if h.UnreadMessages > 0 {
		amounts = append(amounts, plural(h.UnreadMessages, "message"))
	}
	if h.UnreadBytes > 0 {
		amounts = append(amounts, humanize.Bytes(uint64(h.UnreadBytes)))
	}
	return cmp.Or(strings.Join(amounts, ", "), "0")
}

// ranges returns such as "0-7,12". It cuts short a list that would fill a line.
func ranges(numbers []int) string {
	const most = 12
	var parts []string
	for rest := slices.Sorted(slices.Values(numbers)); len(rest) > 0; {
		if len(parts) == most {
			return strings.Join(parts, ",") + ",…"
		}
		n := 1
		for n < len(rest) && rest[n] == rest[0]+n {
			n++
		}
		part := strconv.Itoa(rest[0])
		if n > 1 {
			part += "-" + strconv.Itoa(rest[n-1])
		}
		parts, rest = append(parts, part), rest[n:]
	}
	return strings.Join(parts, ",")
}
