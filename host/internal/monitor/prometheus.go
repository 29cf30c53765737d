package monitor

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/topohost/topohost/host/internal/meter"
	"github.com/topohost/topohost/host/unstable/api"
)

var (
	stateIs        = gauge("state", "1 for the state that the topology is in.", "state")
	startTime      = gauge("start_time_seconds", "When the run started.")
	checkpoints    = counter("checkpoints", "Checkpoints committed.")
	lastCheckpoint = gauge("last_checkpoint_timestamp_seconds", "When the last checkpoint was committed.")

	clusterHosts      = gauge("cluster_hosts", "The hosts of the cluster, as this one sees them.")
	clusterPartitions = gauge("cluster_partitions", "The partitions of the whole cluster.")
	ownPartitions     = gauge("cluster_own_partitions", "The partitions in this host's share.")
	ownLag            = gauge("cluster_lag_tuples", "Tuples that wait for this host in the topics of the cut edges.")
	unreadMessages    = gauge("cluster_unread_messages", "What this host's spouts had yet to read of Kafka at its last checkpoint.")
	unreadBytes       = gauge("cluster_unread_bytes", "What this host's spouts had yet to read of files at its last checkpoint.")

	componentInfo   = gauge("component_info", "What a component runs. Always 1.", "component", "role", "kind", "language")
	taskCount       = gauge("tasks", "How many tasks a component has.", "component")
	isBottleneck    = gauge("bottleneck", "1 while the component limits the topology's rate.", "component")
	watermarkLag    = gauge("watermark_lag_seconds", "How far a bolt's watermark is behind the clock.", "component")
	completeLatency = histogram("complete_latency_seconds", "From a spout's emit until the tuple is acked.", "component")
	executeLatency  = histogram("execute_latency_seconds", "A bolt's work on one tuple.", "component")
	processLatency  = histogram("process_latency_seconds", "From a bolt taking a tuple until it has acked it.", "component")
	edgeTuples      = counter("edge_tuples", "Tuples sent to a bolt on one stream.", "from", "stream", "to")
	ownCounter      = counter("custom", "The total of a component's own counter, or of its multilang metric.", "component", "name")
	ownGauge        = gauge("custom_value", "The last value of a component's own gauge, or of its multilang metric.", "component", "name")

	queued      = gauge("queued_tuples", "Tuples that wait for a bolt's task.", "component", "task")
	capacity    = gauge("capacity_ratio", "The share of the last minute for which a bolt's task was at work.", "component", "task")
	isWaiting   = gauge("waiting", "1 while a task is paused or waits for something outside.", "component", "task")
	blockedTime = counter("blocked_seconds", "Time for which a task waited for room in its receivers' queues.", "component", "task")
	childTime   = counter("child_busy_seconds", "Time for which a task's subprocess had work.", "component", "task")
	childCPU    = counter("child_cpu_seconds", "CPU time of a task's subprocesses.", "component", "task")
	childMemory = gauge("child_resident_memory_bytes", "Resident memory of a task's subprocesses.", "component", "task")

	taskCounters = map[meter.Counter]family{
		meter.Executed:    counter("executed_tuples", "Tuples that a bolt has worked on.", "component", "task"),
		meter.Emitted:     counter("emitted_tuples", "Tuples emitted.", "component", "task"),
		meter.Transferred: counter("transferred_tuples", "Copies of emitted tuples that were sent to other tasks.", "component", "task"),
		meter.Acked:       counter("acked_tuples", "Tuples acked.", "component", "task"),
		meter.Failed:      counter("failed_tuples", "Tuples failed.", "component", "task"),
		meter.Rejected:    counter("dead_letters", "Dead letters made.", "component", "task"),
		meter.Restarts:    counter("restarts", "Restarts of a task's subprocess after a failure.", "component", "task"),
	}
)

// prometheusHandler has a registry of its own, because libraries fill the default one.
func prometheusHandler(collect collector) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collect, collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), collectors.NewGoCollector())
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

// MetricsBetweenShares answers Prometheus for a host of a cluster that has no run, which would otherwise count as down.
func MetricsBetweenShares(topology string, cluster func() *api.Cluster) http.Handler {
	return prometheusHandler(func(series chan<- prometheus.Metric) {
		e := exposition{topology, series}
		e.addState(api.Rebalancing)
		e.addCluster(cluster())
	})
}

type collector func(series chan<- prometheus.Metric)

func (c collector) Collect(series chan<- prometheus.Metric) { c(series) }

