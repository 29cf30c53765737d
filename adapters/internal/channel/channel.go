// Package channel keeps entries on disk from when they are pushed until they have been processed.
//
// It is an append-only log in segments. An entry is known by its offset, which counts from the
// channel's start and never goes back. Append returns once an entry is durable, and appends that
// wait together share one write and one sync. The read position is the caller's to keep: it
// hands that to Open after a restart, and to Release when it is durable.
package channel

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// The reasons for which Append may refuse, besides a failure of the disk.
var (
	ErrFull    = errors.New("the channel is full")
	ErrNoSpace = errors.New("the channel's disk is nearly full")
	ErrClosed  = errors.New("the channel is closed")
	// ErrRepeated says that the entries are durable already, since their Sequence has been seen.
	ErrRepeated = errors.New("the channel has had these entries before")
)

const (
	maxSegmentBytes = 16 << 20
	// spareBytes of the disk, or a tenth of a small one, are left to the checkpoints, without which the channel cannot drain.
	spareBytes = 256 << 20
)

// Options say where a channel is, and how large.
type Options struct {
	Disk   vfs.FS
	Folder string
	// Limit is the backlog from which entries are refused. The last that is taken may go over it.
	Limit int64
	// Grown is called when there is more to read.
	Grown func()
}

// A Channel is safe for concurrent use.
type Channel struct {
	Options
	// TornBytes were found unfinished at the end by Open. Append had not returned for them.
	TornBytes int

	end      atomic.Int64 // Of what is durable.
	released atomic.Int64
	closing  atomic.Bool

	mu       sync.Mutex
	waiting  []*request
	segments []int64 // Their starts. Each ends where the next starts, whatever its file has beyond that.

	// turn is held for all that follows, and to change the files.
	turn    chan struct{}
	active  vfs.File // The last segment. Nil when the next write needs a new one.
	senders senders
	group   []byte
	closed  bool
}

type request struct {
	sequence Sequence
	entries  [][]byte
	err      error
	done     chan struct{}
}

// Open recovers the channel in a folder that exists. All before position has been processed.
func Open(o Options, position int64) (*Channel, error) {
	c := &Channel{Options: o, turn: make(chan struct{}, 1)}
	if err := c.recover(position); err != nil {
		return nil, fmt.Errorf("cannot open the channel in %s: %w", o.Folder, err)
	}
	return c, nil
}

// Backlog returns the bytes that have not been released.
func (c *Channel) Backlog() int64 {
	released := c.released.Load()
	return c.end.Load() - released
}

// Unlimit takes entries from now on whatever the backlog, to save what is in memory before Close.
func (c *Channel) Unlimit() { c.closing.Store(true) }

// Append makes entries durable, in order. After an error they are not in the channel, though a crash may yet bring them
// back. With a sequence there must be one entry, and the two become durable together.
func (c *Channel) Append(sequence Sequence, entries ...[]byte) error {
	r := &request{sequence: sequence, entries: entries, done: make(chan struct{})}
	c.mu.Lock()
	c.waiting = append(c.waiting, r)
	c.mu.Unlock()
	select {
	case <-r.done:
	case c.turn <- struct{}{}:
		c.mu.Lock()
		group := c.waiting
		c.waiting = nil
		c.mu.Unlock()
		c.commit(group)
		<-c.turn
	}
	return r.err
}

// commit answers a group of requests.
func (c *Channel) commit(group []*request) {
	var taken []*request
	var numbers map[senderID]uint64 // Those of the group, which count only once it is durable.
	end, room := c.end.Load(), c.room()
	c.group = c.group[:0]
	for _, r := range group {
		switch s := r.sequence; {
		case c.closed:
			r.err = ErrClosed
		case s.Number > 0 && s.Number <= c.senders.last(s.sender):
			r.err = ErrRepeated
		case s.Number > 0 && s.Number <= numbers[s.sender]:
			r.err, taken = ErrRepeated, append(taken, r)
		default:
			if r.err = room(len(c.group)); r.err != nil {
				continue
			}
			for _, entry := range r.entries {
				c.group = appendRecord(c.group, end+int64(len(c.group)), s, entry)
			}
			if taken = append(taken, r); s.Number > 0 {
				if numbers == nil {
					numbers = map[senderID]uint64{}
				}
				numbers[s.sender] = s.Number
			}
		}
	}
	err := c.write(c.group)
	for _, r := range taken {
		if err != nil {
			r.err = err
		} else {
			c.senders.note(r.sequence)
		}
	}
	for _, r := range group {
		close(r.done)
	}
	if cap(c.group) > maxSegmentBytes {
		c.group = nil
	}
}

// room returns a function that says why nothing more can follow the given number of new bytes, if it cannot.
func (c *Channel) room() func(added int) error {
	backlog := c.Backlog()
	usage, err := c.Disk.GetDiskUsage(c.Folder)
	return func(added int) error {
		switch {
		case c.closing.Load() || backlog == 0 && added == 0:
		case backlog+int64(added) >= c.Limit:
			return ErrFull
		case err == nil && usage.AvailBytes < uint64(added)+min(spareBytes, usage.TotalBytes/10):
			return ErrNoSpace
		}
		return nil
	}
}

func (c *Channel) write(records []byte) error {
	if len(records) == 0 {
		return nil
	}
	if c.active == nil || c.activeBytes() >= min(maxSegmentBytes, c.Limit/8) {
		if err := c.startSegment(); err != nil {
			return fmt.Errorf("cannot write to the channel: %w", err)
		}
	}
	_, err := c.active.Write(records)
	if err == nil {
		err = c.active.SyncData()
	}
	if err != nil {
		// There is no telling what the file now has. A new segment cuts that off, or else the next write tries again to.
		_ = c.startSegment()
		return fmt.Errorf("cannot write to the channel: %w", err)
	}
	c.end.Add(int64(len(records)))
	c.Grown()
	return nil
}

// Release frees the entries before position, for good.
func (c *Channel) Release(position int64) error {
	c.turn <- struct{}{}
	defer func() { <-c.turn }()
	if c.closed || position <= c.released.Load() {
		return nil
	}
	c.released.Store(position)
	err := c.removeReleased()
	// A new segment means storing the senders, which a trickle of entries is not worth.
	if c.Backlog() == 0 && c.activeBytes() >= c.senders.unsavedBytes() {
		err = errors.Join(c.startSegment(), c.removeReleased())
	}
	return err
}

// Close waits for the write that is under way.
func (c *Channel) Close() {
	c.turn <- struct{}{}
	defer func() { <-c.turn }()
	if !c.closed && c.Backlog() == 0 && c.activeBytes() > 0 && c.startSegment() == nil {
		_ = c.removeReleased() // Only for BytesIn; Open does it too.
	}
	c.closed = true
	c.closeActive()
}
