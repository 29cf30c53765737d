package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/vmihailenco/msgpack/v5"
)

// The board has these keys beside the number of each partition. A claim has no meaning but its offset.
const charterKey, claimKey = "charter", "\x00claim"

// A Standing is how a partition stood at its owner's last commit.
type Standing struct {
	Round   string    `msgpack:"round"`
	At      time.Time `msgpack:"at"`
	Version int64     `msgpack:"version"` // Of the last capability.Turn.
	// Owed is output that may not have been delivered.
	Owed *debt `msgpack:"owed,omitempty"`
	Paid int64 `msgpack:"paid,omitempty"` // The offset in the outbox topic before which all has been.
	// Taken is how far each edge has been read in the partition.
	Taken map[string]Position `msgpack:"taken,omitempty"`

	// The rest is about a host, and is in its Term.Home. Sent is what all such hosts have written to each partition of each edge.
	Sent map[string][]Position `msgpack:"sent,omitempty"`
	Report
}

// A Report is what a host tells the others with each commit.
type Report struct {
	Note []byte `msgpack:"note,omitempty"` // The engine's.
	Input
}

// Input is how a host's spouts stand.
type Input struct {
	Deactivated    bool  `msgpack:"deactivated,omitempty"`
	UnreadMessages int64 `msgpack:"messages,omitempty"`
	UnreadBytes    int64 `msgpack:"bytes,omitempty"`
}

// A Position is a place in a partition of an edge, and how much there is before it.
type Position struct {
	_msgpack struct{} `msgpack:",as_array"` //nolint:unused // It is for the encoder.

	Offset        int64
	Row           int // Within the parcel at Offset.
	Tuples, Bytes int64
}

func (s *Standing) clone() *Standing {
	c := *s
	c.Taken, c.Sent = map[string]Position{}, map[string][]Position{}
	maps.Copy(c.Taken, s.Taken)
	for edge, positions := range s.Sent {
		c.Sent[edge] = slices.Clone(positions)
	}
	return &c
}

// A Board has the Standing of every partition. It is never changed.
type Board []*Standing

// End returns the place after all that has been sent to a partition of an edge.
func (b Board) End(edge string, partition int) (end Position) {
	for _, s := range b {
		if sent := s.Sent[edge]; sent != nil {
			end.Offset, end.Tuples, end.Bytes = max(end.Offset, sent[partition].Offset), end.Tuples+sent[partition].Tuples, end.Bytes+sent[partition].Bytes
		}
	}
	return end
}

// Waiting returns what has been sent to a partition of an edge and not processed.
func (b Board) Waiting(edge string, partition int) (tuples, bytes int64) {
	end, taken := b.End(edge, partition), b[partition].Taken[edge]
	return max(0, end.Tuples-taken.Tuples), max(0, end.Bytes-taken.Bytes)
}

func (b Board) waitingOn(edge string) (all int64) {
	for partition := range b {
		tuples, _ := b.Waiting(edge, partition)
		all += tuples
	}
	return all
}

// A board follows the topic of that name.
type board struct {
	follower
	standings  Board
	charter    *charter // Nil until a host has written one.
	endAtStart int64
}

func (m *Member) followBoard(ctx context.Context) (err error) {
	m.board.standings = make(Board, m.partitions)
	for i := range m.board.standings {
		m.board.standings[i] = new(Standing)
	}
	if err = m.persist(ctx, func(ctx context.Context, admin *kadm.Client) error {
		ends, err := admin.ListCommittedOffsets(ctx, m.names.board)
		m.board.endAtStart = ends[m.names.board][0].Offset
		return errors.Join(err, ends.Error())
	}); err != nil {
		return err
	}
	m.board.start(m, m.names.board, m.board.take)
	return nil
}

func (b *board) take(records []*kgo.Record) error {
	latest := map[string][]byte{}
	for _, r := range records {
		latest[string(r.Key)] = r.Value
	}
	b.standings = slices.Clone(b.standings)
	for key, value := range latest {
		var err error
		if partition, isNot := strconv.Atoi(key); isNot == nil && partition >= 0 && partition < len(b.standings) {
			b.standings[partition] = new(Standing)
			err = msgpack.Unmarshal(value, b.standings[partition])
		} else if key == charterKey {
			b.charter = new(charter)
			err = json.Unmarshal(value, b.charter)
		}
		if err != nil {
			return fmt.Errorf("cannot read the key %q of topic %s: %w", key, records[0].Topic, err)
		}
	}
	return nil
}

// isCurrent reports whether the board has been read about as far as it went at the start. Its last offset is a transaction's end.
func (b *board) isCurrent() bool { return b.next+1 >= b.endAtStart }

func (b *board) now() (Board, *charter) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.standings, b.charter
}

// Watch calls see with the board as it is now and after each change, until ctx ends or it fails.
func (t *Term) Watch(ctx context.Context, see func(Board) error) (err error) {
	b := &t.member.board
	for seen := int64(-1); err == nil; {
		if err = b.await(ctx, func() (changed bool) { changed, seen = b.next > seen, b.next; return changed }); err == nil {
			err = see(t.Board())
		}
	}
	return err
}

// Board returns the board as it is now.
func (t *Term) Board() Board {
	standings, _ := t.member.board.now()
	return standings
}