// Describe gives nothing, which tells the registry that the series may change.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (m *Monitor) collect(series chan<- prometheus.Metric) {
	now, starts := m.look(rateWindow, time.Minute)
	e := exposition{m.name, series}
	e.addState(m.engine.Phase())
	e.add(startTime, float64(m.first.At.UnixMilli())/1000)
	if e.add(checkpoints, float64(now.Checkpoints)); !now.LastCheckpoint.IsZero() {
		e.add(lastCheckpoint, float64(now.LastCheckpoint.UnixMilli())/1000)
	}
	if m.Cluster != nil {
		e.addCluster(m.Cluster())
	}
	limit := bottleneck(span{starts[0], now})
	for c := range now.Components {
		name := now.Components[c].Node.Name
		e.add(isBottleneck, oneIf(limit != nil && limit.Component == name), name)
		e.addComponent(span{m.first, now}, c)
		for index := range now.Components[c].Readings {
			e.addTask(span{starts[1], now}, c, index)
		}
	}
}

func (e exposition) addState(present api.State) {
	for _, state := range []api.State{api.Starting, api.Active, api.Inactive, api.Rebalancing, api.Stopping} {
		e.add(stateIs, oneIf(state == present), string(state))
	}
}

// addCluster leaves the other hosts' figures to them, so that sums over the hosts are right.
func (e exposition) addCluster(c *api.Cluster) {
	var own api.ClusterHost
	if i := slices.IndexFunc(c.Hosts, func(h api.ClusterHost) bool { return h.Self }); i >= 0 {
		own = c.Hosts[i]
	}
	e.add(clusterHosts, float64(len(c.Hosts)))
	e.add(clusterPartitions, float64(c.Partitions))
	e.add(ownPartitions, float64(len(own.Partitions)))
	e.add(ownLag, float64(own.Lag))
	e.add(unreadMessages, float64(own.UnreadMessages))
	e.add(unreadBytes, float64(own.UnreadBytes))
}

func (e exposition) addComponent(run span, c int) {
	observed := &run.end.Components[c]
	node := &observed.Node
	e.add(componentInfo, 1, node.Name, role(observed), node.Kind, cmp.Or(node.Language, "Go"))
	e.add(taskCount, float64(len(observed.Tasks)), node.Name)
	if lag := run.end.watermarkLag(c); lag != nil {
		e.add(watermarkLag, *lag, node.Name)
	}
	var all sum
	if all.addComponent(run, c); node.IsSpout {
		e.addHistogram(completeLatency, &all.finish, node.Name)
	} else {
		e.addHistogram(executeLatency, &all.execute, node.Name)
		e.addHistogram(processLatency, &all.finish, node.Name)
	}
	edges := map[[2]string]int64{} // A bolt may read one stream with two groupings.
	for i, input := range node.Inputs {
		edges[[2]string{input.From, input.Name}] += observed.Inputs[i].Tuples
	}
	for edge, tuples := range edges {
		e.add(edgeTuples, float64(tuples), edge[0], edge[1], node.Name)
	}
	for _, metric := range observed.Metrics {
		if metric.Kind != "gauge" {
			e.add(ownCounter, metric.Sum, node.Name, metric.Name)
		}
		if metric.Kind != "counter" {
			e.add(ownGauge, metric.Last, node.Name, metric.Name)
		}
	}
}

// addTask keeps the counters of a task that a rebalance has removed, so that a component's sums never fall.
func (e exposition) addTask(minute span, c, index int) {
	observed := &minute.end.Components[c]
	counts, labels := &observed.Readings[index].Counts, []string{observed.Node.Name, strconv.Itoa(index)}
	for which, f := range taskCounters {
		if which != meter.Executed || !observed.Node.IsSpout {
			e.add(f, float64(counts[which]), labels...)
		}
	}
	e.add(blockedTime, counts.Seconds(meter.Blocked), labels...)
	if child := minute.end.used.task(c, index); observed.Node.Language != "" {
		e.add(childTime, counts.Seconds(meter.InChild), labels...)
		e.add(childCPU, child.CPU.Seconds(), labels...)
		e.add(childMemory, float64(child.MemoryBytes), labels...)
	}
	if index >= len(observed.Tasks) {
		return
	}
	if e.add(isWaiting, oneIf(observed.Tasks[index].WaitingFor != ""), labels...); !observed.Node.IsSpout {
		e.add(queued, float64(observed.Tasks[index].Queued), labels...)
		e.add(capacity, minute.capacity(c, index), labels...)
	}
}
