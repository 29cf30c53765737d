package host

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

const leastGCPercent, mostGCPercent = 50, 100

var collector struct {
	tuned sync.Once
	// ballast is never touched, so it takes no memory, but it spaces out collections while the heap is small.
	ballast []byte
}

// TuneCollector paces Go's garbage collector as the topohost command does, for the whole process and for good,
// unless GOGC is set. It collects more often than Go's default while that is cheap: batches and state hold few
// pointers, and it cuts peak memory by a quarter.
func TuneCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	collector.tuned.Do(func() {
		debug.SetGCPercent(leastGCPercent)
		paceCollector(leastGCPercent)
		collector.ballast = make([]byte, 32<<20)
	})
}

// paceCollector runs after each collection. Kafka's records and policies' state are full of pointers,
// which make one dear, so the more of the heap has to be scanned, the more it may grow.
func paceCollector(before int) {
	samples := []metrics.Sample{{Name: "/gc/scan/heap:bytes"}, {Name: "/gc/heap/live:bytes"}}
	metrics.Read(samples)
	percent := before
	if scanned, live := samples[0].Value.Uint64(), samples[1].Value.Uint64(); live > 0 {
		const step = 25 // A change stops the world for a moment.
		percent = min(leastGCPercent+int(300*scanned/live)/step*step, mostGCPercent)
	}
	if percent != before {
		debug.SetGCPercent(percent)
	}
	runtime.AddCleanup(new(*byte), paceCollector, percent)
}
