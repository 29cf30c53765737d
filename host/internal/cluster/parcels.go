package cluster

import (
	"context"
	"encoding/binary"

	"github.com/twmb/franz-go/pkg/kgo"
)

// MaxTupleBytes is the most that a tuple on a cut edge may take, and the state of a key.
const MaxTupleBytes = 48 << 20

// A Parcel is tuples on their way along a cut edge. It is one record.
type Parcel struct {
	Edge      string
	Partition int
	Task      int // The index of the receiver, if the sender has chosen one.
	Data      []byte

	Tuples int   // Of one that is sent.
	Offset int64 // Of one that is received.
}

func (x *transaction) writeParcels(parcels []Parcel) {
	for _, p := range parcels {
		x.write(x.member.names.edge(p.Edge), p.Partition, binary.AppendUvarint(nil, uint64(p.Task)), p.Data)
	}
}

// Taken returns how far an edge has been processed in each partition of the share. It must not overlap a commit.
func (t *Term) Taken(edge string) map[int]Position {
	positions := map[int]Position{}
	for partition, s := range t.standings {
		positions[partition] = s.Taken[edge]
	}
	return positions
}

// Receive calls take with the committed parcels of an edge, from the given positions on, until ctx ends or it fails.
func (t *Term) Receive(ctx context.Context, edge string, from map[int]Position, take func([]Parcel)) error {
	offsets := map[int]int64{}
	for partition, at := range from {
		offsets[partition] = at.Offset
	}
	return t.member.read(ctx, t.member.names.edge(edge), offsets, func(records []*kgo.Record) (bool, error) {
		parcels := make([]Parcel, len(records))
		for i, r := range records {
			task, _ := binary.Uvarint(r.Key)
			parcels[i] = Parcel{Edge: edge, Partition: int(r.Partition), Task: int(task), Data: r.Value, Offset: r.Offset}
		}
		take(parcels)
		return false, nil
	})
}
