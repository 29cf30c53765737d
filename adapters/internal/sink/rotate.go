package sink

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/vmihailenco/msgpack/v5"
	"github.com/zeebo/xxh3"
)

// Rotation says when a file is finished and the next begun. A zero field sets no limit.
type Rotation struct {
	Size  int64
	Every time.Duration
	// Bare says that names have no extension, whatever dots a field's value has put in them.
	Bare bool
}

// IsOn reports whether files are rotated at all.
func (r Rotation) IsOn() bool { return r.Size > 0 || r.Every > 0 }

func (r Rotation) most() int64 { return cmp.Or(r.Size, math.MaxInt64) }

// Name returns the path of a rotated file. period is the start of its time, in epoch seconds.
func (r Rotation) Name(path string, period int64, number int) string {
	var extension string
	if !r.Bare {
		extension = filepath.Ext(path)
	}
	stem := strings.TrimSuffix(path, extension)
	if r.Every > 0 {
		stem += time.Unix(period, 0).UTC().Format("-20060102T150405Z")
	}
	return fmt.Sprintf("%s-%06d%s", stem, number, extension)
}

// A part is one of a series of rotated files, or the only file of a series that does not rotate.
type part struct {
	Name   string // Without the folder, which may be moved.
	Period int64
	Number int
	Form   string
	fingerprint
	// Shared says that it holds something that is not ours, and Unended that this lacks its last newline.
	Shared, Unended bool
}

// A fingerprint tells a file that we wrote from one that has taken its name or been changed.
type fingerprint struct {
	Size int64
	Hash uint64 // Of a rotated file's tail, or of all of a keyed file.
}

func (s *Sink) beside(name string) string { return filepath.Join(filepath.Dir(s.Path), name) }

// period returns the start of the present one. It does not go back with the clock, so that names stay in order.
func (s *Sink) period() int64 {
	every := int64(s.Rotation.Every / time.Second)
	if every == 0 {
		return 0
	}
	return max(s.Now().Unix()/every*every, s.ledger.Newest.Period)
}

// nextPart returns the first name after the newest that no file has.
func (s *Sink) nextPart(period int64) (part, error) {
	next := part{Period: period, Form: s.form()}
	if newest := s.ledger.Newest; s.Rotation.Name(s.Path, period, newest.Number) == s.beside(newest.Name) {
		next.Number = newest.Number
	}
	for {
		next.Number++
		path := s.Rotation.Name(s.Path, period, next.Number)
		if size, err := sizeOf(s.Disk, path); size < 0 || err != nil {
			next.Name = filepath.Base(path)
			return next, err
		}
	}
}

// tailPrint has the Size -1 for a file that is not there.
func (s *Sink) tailPrint(path string) (fingerprint, error) {
	const tailBytes = 4096
	size, err := sizeOf(s.Disk, path)
	if err != nil {
		return fingerprint{}, err
	}
	tail, err := ReadPart(s.Disk, path, max(0, size-tailBytes), min(size, tailBytes))
	return fingerprint{size, xxh3.Hash(tail)}, err
}

// appendText deals a delivery out to files. The ledger names each piece before it is written.
func (s *Sink) appendText(number uint64, data []byte) error {
	for s.ledger.Delivered < number {
		resumed := s.ledger.Adding > 0
		if !resumed {
			if err := s.choosePiece(data[s.ledger.Taken:]); err != nil {
				return err
			}
		}
		next := s.ledger.progress
		piece := data[next.Taken : next.Taken+next.Adding]
		if next.Newest.Size == 0 {
			piece = slices.Concat(s.Format.Header(), piece)
		} else if next.Newest.Unended {
			piece, next.Newest.Unended = slices.Concat([]byte{'\n'}, piece), false
		}
		path := s.beside(next.Newest.Name)
		written, err := s.appendPiece(path, next.Newest.Size, piece, resumed)
		if err != nil {
			return err
		}
		if !written { // The next turn takes another file.
			next.Adding, next.Newest.Form = 0, ""
		} else if next.Newest.fingerprint, err = s.tailPrint(path); err != nil {
			return err
		}
		if next.Taken, next.Adding = next.Taken+next.Adding, 0; next.Taken == len(data) {
			next.Delivered, next.Taken = number, 0
		}
		if err := s.ledger.commit(next, func(batch *pebble.Batch) error { return s.ledger.record(batch, &next.Newest) }); err != nil {
			return err
		}
	}
	return nil
}

// record notes what a file must be like for it to be removed. A shared one never is.
func (l *ledger) record(batch *pebble.Batch, p *part) error {
	ours := p.fingerprint
	if p.Shared {
		ours = fingerprint{Size: -1}
	}
	return setEncoded(batch, append(l.key(spaceParts), p.Name...), ours)
}

// choosePiece notes in the ledger how much of rows goes to which file.
func (s *Sink) choosePiece(rows []byte) (err error) {
	if !s.Rotation.IsOn() {
		return s.chooseEnd(rows)
	}
	next, period := s.ledger.progress, s.period()
	if newest := next.Newest; newest.Form == s.form() && s.Rotation.Name(s.Path, period, newest.Number) == s.beside(newest.Name) {
		now, err := s.tailPrint(s.beside(newest.Name))
		if err != nil {
			return err
		} else if now == newest.fingerprint {
			next.Adding, _ = s.Format.Fit(rows, s.Rotation.most()-newest.Size)
		}
	}
	if next.Adding == 0 {
		if next.Newest, err = s.nextPart(period); err != nil {
			return err
		}
		next.Adding = max(s.Format.Fit(rows, s.Rotation.most()-int64(len(s.Format.Header()))))
	}
	return s.ledger.commit(next, nil)
}

// appendPiece writes nothing if the file has been taken away or changed since the piece was chosen.
func (s *Sink) appendPiece(path string, offset int64, piece []byte, resumed bool) (written bool, err error) {
	if size, err := sizeOf(s.Disk, path); err != nil || size < 0 && offset > 0 {
		return false, err
	}
	size, err := s.Disk.Claim(path, resumed)
	if err != nil || size < offset {
		return false, err
	}
	there, err := ReadPart(s.Disk, path, offset, min(size-offset, int64(len(piece))))
	if _, ours := delivered(there, piece); err != nil || !ours {
		return false, err
	}
	return true, AppendOnce(s.Disk, path, size, offset, piece)
}

// removeParts removes the rotated files that are as we left them.
func (s *Sink) removeParts() error {
	if s.Path == "" { // The bolt now writes to a stream.
		return nil
	}
	if err := s.settleRename(); err != nil {
		return err
	}
	if s.ledger.Adding > 0 && !s.ledger.Newest.Shared { // A crash came while it was being written.
		if err := s.remove(s.beside(s.ledger.Newest.Name)); err != nil {
			return err
		}
	}
	return s.ledger.each(spaceParts, func(key, value []byte) error {
		var ours fingerprint
		if err := msgpack.Unmarshal(value, &ours); err != nil {
			return err
		}
		path := s.beside(string(key[len(s.ledger.key(spaceParts)):]))
		switch now, err := s.tailPrint(path); {
		case err != nil || now.Size < 0:
			return err
		case ours.Size < 0:
			s.Log.Warn(s.Prefix + path + " is kept, because it also holds what this bolt did not write")
			return nil
		case now != ours:
			s.Log.Warn(s.Prefix + path + " is kept, because it is no longer as it was written")
			return nil
		}
		return s.remove(path)
	})
}
