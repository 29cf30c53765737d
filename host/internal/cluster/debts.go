package cluster

import (
	"cmp"
	"context"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topohost/topohost/host/internal/lifetime"
	"github.com/topohost/topohost/host/internal/store"
)

// A debt is the deliveries of one checkpoint, as records of the outbox topic. The owner of
// its partition makes them, and the owners of the other partitions that it came from wait for that.
type debt struct {
	Partition int   `msgpack:"partition"`
	First     int64 `msgpack:"first"`
	End       int64 `msgpack:"end"`
}

// settle notes that the debt of a partition's standing, if it has one, is paid.
func (s *Standing) settle(partition int) {
	if s.Owed != nil && s.Owed.Partition == partition {
		s.Paid = s.Owed.End
	}
	s.Owed = nil
}

// A delivery is records with the pieces of its mark and of its data. The key is one of these, and then the component's name.
const markRecord, dataRecord = 'm', 'd'

func (x *transaction) writeDeliveries(deliveries map[string]store.Delivery) {
	const pieceBytes = 512 << 10
	for name, delivery := range deliveries {
		for kind, content := range map[byte][]byte{markRecord: delivery.Mark, dataRecord: delivery.Data} {
			for piece := range slices.Chunk(content, pieceBytes) {
				x.write(x.member.names.outbox, x.Home(), append([]byte{kind}, name...), piece)
			}
		}
	}
}

// debt follows a flush. It is nil if the transaction has no deliveries.
func (x *transaction) debt() *debt {
	written, wrote := x.written[place{x.member.names.outbox, x.Home()}]
	if !wrote {
		return nil
	}
	return &debt{x.Home(), written.first, written.end}
}

// PayDebts has deliver make the deliveries that earlier owners of the share may have left, and waits for other hosts to make
// those that came from it too, unless wanted ends. It comes before any Commit. deliver returns the dead letters that they have led to.
func (t *Term) PayDebts(ctx, wanted context.Context, deliver func(map[string]store.Delivery) (*store.Changes, error)) error {
	m := t.member
	for _, partition := range t.own {
		if owed := t.standings[partition].Owed; owed != nil && owed.Partition == partition {
			if err := t.pay(ctx, *owed, deliver); err != nil {
				return err
			}
		}
	}
	defer m.setWaiting("")
	waiting, release := lifetime.Within(ctx, wanted)
	defer release(nil)
	for _, s := range t.standings {
		if owed := s.Owed; owed != nil && !t.Has(owed.Partition) {
			m.setWaiting("another host is writing the last output of this one's share")
			if m.board.await(waiting, func() bool {
				theirs := m.board.standings[owed.Partition].Owed
				return theirs == nil || *theirs != *owed
			}) != nil {
				return cmp.Or(context.Cause(ctx), error(ErrRecalled))
			}
		}
		s.Owed = nil
	}
	return nil
}

func (t *Term) pay(ctx context.Context, owed debt, deliver func(map[string]store.Delivery) (*store.Changes, error)) error {
	deliveries, err := t.readDeliveries(ctx, owed)
	if err != nil {
		return err
	}
	letters, err := deliver(deliveries)
	if err != nil {
		return err
	}
	t.standings[owed.Partition].settle(owed.Partition)
	_, err = t.transact(ctx, func(x *transaction) error {
		x.writeLetters(letters)
		return x.writeStandings()
	})
	return err
}

func (t *Term) readDeliveries(ctx context.Context, owed debt) (map[string]store.Delivery, error) {
	deliveries := map[string]store.Delivery{}
	return deliveries, t.member.read(ctx, t.member.names.outbox, map[int]int64{owed.Partition: owed.First}, func(records []*kgo.Record) (bool, error) {
		for _, r := range records {
			name := string(r.Key[1:])
			delivery := deliveries[name]
			if r.Key[0] == markRecord {
				delivery.Mark = append(delivery.Mark, r.Value...)
			} else {
				delivery.Data = append(delivery.Data, r.Value...)
			}
			if deliveries[name] = delivery; r.Offset+1 >= owed.End {
				return true, nil
			}
		}
		return false, nil
	})
}
