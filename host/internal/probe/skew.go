package probe

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/topohost/topohost/host/internal/engine"
	"github.com/topohost/topohost/host/internal/secret"
	"github.com/topohost/topohost/host/internal/topology"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/api"
)

const (
	skewTime     = 2 * time.Second
	keysPerBatch = 128
	// A key that first comes after this many others is not a hot one.
	maxKeys  = 1 << 15
	keyBytes = 256 // What is kept of each of a key's values.
	hotKeys  = 10
)

// A census counts one bolt's input by task, and a sample of it by key.
type census struct {
	node *topology.Node

	mu     sync.Mutex
	byTask map[int]int64
	keys   map[uint64]*api.HotKey // Share is a number of tuples until the end.
	buffer tuple.Key
}

func (p *probes) skew(request *http.Request) (api.Skew, error) {
	n, err := p.node(request)
	if err != nil {
		return api.Skew{}, err
	} else if n.IsSpout {
		return api.Skew{}, api.Errorf(http.StatusBadRequest, "%s has no input", n)
	}
	period, err := duration(request, skewTime)
	if err != nil {
		return api.Skew{}, err
	}
	c, began := newCensus(n), time.Now()
	defer p.engine.Watch(&engine.Watcher{Began: c.count})()
	select {
	case <-time.After(period):
	case <-request.Context().Done():
	}
	return c.result(p.engine.Parallelism(n.Name), time.Since(began)), nil
}

func newCensus(n *topology.Node) *census {
	return &census{node: n, byTask: map[int]int64{}, keys: map[uint64]*api.HotKey{}}
}

func (c *census) count(by engine.Place, batch tuple.Batch, _ int64) {
	if by.Component != c.node.Name {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.byTask[by.Index] += int64(batch.Len())
	fields, n := c.node.Edges[batch.Input].Key, min(batch.Len(), keysPerBatch)
	for i := 0; i < n && len(fields) > 0; i++ {
		from, to := i*batch.Len()/n, (i+1)*batch.Len()/n
		row := from + rand.IntN(to-from)
		c.buffer = batch.Key(c.buffer, row, fields)
		hash := xxh3.Hash(c.buffer)
		if c.keys[hash] == nil && len(c.keys) < maxKeys {
			c.keys[hash] = &api.HotKey{Key: shownKey(&batch, row, fields), Task: by.Index}
		}
		if key := c.keys[hash]; key != nil {
			key.Share += float64(to - from)
		}
	}
}

func shownKey(batch *tuple.Batch, row int, fields []int) []byte {
	shown := []byte("[")
	for _, field := range fields {
		shown = append(appendShown(shown, batch.Value(row, field), keyBytes), ',')
	}
	return append(shown[:len(shown)-1], ']')
}

func (c *census) result(tasks int, took time.Duration) api.Skew {
	c.mu.Lock()
	defer c.mu.Unlock()
	skew := api.Skew{Seconds: took.Seconds(), Fields: c.fields(), Keys: []api.HotKey{}}
	for index := range tasks {
		skew.ByTask = append(skew.ByTask, c.byTask[index])
	}
	for _, tuples := range c.byTask {
		skew.Tuples += tuples
	}
	keys := slices.SortedFunc(maps.Values(c.keys), func(a, b *api.HotKey) int {
		return cmp.Or(cmp.Compare(b.Share, a.Share), slices.Compare(a.Key, b.Key))
	})
	for _, key := range keys[:min(len(keys), hotKeys)] {
		skew.Keys = append(skew.Keys, api.HotKey{Key: secret.HideJSON(key.Key), Share: key.Share / float64(skew.Tuples), Task: key.Task})
	}
	return skew
}

// fields names the key as the first keyed input does.
func (c *census) fields() []string {
	names := []string{}
	if input := slices.IndexFunc(c.node.Edges, func(e *topology.Edge) bool { return len(e.Key) > 0 }); input >= 0 {
		for _, field := range c.node.Edges[input].Key {
			names = append(names, c.node.Inputs[input].Fields[field])
		}
	}
	return names
}
