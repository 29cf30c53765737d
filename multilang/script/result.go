package script

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"unicode/utf8"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
)

// A result is the output of a whole run, kept on disk until the program has succeeded and it has all been emitted.
type result struct {
	*definition
	*ledger

	job  *job
	file *os.File // Being written by the job, or else being emitted.

	splitter *splitter
	decoder  *decoder
	source   *tuple.Source // A spout's.
}

// produce starts the program, and gives it all its attempts. check reads its output, and may refuse it.
func (r *result) produce(ctx context.Context, wake func(), feed func(io.Writer) error, check func(io.Reader) error) (err error) {
	if r.file, err = r.create("output"); err != nil {
		return err
	}
	file, log := r.file, r.task.Log()
	take := func(output io.Reader) error {
		if err := file.Truncate(0); err != nil {
			return lost(err)
		}
		return check(io.TeeReader(output, io.NewOffsetWriter(file, 0)))
	}
	r.job = startJob(ctx, wake, func(ctx context.Context) *failure {
		for attempt := 1; ; attempt++ {
			f := r.execute(ctx, execution{task: r.task, feed: feed, take: take, log: log})
			if f == nil || attempt == r.plan.Settings.Attempts || ctx.Err() != nil {
				return f
			}
			log.Warn(f.How + "; running it again")
		}
	})
	return nil
}

// accept follows the end of the job. If the program succeeded, its output becomes the one to emit.
func (r *result) accept(ctx context.Context) error {
	f := r.job.failure
	if r.job = nil; ctx.Err() != nil {
		return context.Cause(ctx)
	} else if f != nil {
		return fmt.Errorf("the program failed %d time(s), so none of its output counts. It %w", r.plan.Settings.Attempts, &f.Death)
	}
	r.Output, r.Emitted = filepath.Base(r.file.Name()), 0
	err := errors.Join(r.file.Sync(), r.file.Close())
	r.file = nil
	return err
}

// emit passes on up to limit records, or about maxBytes, of the output. That is "" once it has all gone.
func (r *result) emit(limit, maxBytes int) (err error) {
	if r.file == nil {
		if r.file, err = r.open(r.Output); err != nil {
			return err
		}
		r.splitter, r.decoder = newSplitter(r.file, r.layout.format), r.layout.newDecoder()
	}
	s, d, out := r.splitter, r.decoder, r.task.Output(0)
	for limit > 0 && out.EncodedSize() < maxBytes {
		if len(s.block.text) == 0 && !s.scan() {
			r.discard(r.Output)
			r.Output, r.Emitted = "", 0
			return errors.Join(s.err(), r.close(), r.save())
		}
		if rows := out.Len(); d.records < r.Emitted { // An earlier run dealt with it.
			_, _ = d.decode(&s.block, out, tuple.Origin{})
			out.Truncate(rows)
			continue
		}
		if err := emitRecord(r.task, d, &s.block, r.source); err != nil {
			return err
		}
		r.Emitted, limit = d.records, limit-1
	}
	return r.save()
}

// close ends whatever is under way.
func (r *result) close() (err error) {
	r.job.abandon()
	if r.file != nil {
		if err = r.file.Close(); filepath.Base(r.file.Name()) != r.Output && r.splitter == nil {
			err = errors.Join(err, os.Remove(r.file.Name()))
		}
	}
	r.job, r.file, r.splitter = nil, nil, nil
	return err
}

// emitRecord emits the next record of b, which answers no one tuple. One that cannot be read is a dead letter.
func emitRecord(task component.Task, d *decoder, b *block, source *tuple.Source) error {
	origin := tuple.Origin{Source: source, Line: d.records + 1}
	record, err := d.decode(b, task.Output(0), origin)
	if err == nil {
		return nil
	} else if errors.As(err, new(headerError)) {
		return fmt.Errorf("the program %w", unreadable(record, err))
	}
	line := tuple.AppendBytes(nil, record)
	if utf8.Valid(record) {
		line = tuple.AppendText(nil, record)
	}
	task.Reject(component.Letter{Origin: origin, Fields: map[string]tuple.Value{"line": line}, Cause: "the line cannot be read: " + err.Error()})
	return nil
}
