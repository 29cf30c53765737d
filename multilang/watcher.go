package multilang

import (
	"context"
	"maps"
	"path/filepath"
	"strings"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/multilang/internal/saves"
)

// A Watcher has functions reloaded when their files are saved, and tells of the changes that need more than that.
//
// Unstable: it is for the topohost command.
type Watcher struct {
	files   saves.Files
	replans chan string

	named    []*function // By the last loading, whether or not they could be started.
	loadedAt time.Time
	loading  *bool // Whether that is still under way.
}

// NewWatcher returns a Watcher for the topology in a file, which has not been read yet.
//
// Unstable: it is for the topohost command.
func NewWatcher(path string) *Watcher {
	w := &Watcher{files: saves.Files{}, replans: make(chan string, 1)}
	w.files.Add(time.Now(), path)
	return w
}

// Catalog returns a copy of catalog for one loading of the topology. Its functions are reloaded if it is to run.
func (w *Watcher) Catalog(catalog component.Catalog, toRun bool) component.Catalog {
	select {
	case <-w.replans: // This loading takes up every change so far.
	default:
	}
	loading := new(true)
	w.named, w.loadedAt, w.loading = nil, time.Now(), loading
	catalog.Runtimes = maps.Clone(catalog.Runtimes)
	for key, create := range catalog.Runtimes {
		catalog.Runtimes[key] = func() component.Definition {
			definition := create()
			f, ok := definition.(*function)
			if ok && *loading {
				w.named = append(w.named, f)
			}
			if ok && toRun {
				f.watcher = w
			}
			return definition
		}
	}
	return catalog
}

// Loaded must come before the topology runs, because a rebalance goes on using its catalog.
func (w *Watcher) Loaded() { *w.loading = false }

// Await returns when the topology must be loaded again to take up a change, and accept has agreed, or when ctx ends.
// accept is given the reason. If it refuses, or if the last run failed, it is asked at the next save that could mend that.
func (w *Watcher) Await(ctx context.Context, failed bool, accept func(ctx context.Context, reason string) bool) error {
	var nearby saves.Nearby
	if failed {
		nearby = w.nearby(w.loadedAt)
	}
	for ctx.Err() == nil {
		var reason string
		saved := w.files.During(ctx, nearby, func(ctx context.Context) {
			select {
			case reason = <-w.replans:
			case <-ctx.Done():
			}
		})
		for ctx.Err() == nil && (saved != "" || reason != "") {
			if saved != "" {
				reason = "you saved " + saved
			}
			began, accepted := time.Now(), false
			saved = w.files.During(ctx, w.nearby(began), func(ctx context.Context) { accepted = accept(ctx, reason) })
			if accepted && saved == "" {
				return ctx.Err()
			}
			reason, nearby = "", w.nearby(began)
		}
	}
	return ctx.Err()
}

// nearby covers the code beside the topology file and beside each function that it names.
func (w *Watcher) nearby(readAfter time.Time) saves.Nearby {
	nearby := saves.Nearby{Extensions: []string{".py", ".rb"}, ReadAfter: readAfter}
	for _, f := range w.named {
		if f.target == nil {
			continue
		}
		source := option.Value{Text: f.target.Text[:max(targetColon(f.target.Text), 0)], Base: f.target.Base}
		if !strings.HasSuffix(source.Text, f.language.extension) {
			source = option.Value{Text: strings.ReplaceAll(source.Text, ".", "/"), Base: f.command.Dir}
		}
		nearby.Folders = append(nearby.Folders, filepath.Dir(source.Path()))
	}
	return nearby
}

func (w *Watcher) replan(reason string) {
	select {
	case w.replans <- reason:
	default:
	}
}
