package cluster

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/vmihailenco/msgpack/v5"

	"github.com/topohost/topohost/host/internal/store"
)

// A holding says which part of the state topic the local store is a copy of. It is stored with every change to that.
type holding struct {
	Topic    string        `msgpack:"topic"` // Its ID, and that of the board.
	Protocol string        `msgpack:"protocol"`
	Offsets  map[int]int64 `msgpack:"offsets"` // By partition.
	At       time.Time     `msgpack:"at"`      // When it was last up to date.
	// Untidy says that it may have keys of other partitions too.
	Untidy bool `msgpack:"untidy"`
}

// isStale reports whether deletions may have left the log since the store was up to date.
func (h *holding) isStale() bool { return time.Since(h.At) > tombstoneLife/2 }

// A cache is the local store as a copy of the host's share.
type cache struct {
	// isSeed says that the store is that of a single host, whose state the cluster is to start from.
	isSeed bool

	mu sync.Mutex // For the balancer. Only a Term changes holding.
	holding
}

func (c *cache) held() []int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Sorted(maps.Keys(c.Offsets))
}

// change returns the holding, encoded, as edit leaves it.
func (c *cache) change(edit func(*holding)) []byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	edit(&c.holding)
	encoded, _ := msgpack.Marshal(&c.holding)
	return encoded
}

func (m *Member) openCache(context.Context) error {
	stored, err := m.Store.Holding()
	if err == nil && stored == nil {
		m.cache.isSeed, err = m.Store.HasProgress()
	} else if err == nil {
		err = msgpack.Unmarshal(stored, &m.cache.holding)
	}
	return err
}

// renewCache empties a store that is no copy of this cluster's log, or is stale.
func (m *Member) renewCache(context.Context) error {
	c, wanted := &m.cache, holding{Topic: m.charter.Topics[m.names.state] + m.boardID(), Protocol: m.charter.protocol(), Offsets: map[int]int64{}, At: time.Now()}
	if c.Topic == wanted.Topic && c.Protocol == wanted.Protocol && !c.isStale() {
		return m.followLetters()
	} else if c.holding = wanted; c.isSeed { // Its state and dead letters are not the cluster's yet.
		return nil
	} else if err := m.Store.HoldAnew(c.change(func(*holding) {}), false); err != nil {
		return err
	}
	return m.followLetters()
}

func (m *Member) boardID() string { return m.charter.Topics[m.names.board] }

// commitLocally makes changes durable in the store, which then has the log up to the given offsets.
func (t *Term) commitLocally(changes *store.Changes, edit func(*holding)) error {
	changes.SetHolding(t.member.cache.change(edit))
	return t.member.Store.Commit(changes)
}

// dropOthers removes the partitions that are now other hosts', and all if the store is stale.
func (t *Term) dropOthers() error {
	c := &t.member.cache
	isKept := func(partition int) bool { _, held := c.Offsets[partition]; return held }
	stale := c.isStale()
	isLost := func(partition int) bool { return stale || !t.Has(partition) }
	if !c.Untidy && !slices.ContainsFunc(c.held(), isLost) {
		return nil
	}
	if err := t.commitLocally(new(store.Changes), func(h *holding) {
		maps.DeleteFunc(h.Offsets, func(partition int, _ int64) bool { return isLost(partition) })
		h.Untidy = true
	}); err != nil {
		return err
	} else if err := t.member.Store.DropLogged(t.placer, isKept); err != nil {
		return err
	}
	return t.commitLocally(new(store.Changes), func(h *holding) { h.Untidy = false })
}

// restore reads what the store lacks of the log, up to the term's claims.
func (t *Term) restore(ctx context.Context, claims map[int]int64) error {
	const atOnce = 16 << 20
	m, began, known := t.member, time.Now(), len(t.member.cache.Offsets)
	offsets := map[int]int64{}
	for _, partition := range t.own {
		offsets[partition] = m.cache.Offsets[partition]
	}
	var changes store.Changes
	var records, size int64
	logged := began
	err := m.read(ctx, m.names.state, maps.Clone(offsets), func(fetched []*kgo.Record) (done bool, err error) {
		for _, r := range fetched {
			if offsets[int(r.Partition)] = r.Offset + 1; string(r.Key) != claimKey {
				changes.AddLogged(r.Key, r.Value)
				records, size = records+1, size+int64(len(r.Key)+len(r.Value))
			} else if string(r.Value) != m.boardID() {
				return false, refuse("topic %s has been deleted, so the state does not say how far it has got; --fresh starts everything over", m.names.board)
			}
		}
		progress := fmt.Sprintf("it is reading the state of its share: %s so far", humanize.Bytes(uint64(size)))
		if m.setWaiting(progress); time.Since(logged) > 2*patience {
			logged = time.Now()
			m.Log.Info(progress)
		}
		if done = !slices.ContainsFunc(t.own, func(p int) bool { return offsets[p] < claims[p] }); done || changes.Size() >= atOnce {
			err = t.commitLocally(&changes, func(h *holding) {
				if maps.Copy(h.Offsets, offsets); done || known == 0 {
					h.At = began
				}
			})
		}
		return done, err
	})
	if err == nil {
		m.Log.Info(fmt.Sprintf("its share is %d of the %d partitions, among %s; it had %d on disk, and read %s (%s) in %s", len(t.own), m.partitions,
			english.Plural(len(t.Shares), "host", ""), known, english.Plural(int(records), "change", ""), humanize.Bytes(uint64(size)), time.Since(began).Round(time.Millisecond)))
	}
	return err
}
