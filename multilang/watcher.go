package multilang

import (
	"context"
	"maps"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/multilang/internal/saves"
)

// A Watcher has functions reloaded when their files are saved, and tells of the changes that need more than that.
type Watcher struct {
	files   saves.Files
	replans chan string
}

// NewWatcher returns a Watcher for the topology in a file, which has not been read yet.
func NewWatcher(path string) *Watcher {
	w := &Watcher{files: saves.Files{}, replans: make(chan string, 1)}
	w.files.Add(time.Now(), path)
	return w
}

// Catalog returns a copy of catalog whose functions are watched.
func (w *Watcher) Catalog(catalog component.Catalog) component.Catalog {
	catalog.Runtimes = maps.Clone(catalog.Runtimes)
	for key, create := range catalog.Runtimes {
		catalog.Runtimes[key] = func() component.Definition {
			select {
			case <-w.replans: // This loading takes up every change so far.
			default:
			}
			definition := create()
			if f, ok := definition.(*function); ok {
				f.watcher = w
			}
			return definition
		}
	}
	return catalog
}

// Await returns when the topology must be loaded again to take up a change, and accept has agreed, or when ctx ends.
// accept is given the reason. If it refuses, it is asked again at the next save that could mend what it found.
func (w *Watcher) Await(ctx context.Context, accept func(reason string) bool) error {
	for nearby := (saves.Nearby{}); ; {
		reason := w.next(ctx, nearby)
		nearby = saves.Nearby{Extensions: []string{".py", ".rb"}, ReadAfter: time.Now()}
		if ctx.Err() != nil || accept(reason) {
			return ctx.Err()
		}
	}
}

func (w *Watcher) next(ctx context.Context, nearby saves.Nearby) (reason string) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	saved := make(chan string)
	go func() { saved <- w.files.Await(ctx, nearby) }()
	select {
	case reason = <-w.replans:
		cancel()
		<-saved
		return reason
	case names := <-saved:
		return "you saved " + names
	}
}

func (w *Watcher) replan(reason string) {
	select {
	case w.replans <- reason:
	default:
	}
}
