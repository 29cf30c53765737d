package lookup

import (
	"bytes"
	"context"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/capability"
	"github.com/topohost/topohost/host/unstable/outage"
)

// These bound a task's memory when answers are large.
const (
	maxCacheBytes = 256 << 20
	partBytes     = 8 << 20 // About how much is read, or emitted, at once.
	firstPartRows = 16
)

// A bolt reads all the keys of a batch at once, when it has seen that their answers are small.
type bolt struct {
	*Options
	source     Source
	task       component.Task
	cache      *simplelru.LRU[string, *entry] // May be nil.
	cacheBytes int
	partRows   int
}

type entry struct {
	Answer
	expires time.Time
}

func (e *entry) size(key string) int { return 100 + len(key) + len(e.Values) }

// Open returns the bolt of one task.
func (o *Options) Open(task component.Task, source Source) (_ component.Bolt, err error) {
	b := &bolt{Options: o, source: source, task: task, partRows: firstPartRows}
	if o.cacheSize > 0 {
		b.cache, err = simplelru.NewLRU(o.cacheSize, func(key string, e *entry) { b.cacheBytes -= e.size(key) })
	}
	return b, err
}

func (b *bolt) Process(ctx context.Context, in tuple.Batch) error {
	for in.Len() > 0 {
		part := cut(&in, b.partRows)
		entries, err := b.find(ctx, &part)
		if err != nil {
			return err
		}
		total, largest := 1, 1
		for key, e := range entries {
			total, largest = total+e.size(key), max(largest, e.size(key))
		}
		b.partRows = min(max(b.partRows, 4*part.Len()), 1+partBytes*max(len(entries), 1)/total)
		for part.Len() > 0 {
			some := cut(&part, 1+partBytes/largest)
			b.emit(&some, entries)
			if sender, can := b.task.(capability.TrackingTask); can && part.Len()+in.Len() > 0 {
				if _, err := sender.Send(ctx); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// cut takes up to rows tuples off the front of in.
func cut(in *tuple.Batch, rows int) (front tuple.Batch) {
	rows = min(rows, in.Len())
	front, *in = in.Slice(0, rows), in.Slice(rows, in.Len())
	return front
}

func (b *bolt) emit(in *tuple.Batch, entries map[string]*entry) {
	var key []byte
	component.Steps(b.task, in, func(row int) (err error) {
		if key, err = b.source.Key(key, in, row); err != nil {
			return err
		}
		e := entries[string(key)]
		switch {
		case e.Err != nil:
			return e.Err
		case !e.Found && b.Missing == Reject:
			return b.source.Missing(key)
		case !e.Found && b.Missing == Drop:
			return nil
		}
		out := b.task.Output(0)
		for _, field := range b.keptAt[in.Input] {
			out.Value(in.Value(row, field))
		}
		values := tuple.NewReader(e.Values)
		for range b.added {
			if e.Found {
				out.Value(values.Next())
			} else {
				out.Null()
			}
		}
		out.End(in.Origin(row))
		return nil
	})
}

// find returns an entry for the key of each tuple that has a key.
func (b *bolt) find(ctx context.Context, in *tuple.Batch) (map[string]*entry, error) {
	entries, now := map[string]*entry{}, b.task.Now()
	var key []byte
	var unknown [][]byte
	for row := range in.Len() {
		var err error
		if key, err = b.source.Key(key, in, row); err != nil || entries[string(key)] != nil {
			continue
		}
		var e *entry
		if b.cache != nil {
			e, _ = b.cache.Get(string(key))
		}
		if e == nil || !now.Before(e.expires) {
			e, unknown = &entry{expires: now.Add(b.cacheTime)}, append(unknown, bytes.Clone(key))
		}
		entries[string(key)] = e
	}
	if len(unknown) == 0 {
		return entries, nil
	}
	var answers []Answer
	err := outage.Persist(ctx, b.task, func() (err error) {
		answers, err = b.source.Read(ctx, unknown)
		return err
	})
	for i, answer := range answers {
		key := string(unknown[i])
		entries[key].Answer = answer
		b.remember(key, entries[key])
	}
	return entries, err
}

func (b *bolt) remember(key string, e *entry) {
	if b.cache == nil {
		return
	}
	b.cache.Remove(key)
	b.cache.Add(key, e)
	for b.cacheBytes += e.size(key); b.cacheBytes > maxCacheBytes; {
		b.cache.RemoveOldest()
	}
}
