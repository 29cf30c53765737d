package cluster

import (
	"context"
	"reflect"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
)

const trimEvery = 10 * time.Second

// keepTrimming lets Kafka delete the parcels that have been processed and the output that has been
// delivered, now and then and when the term is closed. If it fails, the next time makes up for it.
func (t *Term) keepTrimming() {
	var trimmed kadm.Offsets
	for open := true; open; {
		select {
		case <-time.After(trimEvery):
		case <-t.closed:
			open = false
		}
		if offsets := t.finishedOffsets(); !reflect.DeepEqual(offsets, trimmed) {
			ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second) // It may be holding up the end of the process.
			if deleted, err := kadm.NewClient(t.member.admin).DeleteRecords(ctx, offsets); err == nil && deleted.Error() == nil {
				trimmed = offsets
			}
			cancel()
		}
	}
}

// finishedOffsets goes by the board, since the term's own standings may be those of a commit that failed.
func (t *Term) finishedOffsets() kadm.Offsets {
	m, offsets, committed := t.member, kadm.Offsets{}, t.Board()
	for _, partition := range t.own {
		for edge := range m.charter.Edges {
			offsets.AddOffset(m.names.edge(edge), int32(partition), committed[partition].Taken[edge].Offset, -1)
		}
		offsets.AddOffset(m.names.outbox, int32(partition), committed[partition].Paid, -1)
	}
	return offsets
}
