package topology

import (
	"path"

	"github.com/topohost/topohost/host/option"
)

// replacedKeys has patterns of Storm's keys that do nothing here, and what to do instead.
var replacedKeys = []struct {
	patterns []string
	hint     string
}{
	{[]string{"topology.name", "storm.id"}, `The topology is named by "name".`},
	{[]string{"topology.workers"}, "Start that many hosts with --cluster."},
	{[]string{"topology.environment"}, `Give each component "env".`},
	{
		[]string{"topology.state.checkpoint.interval.ms", "topology.trident.batch.emit.interval.millis", "topology.bolts.watermark.event.interval.ms"},
		`Set "topohost.checkpoint.secs".`,
	},
	{[]string{"topology.state.provider*", "storm.local.dir"}, "State is kept in the folder that --state names, or with --cluster in Kafka."},
	{[]string{"topology.trident.windowing.cache.tuple.limit"}, `Set "topohost.state.cache.bytes".`},
	{[]string{"topology.bolts.window.*.duration.ms"}, `Use a window, count or aggregate bolt, with "window" and "slide".`},
	{[]string{"topology.bolts.window.*.count"}, `Use a window, count or aggregate bolt, with "tuples" and "slide_tuples".`},
	{[]string{"topology.bolts.tuple.timestamp.max.lag.ms"}, `Give the bolt "lateness", and "time" for the field.`},
	{[]string{"topology.bolts.late.tuple.stream"}, `Read the bolt's stream "late".`},
	{[]string{"topology.metrics.*", "topology.worker.metrics"}, "Run with --ui, and read /metrics."},
	{[]string{"topology.event.logger.register", "topology.eventlogger.executors"}, `Use "topohost tap", or set "topology.debug" to log every tuple.`},
	{[]string{"topology.logging.*", "topology.multilang.log.handler"}, "Logs go to standard error, as text or with --log-format json."},
	{[]string{"topology.users", "topology.groups", "topology.readonly.*"}, "Run with --token-file. The token allows everything."},
	{[]string{"topology.auto-credentials"}, `Use the host's Kerberos login, and give components their secrets in "env".`},
	{[]string{"drpc.http.port", "drpc.https.*"}, "Run with --drpc, and for HTTPS with --tls-cert and --tls-key."},
	{[]string{"drpc.queue.size"}, `Give the drpc spout "max_pending".`},
	{[]string{"topology.auto.task.hooks"}, "Do the hooks' work in the components."},
	{[]string{"topology.blobstore.map"}, "Put the files in the folder of the scripts."},
}

// warnOfReplacedKeys reports the keys of config that ask for something which has another setting here.
func warnOfReplacedKeys(r option.Reporter, config *option.Value) {
	for _, m := range config.Entries() {
		if hint := replacement(m.Key.Text); hint != "" && !asksForNothing(m) {
			r.Warn(m.Key, hint, "%s has no effect without Storm", m.Key.Text)
		}
	}
}

func replacement(key string) (hint string) {
	for _, replaced := range replacedKeys {
		for _, pattern := range replaced.patterns {
			if matches, _ := path.Match(pattern, key); matches { // The patterns are well formed.
				return replaced.hint
			}
		}
	}
	return ""
}

func asksForNothing(m option.Member) bool {
	switch m.Value.Kind {
	case option.Null, option.List, option.Object:
		return len(m.Value.Items)+len(m.Value.Members) == 0
	default:
		return m.Key.Text == "topology.workers" && m.Value.Text == "1" || m.Key.Text == "topology.eventlogger.executors" && m.Value.Text == "0"
	}
}
