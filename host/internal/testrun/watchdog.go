package testrun

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/topohost/topohost/host/internal/engine"
)

// A watchdog ends a step that takes no more of the test's input, and moves the clock no further, for too long.
type watchdog struct {
	timeout time.Duration // 0 means none.
	status  func() engine.Status
	fail    func(error)

	mu    sync.Mutex
	timer *time.Timer
}

func (w *watchdog) reset() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.timer != nil {
		w.timer.Reset(w.timeout)
	} else if w.timeout > 0 {
		w.timer = time.AfterFunc(w.timeout, func() { w.fail(w.explain()) })
	}
}

func (w *watchdog) rest() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.timer != nil {
		w.timer.Stop()
	}
}

func (w *watchdog) explain() error {
	var lines strings.Builder
	for _, c := range w.status().Components {
		if c.IsSpout {
			fmt.Fprintf(&lines, "\n  spout %q has emitted %d", c.Name, c.Emitted)
		} else {
			fmt.Fprintf(&lines, "\n  bolt %q has received %d and emitted %d", c.Name, c.Received, c.Emitted)
		}
		if c.WaitingFor != "" {
			lines.WriteString(", and is waiting: " + c.WaitingFor)
		}
	}
	return fmt.Errorf("the topology has not settled in %s. If a spout never ends, give it an input; if it is only slow, raise timeout=%s",
		w.timeout, &lines)
}
