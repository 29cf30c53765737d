package multilang

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/multilang/internal/process"
	"github.com/topohost/topohost/multilang/internal/saves"
)

// drainGrace is how long old code may take to finish its tuples. After that they go to the new code, as they would after a crash.
const drainGrace = 400 * time.Millisecond

// sources are what a child that is watched says of its code.
type sources struct {
	Files []string `msgpack:"files"`
	// Libraries are modules that a process can import before it is given the handshake.
	Libraries []string `msgpack:"libraries"`
}

// A reloader starts new children for all of a function's tasks when its files are saved.
// The old ones go on until every new one is ready, so code that cannot start changes nothing.
type reloader struct {
	*function
	tasks      []component.Task
	successors []atomic.Pointer[child] // By task: ready, and not yet taken.
	joined     atomic.Int32

	files     saves.Files
	libraries []string
	standby   []*process.Process // By task. Importing pandas would take most of the second that a reload has.

	ctx     context.Context //nolint:containedctx // It lasts from Prepare to Close.
	cancel  func()
	working sync.WaitGroup
}

// newReloader follows the files of f's first children, which were started at the given time.
func newReloader(f *function, started time.Time) *reloader {
	n := len(f.children)
	r := &reloader{
		function: f, files: saves.Files{},
		tasks: make([]component.Task, n), successors: make([]atomic.Pointer[child], n), standby: make([]*process.Process, n),
	}
	r.ctx, r.cancel = context.WithCancel(context.Background())
	r.follow(f.children[0].sources, started)
	return r
}

func (r *reloader) follow(s sources, started time.Time) {
	r.files.Add(started, s.Files...)
	r.libraries = s.Libraries
}

// join notes a task that has begun. With the last one, watching does.
func (r *reloader) join(task component.Task) {
	if r.tasks[task.Index()] = task; int(r.joined.Add(1)) == len(r.tasks) {
		r.working.Go(r.watch)
	}
}

func (r *reloader) watch() {
	if r.plan.IsSpout {
		if r.files.Await(r.ctx, saves.Nearby{}) != "" {
			r.log().Info("a spout is not reloaded; to start everything again with its new code, save the topology file")
		}
		return
	}
	for nearby := (saves.Nearby{}); r.ctx.Err() == nil; {
		r.standBy()
		for saved := r.files.Await(r.ctx, nearby); saved != ""; {
			nearby = saves.Nearby{ReadAfter: time.Now()}
			var loaded bool
			if loaded, saved = r.reload(saved); !loaded {
				nearby.Extensions = []string{r.language.extension}
			}
		}
	}
}

// standBy starts the processes that the next reload will use. If it cannot, the reload finds out why.
func (r *reloader) standBy() {
	preload, _ := json.Marshal(map[string]any{"preload": r.libraries})
	for i := range r.standby {
		if r.standby[i] != nil || r.libraries == nil {
			continue
		}
		if p, err := process.Start(r.command); err == nil {
			_, _ = p.Stdin.Write(append(preload, "\nend\n"...))
			r.standby[i] = p
		}
	}
}

func (r *reloader) startSuccessor(ctx context.Context, index int) (c *child, err error) {
	if p := r.standby[index]; p == nil {
		c, err = r.start(ctx, index)
	} else {
		r.standby[index] = nil
		c, err = r.greet(ctx, p, index)
	}
	if err == nil && reflect.DeepEqual(c.description, r.description) {
		err = r.open(ctx, c, r.tasks[index], nil)
	}
	if err != nil {
		return nil, err
	}
	return c, nil
}

// reload reports whether the code could be loaded, and what was saved while it tried.
func (r *reloader) reload(saved string) (loaded bool, savedSince string) {
	began := time.Now()
	var children process.Spares[child]
	var err error
	savedSince = r.files.During(r.ctx, saves.Nearby{}, func(ctx context.Context) {
		children, err = process.StartSpares(len(r.tasks), func(index int) (*child, error) { return r.startSuccessor(ctx, index) })
	})
	defer children.End(func(c *child) { c.end(0) })
	if d := process.AsDeath(err); d != nil && savedSince == "" {
		r.log().Error(fmt.Sprintf("you saved %s, but the old code goes on, because the new code's process %s\n%s", saved, d.How, d.Stderr))
	}
	if err != nil || savedSince != "" {
		return false, savedSince
	}
	r.follow(children[0].sources, began)
	for _, c := range children {
		if !reflect.DeepEqual(c.description, r.description) {
			r.watcher.replan(fmt.Sprintf("the parameters, outputs or decorator of %s() have changed", r.name()))
			return true, ""
		}
	}
	for i, task := range r.tasks {
		r.retire(r.successors[i].Swap(children.Take(i)), 0)
		task.Wake()
	}
	r.log().Info(fmt.Sprintf("reloaded %s in %s", saved, time.Since(began).Round(time.Millisecond)))
	return true, ""
}

// retire ends a child, if there is one, without waiting for it.
func (r *reloader) retire(c *child, grace time.Duration) {
	if c != nil {
		r.working.Go(func() { c.end(grace) })
	}
}

func (r *reloader) close() {
	r.cancel()
	r.working.Wait()
	for i, p := range r.standby {
		if p != nil {
			p.End(0)
			_ = p.Stdout.Close() // Nothing was ever read from it.
		}
		if c := r.successors[i].Swap(nil); c != nil {
			c.end(0)
		}
	}
}

// takeSuccessor moves to the new code, if there is any. It reports whether that must wait for the old to finish its tuples.
func (b *bolt) takeSuccessor() (draining bool) {
	if b.reloader == nil || b.reloader.successors[b.task.Index()].Load() == nil {
		return false
	}
	grace := process.ExitGrace
	if b.sent+b.stale > 0 {
		if b.drainBy.IsZero() {
			b.drainBy = b.task.Now().Add(drainGrace)
		}
		if b.task.Now().Before(b.drainBy) {
			b.task.WakeAt(b.drainBy)
			return true
		}
		grace = 0
	}
	b.reloader.retire(b.child, grace)
	b.sent, b.stale, b.drainBy = 0, 0, time.Time{}
	if b.failures.PausedBy() == nil {
		b.waitErr = nil
	}
	b.adopt(b.reloader.successors[b.task.Index()].Swap(nil))
	return false
}
