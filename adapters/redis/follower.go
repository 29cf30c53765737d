package redis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/topohost/topohost/host/unstable/retry"
)

const (
	// A page grows to about pageBytes once its entries are seen to be small.
	firstPageEntries, maxPageEntries = 4, 2000
	pageBytes                        = 1 << 20
	// longestBlock is how long a read waits for an entry. A server that is silent for much longer counts as down.
	longestBlock = time.Second
)

// A page is the next entries of a stream, and its summary at that same moment.
type page struct {
	summary
	entries []entry
	err     error // In place of those.
}

type entry struct {
	id     entryID
	text   string // The ID as Redis spells it.
	fields []any  // Names and values, all strings.
}

// A follower reads one stream ahead of its spout, on a goroutine of its own.
type follower struct {
	client     *client
	key        string
	after, end entryID
	pages      chan page
	wake       func()
	lag        lag
}

func (f *follower) run(ctx context.Context) {
	count, failures := firstPageEntries, 0
	var earlier *summary
	for ctx.Err() == nil {
		p := f.read(ctx, count)
		if p.err != nil || len(p.entries) > 0 || earlier == nil || *earlier != p.summary { // An idle topology stays asleep.
			f.offer(ctx, &p)
		}
		if earlier = &p.summary; p.err != nil {
			// The page may have been too large to arrive in time.
			earlier, count, failures = nil, 1, failures+1
			_ = retry.Sleep(ctx, retry.Outage().After(failures)) // The loop looks at ctx.
			continue
		}
		if failures = 0; len(p.entries) > 0 {
			f.after, count = p.entries[len(p.entries)-1].id, p.nextCount(count)
		}
		if f.reachesEnd(&p) {
			return
		} else if len(p.entries) == 0 || f.after == p.last {
			f.awaitEntry(ctx)
		}
	}
}

// offer waits for the spout to take a page. A stream grows most while its spout is held up, so the lag is kept fresh meanwhile.
func (f *follower) offer(ctx context.Context, p *page) {
	for newest, err := p.summary, p.err; ; newest, err = f.client.summarize(ctx, f.key) {
		if err == nil {
			f.lag.setSummary(newest)
		}
		select {
		case f.pages <- *p:
			f.wake()
			return
		case <-ctx.Done():
			return
		case <-time.After(time.Second):
		}
	}
}

// reachesEnd reports whether a page is the last of a run under --once.
func (f *follower) reachesEnd(p *page) bool {
	return f.end != lastID && (len(p.entries) == 0 || p.entries[len(p.entries)-1].id == f.end)
}

func (p *page) nextCount(count int) int {
	size := 1
	for _, e := range p.entries {
		for _, text := range e.fields {
			size += 32 + len(text.(string))
		}
	}
	return min(max(count, 4*len(p.entries)), maxPageEntries, 1+pageBytes*len(p.entries)/size)
}

// awaitEntry leaves the entry for read, which also sees whether any before it was trimmed.
func (f *follower) awaitEntry(ctx context.Context) {
	err := f.client.XRead(ctx, &goredis.XReadArgs{Streams: []string{f.key, f.after.String()}, Count: 1, Block: longestBlock}).Err()
	if err != nil && !errors.Is(err, goredis.Nil) {
		_ = retry.Sleep(ctx, retry.Outage().First) // If it lasts, read says why.
	}
}

func (f *follower) read(ctx context.Context, count int) page {
	p := f.readWith(ctx, f.client.TxPipeline(), count)
	if isReply(p.err, "OOM") { // A full server refuses any transaction, but it also adds no entries.
		p = f.readWith(ctx, f.client.Pipeline(), count)
	}
	if p.err != nil {
		return page{err: f.client.unavailable(ctx, aboutStream(f.key, p.err))}
	}
	return p
}

func (f *follower) readWith(ctx context.Context, both goredis.Pipeliner, count int) (p page) {
	info := both.Do(ctx, "XINFO", "STREAM", f.key)
	entries := both.Do(ctx, "XRANGE", f.key, "("+f.after.String(), f.end.String(), "COUNT", count)
	_, err := both.Exec(ctx)
	if isReply(err, "no such key") {
		return page{}
	} else if err == nil {
		if p.summary, err = parseSummary(info); err == nil {
			p.entries, err = parseEntries(entries.Val())
		}
	}
	if isReply(err, "EXECABORT") {
		err = cmp.Or(info.Err(), entries.Err(), err)
	}
	p.err = err
	return p
}

func aboutStream(key string, err error) error {
	if isReply(err, "WRONGTYPE") {
		return wrongType(key, streamType)
	}
	return err
}

func (c *client) summarize(ctx context.Context, key string) (summary, error) {
	return parseSummary(c.Do(ctx, "XINFO", "STREAM", key))
}

func parseSummary(reply *goredis.Cmd) (s summary, err error) {
	info, err := reply.Slice()
	if isReply(err, "no such key") {
		return s, nil
	} else if err != nil {
		return s, err
	}
	var counted bool
	if s.added, counted = member(info, "entries-added").(int64); !counted {
		return s, errors.New("reading streams needs Redis 7 or later")
	}
	s.length, _ = member(info, "length").(int64)
	s.first, _ = parseID(fmt.Sprint(member(info, "recorded-first-entry-id")))
	s.last, _ = parseID(fmt.Sprint(member(info, "last-generated-id")))
	return s, nil
}

func parseEntries(reply any) ([]entry, error) {
	items, _ := reply.([]any)
	entries := make([]entry, len(items))
	for i, item := range items {
		e, ok := &entries[i], false
		if pair, _ := item.([]any); len(pair) == 2 {
			e.text, _ = pair[0].(string)
			e.fields, _ = pair[1].([]any)
			e.id, ok = parseID(e.text)
		}
		if !ok {
			return nil, fmt.Errorf("it sent %.100v for an entry", item)
		}
	}
	return entries, nil
}
