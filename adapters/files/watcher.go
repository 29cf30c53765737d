package files

import (
	"maps"
	"os"
	"slices"
	"sync"

	"github.com/fsnotify/fsnotify"

	"github.com/topohost/topohost/host/component"
)

// A watcher gathers the paths that the system says have changed. It only makes
// the spout quicker: polling finds everything, so its errors are ignored, and a
// nil watcher does nothing.
type watcher struct {
	system *fsnotify.Watcher
	ended  chan struct{}

	mu      sync.Mutex
	watched map[string]bool
	changed map[string]bool
	missed  bool // Only listing again can tell what has changed.
}

func newWatcher(task component.Task) *watcher {
	system, err := fsnotify.NewWatcher()
	if err != nil {
		return nil
	}
	w := &watcher{system: system, ended: make(chan struct{}), watched: map[string]bool{}, changed: map[string]bool{}}
	go func() {
		defer close(w.ended)
		for open := true; open; task.Wake() {
			var event fsnotify.Event
			select {
			case event, open = <-system.Events:
			case _, open = <-system.Errors:
			}
			w.note(event)
		}
	}()
	return w
}

func (w *watcher) note(event fsnotify.Event) {
	missed := event.Name == ""
	if event.Has(fsnotify.Create) {
		info, err := os.Stat(event.Name)
		missed = err == nil && info.IsDir()
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.changed[event.Name], w.missed = true, w.missed || missed
	if event.Has(fsnotify.Remove | fsnotify.Rename) {
		delete(w.watched, event.Name)
	}
}

func (w *watcher) watch(folder string) {
	if w == nil {
		return
	}
	w.mu.Lock()
	known := w.watched[folder]
	w.mu.Unlock()
	if !known && w.system.Add(folder) == nil {
		w.mu.Lock()
		w.watched[folder] = true
		w.mu.Unlock()
	}
}

// take returns what has changed since the last call.
func (w *watcher) take() (changed []string, missed bool) {
	if w == nil {
		return nil, false
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	changed, missed = slices.Sorted(maps.Keys(w.changed)), w.missed
	clear(w.changed)
	w.missed = false
	return changed, missed
}

func (w *watcher) close() {
	if w != nil {
		_ = w.system.Close()
		<-w.ended
	}
}
