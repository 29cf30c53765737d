// Package sink puts what checkpoints deliver into files, exactly once.
//
// Text is appended, and after a crash the file shows how much of it arrived. A Parquet
// file, or one with a row for each key, is written under a hidden name and then renamed,
// and the hidden name shows whether that happened. What is not yet in a file, and which
// files are ours, is kept in a ledger in the component's own folder. Each path that a
// template gives is a series with records of its own, and is written in the same ways.
package sink

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"time"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/topohost/topohost/adapters/internal/encode"
	"github.com/topohost/topohost/adapters/internal/filesystem"
)

// Options say what a Sink writes, and where.
type Options struct {
	Disk         filesystem.FS
	Prefix, Path string // Prefix is what goes before a path in a message.
	Format       encode.Format
	Key          []string
	Keyed        bool
	Rotation     Rotation
	Refresh      time.Duration // The least time between rewrites of one file.

	// Lanes are set if rows name their files, which are then beside Path or below that. One file is written through each at a time.
	Lanes []filesystem.FS

	Folder string
	Log    *slog.Logger
	Now    func() time.Time
}

// A Sink is a component.Outbox for all that is more than appending to one file. Its deliveries are
// text, or what AppendRow or AppendKeyed made; with Lanes, each within AppendNamed. It is for one goroutine.
type Sink struct {
	Options
	// Once puts off rewriting a file until the run ends.
	Once bool

	ledger      *ledger
	checked     bool
	restored    bool      // The run has made sure that a keyed file is there.
	rewriteFrom time.Time // Rewriting waits until then.
}

// HasLedger reports whether the output needs a Sink.
func (o *Options) HasLedger() bool {
	return o.Keyed || o.Lanes != nil || o.Rotation.IsOn() || o.Format.Kind == encode.Parquet
}

// IsText reports whether tasks post rows as they will be in the file.
func (o *Options) IsText() bool { return !o.Keyed && o.Format.Kind != encode.Parquet }

const namedForm = " in files that a template names"

// form describes the options that give posted data its meaning.
func (o *Options) form() string {
	series := "rotating"
	if !o.Rotation.IsOn() {
		series = "growing"
	}
	switch f := o.Format; {
	case o.Lanes != nil:
		each := *o
		each.Lanes = nil
		return each.form() + namedForm
	case o.Keyed:
		return fmt.Sprintf("rows of %q by the key %q", f.Columns, o.Key)
	case f.Kind == encode.CSV:
		return fmt.Sprintf("%s CSV of %q, separated by %q", series, f.Columns, f.Separator)
	case f.Kind == encode.Parquet:
		return fmt.Sprintf("Parquet of %q", f.Columns)
	default:
		return series + " " + string(f.Kind)
	}
}

type mark struct {
	Number uint64 `msgpack:"delivery"`
	Form   string `msgpack:"form"`
}

// IsMark reports whether a Sink made encoded.
func IsMark(encoded []byte) bool {
	var m mark
	return msgpack.Unmarshal(encoded, &m) == nil && m.Number > 0
}

// Mark numbers the next delivery.
func (s *Sink) Mark() ([]byte, error) {
	if err := s.open(); err != nil {
		return nil, err
	}
	return msgpack.Marshal(mark{s.ledger.Delivered + 1, s.form()})
}

// Deliver takes data, unless it has done so before.
func (s *Sink) Deliver(encodedMark, data []byte) error {
	var m mark
	if err := errors.Join(msgpack.Unmarshal(encodedMark, &m), s.open()); err != nil || m.Number <= s.ledger.Delivered {
		return err
	}
	switch {
	case !s.HasLedger() || m.Form != s.form():
		return unwritten(m.Form)
	case s.Lanes != nil:
		return s.deliverNamed(m.Number, data)
	}
	return s.take(m.Number, data)
}

func (s *Sink) take(number uint64, data []byte) error {
	switch {
	case number <= s.ledger.Delivered:
		return nil
	case s.Keyed:
		return s.storeKeyed(number, data)
	case s.IsText():
		return s.appendText(number, data)
	}
	return s.spool(number, data)
}

func unwritten(form string) error {
	return fmt.Errorf("an earlier run left output unwritten, as %s. Undo the edit for one run, or start over with --fresh", form)
}

// Check refuses, before any input is taken, a place that could not be written.
func (s *Sink) Check() error {
	if s.checked || !s.HasLedger() && !ledgerExists(s.Folder) {
		return nil
	}
	if err := s.open(); err != nil {
		return err
	}
	if err := s.settleRename(); err != nil {
		return err
	}
	if s.ledger.Spooled > 0 && s.ledger.SpoolForm != s.form() {
		return unwritten(s.ledger.SpoolForm)
	}
	err := s.checkWaiting()
	if err == nil && s.HasLedger() {
		err = s.checkPlace()
	}
	s.checked = err == nil
	return err
}

func (s *Sink) checkPlace() error {
	if info, err := s.Disk.Stat(s.Path); err == nil && info.IsDir() && s.Lanes == nil {
		return fmt.Errorf("%s is a folder. Name a file inside it", s.Prefix+s.Path)
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := s.beginDraft(); err != nil {
		return err
	}
	if err := s.Disk.Remove(s.draftPath()); err != nil || s.Rotation.IsOn() || s.Lanes != nil || s.Keyed && s.wroteHere() {
		return err
	}
	if s.Format.Kind == encode.Parquet {
		return s.withEarlier(func(*encode.ParquetFile) error { return nil })
	}
	_, err := checkHeader(s.Disk, s.Path, &s.Format)
	return refused(s.Prefix+s.Path, err)
}

// Publish brings the files up to date if that is due, and otherwise says when it will be.
func (s *Sink) Publish(ctx context.Context, ending bool) (again time.Time, err error) {
	if err := s.Check(); err != nil || s.IsText() {
		return again, err
	}
	if err := s.settleRename(); err != nil {
		return again, err
	}
	if s.Lanes != nil {
		return s.publishNamed(ctx, ending)
	} else if s.Rotation.IsOn() {
		return s.publishParts(ctx, ending)
	}
	return s.publishWhole(ctx, ending)
}

// Reset removes the files that the ledger knows, and the one that the path names.
func (s *Sink) Reset() error {
	if ledgerExists(s.Folder) {
		if err := s.open(); err != nil {
			return err
		}
		if err := errors.Join(s.removeParts(), s.removeNamed(), s.Close()); err != nil {
			return err
		}
		if err := discardLedger(s.Folder); err != nil {
			return err
		}
	}
	if !s.HasLedger() || s.Rotation.IsOn() || s.Lanes != nil {
		return nil
	}
	return s.remove(s.Path)
}

func (s *Sink) open() (err error) {
	if s.ledger == nil {
		s.ledger, err = openLedger(s.Folder)
	}
	return err
}

// Close releases the ledger. The next call opens it again.
func (s *Sink) Close() error {
	if l := s.ledger; l != nil {
		s.ledger, s.checked = nil, false
		return l.close()
	}
	return nil
}

func (s *Sink) remove(path string) error {
	if err := s.Disk.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// sizeOf returns -1 for a file that is not there.
func sizeOf(disk filesystem.FS, path string) (int64, error) {
	info, err := disk.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return -1, nil
	} else if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

// refused gives a mismatch the name of its file, and a way out.
func refused(name string, err error) error {
	if errors.As(err, new(encode.Mismatch)) {
		return fmt.Errorf("%s %w. Move it away, write to another file, or replace it with --fresh", name, err)
	}
	return err
}
