# Storm's tuning guide advises sampling less. With one task for each step, there is no load to balance.
topology.stats.sample.rate: 0.001
topology.disable.loadaware.messaging: true

# An idle bolt sleeps at once, instead of polling on a core that a busy one needs.
topology.bolt.wait.progressive.level2.count: 0

# A topology should not wait for these to look again before it starts.
nimbus.monitor.freq.secs: 1
supervisor.monitor.frequency.secs: 1
