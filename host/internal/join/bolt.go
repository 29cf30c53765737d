package join

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/window"
	"github.com/topohost/topohost/host/tuple"
)

// maxShelfBytes bounds what one tuple can make the task read into memory.
const maxShelfBytes = 256 << 20

type bolt struct {
	*definition
	task  component.TimedTask
	store *window.Store
	err   error // From sending.

	// buckets are those of the key in hand, around own, which is in the middle.
	buckets []bucket
	own     *bucket
	owner   tuple.Key
	read    int // Bytes of state, for Finish.

	combination
	record, encoded []byte
	keyKinds        [][]tuple.Kind // By input, from its first tuple.
	finishing
}

func (d *definition) OpenBolt(_ context.Context, task component.Task) (component.Bolt, error) {
	b := &bolt{
		definition: d, task: task.(component.TimedTask), store: window.NewStore(task.State()),
		buckets: make([]bucket, 2*d.radius+1), keyKinds: make([][]tuple.Kind, len(d.sides)),
	}
	for i := range b.buckets {
		b.buckets[i].shelf = make([]shelf, len(d.sides))
	}
	b.own, b.chosen = &b.buckets[d.radius], make([][]byte, len(d.sides))
	return b, nil
}

func (b *bolt) failure() error { return cmp.Or(b.err, b.store.Err()) }

func (b *bolt) load(start int64) {
	for i := range b.buckets {
		b.read += b.buckets[i].load(b.store, b.owner, start+int64(i-b.radius)*b.reach)
	}
}

func (b *bolt) save() {
	b.encoded = b.own.encode(b.encoded[:0])
	b.store.Set(b.own.key, b.encoded)
}

// keeps reports whether an input's tuples come out even without a match.
func (b *bolt) keeps(input int) bool { return b.kind == outer || b.kind == left && input == 0 }

func (b *bolt) Process(ctx context.Context, in tuple.Batch) error {
	for row := 0; row < in.Len() && b.failure() == nil; row++ {
		if fault := b.take(ctx, &in, row); fault != nil {
			b.task.Reject(component.Letter{In: in.Slice(row, row+1), Cause: fault.Error()})
		}
	}
	return b.failure()
}

// take changes nothing if it returns an error, which is the fault of the tuple.
func (b *bolt) take(ctx context.Context, in *tuple.Batch, row int) error {
	at, err := b.Read(b.task, in, row)
	if err != nil {
		return err
	} else if b.isLate(at, b.task.Time()) {
		return b.late.Divert(b.task, in, row, at)
	}
	input, s := in.Input, &b.sides[in.Input]
	b.owner, b.origin = in.Key(b.owner, row, s.keyAt), in.Origin(row)
	b.record = binary.AppendVarint(b.record[:0], at)
	for _, field := range s.restAt {
		b.record = append(b.record, in.Value(row, field)...)
	}
	if slices.ContainsFunc(s.keyAt, func(field int) bool { return isMissing(in.Value(row, field)) }) {
		if b.keeps(input) {
			b.emitAlone(ctx, input, b.record)
		}
		return nil
	}
	if b.keyKinds[input] == nil {
		b.compareKinds(in, row)
	}
	b.load(b.edges.Start(at))
	shelf := &b.own.shelf[input]
	if shelf.bytes+int64(len(b.record)) > maxShelfBytes {
		return fmt.Errorf("the tuples that wait with this key are over the limit of %d MiB; use a shorter time, or drop fields first", maxShelfBytes>>20)
	}
	b.emitComplete(ctx, input, b.record)
	hadChunks := shelf.log.HasChunks()
	if shelf.add(at, b.record); shelf.log.HasChunks() && !hadChunks {
		b.task.SetTimer(component.Timer{At: b.closedAt(at), Key: b.own.key})
	}
	b.setTimers(input, at)
	b.save()
	return nil
}

// isMissing reports whether v matches nothing, like SQL's null. CSV spells that as empty text.
func isMissing(v tuple.Value) bool {
	return v.Kind() == tuple.Null || v.Kind() == tuple.Text && len(v.Content()) == 0
}

// compareKinds warns of a join of "7" with 7, which would otherwise just find nothing.
func (b *bolt) compareKinds(in *tuple.Batch, row int) {
	s, kinds := b.sides[in.Input], []tuple.Kind{}
	for nth, field := range s.keyAt {
		kinds = append(kinds, in.Value(row, field).Kind())
		if other := slices.IndexFunc(b.keyKinds, func(k []tuple.Kind) bool { return k != nil && k[nth] != kinds[nth] }); other >= 0 {
			b.task.Log().Warn(fmt.Sprintf(`%q of %q is %s, but %q of %q is %s, and those never match; convert one in a "map", with number(x) or string(x)`,
				s.key[nth], s.name, kinds[nth], b.sides[other].key[nth], b.sides[other].name, b.keyKinds[other][nth]))
		}
	}
	b.keyKinds[in.Input] = kinds
}

func (b *bolt) setTimers(input int, at int64) {
	if !b.own.exists {
		b.task.SetTimer(component.Timer{At: b.lastTimer(at), Key: b.own.key})
	}
	if b.reach == 0 || !b.keeps(input) {
		return
	}
	if slot, due := b.settledAt(at); b.own.timers&(1<<slot) == 0 && b.lacks(input, at) {
		b.own.timers |= 1 << slot
		b.task.SetTimer(component.Timer{At: due, Key: b.own.key})
	}
}
