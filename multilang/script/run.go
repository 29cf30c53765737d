package script

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
)

// stopPoll is how often a long run of the program looks for Ctrl-C.
const stopPoll = 50 * time.Millisecond

// A runBolt appends its input to a file, whose length is in each checkpoint, and gives the
// program that file when the input has ended. The output then takes the input's place.
type runBolt struct {
	result
	input    *os.File
	unsynced bool
	buffer   []byte
}

func openRunBolt(d *definition, task component.Task) (component.Bolt, error) {
	if !task.Once() {
		return nil, errors.New(`"per": "run" waits for the end of the input, which only a run with --once has. ` +
			`Add --once, or use "per": "batch" or "line"`)
	}
	l, err := openLedger(task)
	if err != nil {
		return nil, err
	}
	b := &runBolt{result: result{definition: d, ledger: l}}
	if b.Input == "" {
		return b, nil
	}
	if b.InputShape != b.shape() {
		return nil, fmt.Errorf("it holds the input of an unfinished run as %s, but now sends %s. "+
			"Undo the edit, or start over with --fresh", b.InputShape, b.shape())
	}
	if b.input, err = b.open(b.Input); err != nil {
		return nil, err
	}
	info, err := b.input.Stat()
	if err == nil && info.Size() < b.InputBytes {
		err = fmt.Errorf("%s has lost input that an earlier run left in it; --fresh starts over", b.input.Name())
	} else if err == nil {
		err = b.input.Truncate(b.InputBytes)
	}
	if err != nil {
		return nil, errors.Join(err, b.Close())
	}
	return b, nil
}

// shape describes the options that give the held records their meaning.
func (b *runBolt) shape() string {
	return fmt.Sprintf("%s of %s", b.encoder.format, strings.Join(b.encoder.names, ", "))
}

func (b *runBolt) Process(_ context.Context, in tuple.Batch) (err error) {
	b.buffer = b.buffer[:0]
	component.Steps(b.task, &in, func(row int) (err error) {
		b.buffer, err = b.encoder.append(b.buffer, &in, row)
		return err
	})
	if len(b.buffer) == 0 {
		return nil
	}
	if b.input == nil {
		if b.input, err = b.create("input"); err != nil {
			return err
		}
		b.Input, b.InputShape = filepath.Base(b.input.Name()), b.shape()
	}
	if _, err := b.input.Write(b.buffer); err != nil {
		return err
	}
	b.InputBytes, b.unsynced = b.InputBytes+int64(len(b.buffer)), true
	return b.save()
}

func (b *runBolt) Flush(context.Context) error {
	if !b.unsynced {
		return nil
	}
	b.unsynced = false
	return b.input.Sync()
}

// Finish first emits any output that an earlier run left. With no input it does not run
// the program, or each run that found nothing new would add an empty sum.
func (b *runBolt) Finish(ctx context.Context) (done bool, err error) {
	if b.Output == "" && b.Input != "" {
		err = b.runProgram(ctx)
	}
	if b.Output != "" && err == nil {
		const mostBytes = 8 << 20
		err = b.emit(math.MaxInt, min(b.plan.Settings.CheckpointBytes, mostBytes))
	}
	return b.held == held{}, err
}

func (b *runBolt) runProgram(ctx context.Context) error {
	feed := func(to io.Writer) error {
		_, err := io.Copy(to, io.NewSectionReader(b.input, 0, b.InputBytes))
		return err
	}
	if err := b.produce(ctx, func() {}, feed, b.layout.check); err != nil {
		return err
	}
	for !b.job.finished() {
		select {
		case <-b.job.done:
		case <-time.After(stopPoll):
			if b.task.Stopping() {
				return b.close()
			}
		}
	}
	if err := b.accept(ctx); err != nil {
		return fmt.Errorf("%w\nIts input is not lost: the next run gives it to the program again", err)
	}
	b.discard(b.Input)
	err := b.input.Close()
	b.input, b.Input, b.InputBytes, b.InputShape = nil, "", 0, ""
	return err
}

func (b *runBolt) Close() error {
	err := b.close()
	if b.input != nil {
		err = errors.Join(err, b.input.Close())
	}
	return err
}
