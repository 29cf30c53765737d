package script

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/multilang/internal/process"
)

const (
	maxBatchBytes  = 8 << 20
	maxOutputBytes = 128 << 20
	// spacing is the least time between the starts of batches that are not full, so that a trickle does not keep a core busy.
	spacing = 25 * time.Millisecond
)

// A batchBolt runs the program anew for each batch, and gathers the next meanwhile.
// A batch that fails is halved until one tuple is left to blame.
type batchBolt struct {
	feeder
	sizer   sizer
	anchors anchors

	running   *batch
	emitting  *batch
	gatherEnd time.Time // When a batch may start without being full.
	flushing  bool
	culprits  int // The first this many tuples have failed together.
	warnedAt  time.Time
	records   []byte // The running batch's to use.
}

// A batch is the first tuples of the queue, and what the program made of them.
type batch struct {
	*job
	parcels []parcel
	rows    int
	took    time.Duration
	output  []tuple.Batch
	origin  tuple.Origin
}

func openBatchBolt(d *definition, task component.Task) *batchBolt {
	return &batchBolt{feeder: newFeeder(d, task), sizer: newSizer(d.plan.Settings.ProcessTimeout), anchors: newAnchors(d.plan, task)}
}

// Process lets more tuples follow the first for a while, or each checkpoint would be followed by a batch of a few.
func (b *batchBolt) Process(ctx context.Context, in tuple.Batch) error {
	if end := b.task.Now().Add(b.sizer.quickest / 2); b.rows == 0 && end.After(b.gatherEnd) {
		b.gatherEnd = end
	}
	return b.feeder.Process(ctx, in)
}

func (b *batchBolt) Flush(context.Context) error {
	b.flushing = true
	return nil
}

func (b *batchBolt) Advance(ctx context.Context) (component.Backlog, error) {
	if b.emitting != nil && len(b.emitting.output) == 0 {
		b.emitting = nil
		b.anchors.release()
	}
	b.anchors.collect()
	if b.emitting == nil && b.running != nil && b.running.finished() {
		if err := b.conclude(ctx); err != nil {
			return component.Backlog{}, err
		}
	}
	b.flushing = b.flushing && b.rows > 0
	if b.running == nil && b.rows > 0 && b.due() {
		b.launch(ctx)
	}
	backlog := component.Backlog{Steps: b.steps(), Full: b.full()}
	if b.emitting != nil {
		b.emit()
		backlog.Steps = b.given - b.emitting.parcels[0].step
	}
	return backlog, b.task.Waiting(b.failures.PausedBy())
}

func (b *batchBolt) Close() error {
	if b.running != nil {
		b.running.abandon()
	}
	return nil
}

// full reports whether a whole batch is waiting behind the one that is running.
func (b *batchBolt) full() bool {
	started := 0
	if b.running != nil {
		started = b.running.rows
	}
	return started+b.fitting(started, b.sizer.rows) < b.rows || b.rows-started >= b.sizer.rows
}

// fitting returns how many tuples, up to most, make a batch after the first skip.
func (b *batchBolt) fitting(skip, most int) (rows int) {
	size := 0
	for i := 0; i < len(b.parcels) && size < maxBatchBytes && rows < most; i++ {
		if p := &b.parcels[i]; skip >= p.len() {
			skip -= p.len()
		} else {
			rows, size, skip = rows+p.len()-skip, size+p.in.Size(), 0
		}
	}
	return min(rows, most)
}

func (b *batchBolt) due() bool {
	if !b.flushing && b.culprits == 0 && !b.full() && b.task.Now().Before(b.gatherEnd) {
		b.task.WakeAt(b.gatherEnd)
		return false
	}
	return b.schedule.Due()
}

func (b *batchBolt) launch(ctx context.Context) {
	most := b.sizer.rows
	if b.culprits > 0 {
		most = (b.culprits + 1) / 2
	}
	next := &batch{rows: alikeInTracking(b.between(0, b.fitting(0, most)))}
	next.parcels = b.between(0, next.rows)
	size := 0
	keep := func(piece tuple.Batch) error {
		if next.output, size = append(next.output, piece), size+piece.Size(); size > maxOutputBytes {
			return errFlood
		}
		return nil
	}
	e := execution{
		task:    b.task,
		feed:    func(input io.Writer) error { return b.feed(input, next.parcels) },
		take:    func(output io.Reader) error { return b.layout.readAll(output, keep) },
		timeout: b.plan.Settings.ProcessTimeout, log: b.task.Log(), discreet: b.culprits > 0 || b.failures.Failing(),
	}
	next.job = startJob(ctx, b.task.Wake, func(ctx context.Context) *failure {
		began := time.Now()
		defer func() { next.took = time.Since(began) }()
		return b.execute(ctx, e)
	})
	b.running, b.gatherEnd = next, b.task.Now().Add(spacing)
}

// feed runs beside the task. It encodes as it writes, so that a batch is not in memory twice.
func (b *batchBolt) feed(input io.Writer, parcels []parcel) (err error) {
	if b.per == perWindow {
		return b.feedWindow(input, &parcels[0].in)
	}
	for i := 0; i < len(parcels) && err == nil; {
		for b.records = b.records[:0]; i < len(parcels) && len(b.records) < readBytes/2; i++ {
			b.records = b.encoder.appendAll(b.records, &parcels[i].in)
		}
		_, err = input.Write(b.records)
	}
	return err
}

// conclude acts on the batch that has just ended.
func (b *batchBolt) conclude(ctx context.Context) error {
	ended := b.running
	if b.running = nil; ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if ended.failure == nil {
		b.succeed(ended.rows)
		process.AccountOf(b.task).Executed(ended.rows, ended.took)
		if b.per != perWindow { // A window is a batch by itself, which is the size that a sizer starts with.
			b.sizer.succeeded(ended.rows, ended.took)
		}
		b.culprits = max(0, b.culprits-ended.rows)
		b.emitting, ended.origin = ended, b.anchors.origin(ended.parcels)
		return nil
	}
	if b.culprits == 0 {
		b.warn(ended)
	}
	if b.culprits = ended.rows; ended.rows > 1 {
		return nil
	}
	last, err := b.failAlone(ctx, ended.failure)
	if last {
		b.culprits = 0
		b.sizer.foundBadTuple()
	}
	return err
}

// warn is sparing, because input with many bad lines fails many batches.
func (b *batchBolt) warn(ended *batch) {
	const every = 10 * time.Second
	b.task.Restarted()
	if now := b.task.Now(); now.Sub(b.warnedAt) >= every && b.failures.PausedBy() == nil {
		b.warnedAt = now
		b.task.Log().Warn(fmt.Sprintf("%s; trying its %d tuple(s) again, to find any that is to blame\n%s",
			ended.failure.How, ended.rows, ended.failure.Evidence()))
	}
}

// emit passes on one piece of output, so that the next batch is gathered while receivers work.
func (b *batchBolt) emit() {
	defer b.task.Wake()
	done, out := b.emitting, b.task.Output(0)
	piece := done.output[0]
	done.output[0], done.output = tuple.Batch{}, done.output[1:]
	in := &done.parcels[0].in
	front := b.kept[in.Input] // Only a window has any.
	if done.origin == (tuple.Origin{}) && len(front) == 0 && piece.Len() > 0 {
		out.Copy(&piece, 0, piece.Len())
		return
	}
	for row := range piece.Len() {
		for _, field := range front {
			out.Value(in.Value(0, field))
		}
		for field := range piece.Width() {
			out.Value(piece.Value(row, field))
		}
		out.End(done.origin)
	}
}
