package host_test

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/capability"
)

const (
	ledgerFile  = "ledger.txt"
	rejectEvery = 97
	timerEvery  = 13
)

// A bookkeeper leaves traces of each number in which a loss or a repeat shows: a sum in its
// state, a counter in a table, a line in a file, and for some a timer or a dead letter.
type bookkeeper struct {
	disk  vfs.FS
	fixed bool // It rejects nothing.
}

func (*bookkeeper) Declare(*option.Spec) {}

func (*bookkeeper) Plan(plan *component.Plan) {
	plan.Keyed, plan.Key, plan.Timing = true, []string{"digit"}, new(component.Timing)
	plan.Emit("digit")
}

func (b *bookkeeper) OpenBolt(_ context.Context, task component.Task) (component.Bolt, error) {
	counters, err := task.Table("seen", []string{"N:tuples", "N:timers"})
	if err != nil {
		return nil, err
	}
	bulk, err := task.Table("bulk", []string{"N:padding"})
	return &bookkeeperTask{b, task.(component.TimedTask), counters.(capability.FullTable), bulk}, err
}

type bookkeeperTask struct {
	*bookkeeper
	task     component.TimedTask
	counters capability.FullTable
	bulk     component.Table
}

var plusOne = binary.BigEndian.AppendUint64(nil, 1)

func (b *bookkeeperTask) Process(_ context.Context, in tuple.Batch) error {
	for row := range in.Len() {
		n, _ := in.Value(row, 0).Int()
		if n%rejectEvery == 0 && !b.fixed {
			b.task.Reject(component.Letter{In: in.Slice(row, row+1), Cause: "refused"})
			continue
		}
		key, name := in.Key(nil, row, []int{1}), strconv.AppendInt(nil, n, 10)
		stored, err := b.task.State().Get(key)
		sum, _ := binary.Varint(stored)
		if err := errors.Join(err, b.task.State().Set(key, binary.AppendVarint(nil, sum+n))); err != nil {
			return err
		}
		b.counters.Add(name, [][]byte{plusOne, nil})
		b.bulk.Put(name, [][]byte{in.Value(row, 2).Content()})
		b.task.Post(fmt.Appendln(nil, n))
		if n%timerEvery == 0 {
			b.task.SetTimer(component.Timer{At: b.task.Time(), Key: append(key, name...)})
		}
		b.task.Output(0).Value(in.Value(row, 1))
		b.task.Output(0).End(tuple.Origin{})
	}
	return nil
}

func (b *bookkeeperTask) Fire(_ context.Context, due []component.Timer) error {
	const keyBytes = 3
	for _, timer := range due {
		b.counters.Add(timer.Key[keyBytes:], [][]byte{nil, plusOne})
	}
	return nil
}

func (b *bookkeeper) Mark(context.Context, []byte) ([]byte, error) {
	info, err := b.disk.Stat(ledgerFile)
	if err != nil {
		return nil, err
	}
	return binary.AppendVarint(nil, info.Size()), nil
}

func (b *bookkeeper) Deliver(_ context.Context, mark, data []byte) error {
	file, err := b.disk.OpenReadWrite(ledgerFile, vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	offset, _ := binary.Varint(mark)
	_, err = file.WriteAt(data, offset)
	return errors.Join(err, file.Sync(), file.Close())
}

func (*bookkeeper) Reset(context.Context) error { return errors.ErrUnsupported }
