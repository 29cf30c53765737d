package files

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/klauspost/compress/zstd"

	"github.com/topohost/topohost/adapters/internal/filesystem"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/outage"
)

// open starts reading f from its position, or from its start if it has been replaced.
func (s *spout) open(f *file) error {
	if _, err := s.look(f); err != nil {
		return s.stumble(f, err)
	}
	if f.seen == f.Finished {
		s.finish(f)
		return nil
	}
	f.shownName = bytes.ToValidUTF8([]byte(s.pattern.shortName(f.path)), []byte("\uFFFD"))
	if s.holds == parquetFormat {
		return s.openParquet(f)
	}
	// With nothing read, the content cannot show that a rotated name has passed to another file.
	if f.ReadAt.Inode != 0 && f.ReadAt.Inode != f.seen.Inode || f.Offset == 0 && f.ReadAt != f.seen && s.logNameOf(f.path).kind != liveName {
		if stays, err := s.followRotation(f); !stays {
			return err
		}
	}
	r, err := s.openAsSeen(f)
	if errors.Is(err, errShorter) || errors.Is(err, errDifferent) {
		if stays, err := s.followRotation(f); !stays {
			return err
		}
	}
	// A file that is being copied over with the same content is shorter for a while.
	if errors.Is(err, errShorter) && !s.settled(f) {
		return nil
	}
	if errors.Is(err, errShorter) && f.seen.Size == 0 {
		return s.complete(f, "")
	}
	if errors.Is(err, errShorter) || errors.Is(err, errDifferent) {
		s.warnReplaced(f, "lines")
		if err := s.keepReplaced(f); err != nil {
			return err
		}
		f.position, f.digest = position{Unread: [2]int64{f.seen.Modified}}, nil
		r, err = s.openAsSeen(f)
	}
	if err != nil {
		return s.stumble(f, err)
	}
	if cause := s.whyNotText(r); f.Offset == 0 && cause != "" {
		r.close()
		return s.refuse(f, cause)
	}
	if f.Offset == 0 && !s.hasCells() {
		s.skipHole(r)
	}
	if s.holds != linesFormat {
		return s.openRecords(r)
	}
	f.RefusedAs = ""
	s.reading = r
	return nil
}

func (s *spout) readBuffer() []byte {
	if s.buffer == nil {
		s.buffer = make([]byte, readBytes)
	}
	return s.buffer
}

// openAsSeen returns errChanged if another file may have taken the name since it was last looked at.
func (s *spout) openAsSeen(f *file) (*reader, error) {
	before := f.ReadAt
	r, err := openReader(s.disk, f, s.encoding, s.readBuffer(), s.task.Now())
	if err != nil || f.Offset > 0 || !s.followsRotation() { // What was read has shown which file it is.
		return r, err
	}
	now, err := s.disk.Stamp(f.path)
	if err == nil && now.Inode != f.seen.Inode {
		err = errChanged
	}
	if f.Unread[1] = now.Modified; err != nil {
		r.close()
		f.ReadAt = before
	}
	return r, err
}

// skipHole passes over the zeros at the start of a log that was cut while its writer kept its place.
func (s *spout) skipHole(r *reader) {
	if len(r.encoding.newline) > 1 || !bytes.HasPrefix(r.buffer, make([]byte, 4)) {
		return
	}
	for r.take(len(r.buffer) - len(bytes.TrimLeft(r.buffer, "\x00"))); r.start == len(r.buffer) && r.err == nil; {
		r.fill()
		r.take(len(r.buffer) - len(bytes.TrimLeft(r.buffer, "\x00")))
	}
	s.task.Log().Info(fmt.Sprintf("%s starts with %d zero bytes, which are passed over", r.source.File, r.Offset))
}

// read emits up to limit lines of the open file.
func (s *spout) read(limit int) error {
	r, out := s.reading, s.task.Output(0)
	if r.parquet != nil {
		return s.readParquet(out, limit)
	} else if s.multiline.given != nil {
		return s.readJoined(out, limit)
	}
	// Blank and bad lines need no room downstream, but a file full of them must not keep a checkpoint waiting.
	const mostUnemitted = 8192
	for end, lines := r.Offset+2*readBytes, limit+mostUnemitted; limit > 0 && lines > 0 && r.Offset < end; lines-- {
		number := r.Lines + 1
		switch line, status := r.next(); status {
		case whole:
			if r.table == nil {
				if s.emit(out, line, number) {
					limit--
				}
			} else if emitted, err := s.readRow(out, line, number, len(r.encoding.newline)); err != nil {
				return s.stopAtRow(out, err)
			} else if emitted {
				limit--
			}
		case tooLong:
			s.rejectTooLong(number, line)
		case atEnd:
			return s.readEnd(out, line, false)
		case skipped:
		}
	}
	return s.pauseReading()
}

// pauseReading brings the stored position of the open file up to date.
func (s *spout) pauseReading() error {
	r := s.reading
	r.sum()
	s.count(r.file, r.rawOffset())
	return r.save(s.task.State())
}

func (s *spout) rejectTooLong(number int64, start []byte) {
	s.reject(s.reading.file, number, start[:tailBytes], fmt.Sprintf("the line is longer than the limit of %d MiB", maxLineBytes>>20))
}

// readEnd closes the open file, which ends with rest: what is after its last newline, a record that may go on, or a row whose quote is open.
func (s *spout) readEnd(out *tuple.Builder, rest []byte, inQuote bool) error {
	r := s.reading
	defer func() { s.reading = nil }()
	defer r.close()
	changed, err := false, r.err
	if !outage.Is(err) {
		changed, err = s.look(r.file)
	}
	if errors.Is(err, fs.ErrNotExist) { // Unless it goes on under another name, what was read was all of it.
		changed = len(s.rotatedOf(s.logNameOf(r.path).live)) > 0
	}
	if changed = changed || errors.Is(r.err, errChanged); outage.Is(err) {
		r.sum()
		return s.stumble(r.file, err)
	}
	unended := len(rest) > 0 && !r.Skipping
	ended := errors.Is(r.err, io.EOF)
	if unended && ended && !changed && s.settled(r.file) {
		if inQuote { // The lines after that row's first may be rows, which are read as any others.
			r.settledAs = r.seen
			s.enqueue(r.file)
		} else {
			s.emitLast(out, rest)
			r.Unended, unended = true, false
		}
	}
	r.sum()
	if ended {
		s.reachedEnd(r.file, unended)
	}
	switch {
	case changed && (!s.task.Once() || (unended || !ended) && s.settled(r.file)):
		s.enqueue(r.file)
	case !changed && !ended:
		return s.stumble(r.file, r.err)
	case !changed && !unended:
		return s.complete(r.file, "")
	}
	return r.save(s.task.State())
}

// emitLast takes a last line that has no newline, or the last records of several lines.
func (s *spout) emitLast(out *tuple.Builder, raw []byte) {
	r := s.reading
	if s.multiline.given != nil {
		for r.start < len(r.buffer) {
			s.emitJoined(out, true)
		}
	} else if r.take(len(raw)); r.table == nil {
		s.emit(out, raw, r.Lines+1)
	} else if _, err := s.readRow(out, raw, r.Lines+1, 0); err != nil {
		s.reject(r.file, r.Lines+1, raw, err.Error())
	}
}

func (s *spout) emit(out *tuple.Builder, raw []byte, number int64) (emitted bool) {
	r := s.reading
	continues := r.Unended
	r.Unended = false
	line, err := r.encoding.decode(raw)
	if err != nil {
		s.reject(r.file, number, raw, err.Error())
		return false
	}
	if len(bytes.TrimSpace(line)) == 0 {
		return false
	}
	if r.objects != nil {
		return s.endRecord(out, line, number, r.objects.Append(out, line))
	}
	if continues {
		s.task.Log().Warn(fmt.Sprintf(`%s:%d was taken as complete and then grew, so its rest is a line of its own; `+
			`a longer "settle" would have waited for it`, r.source.File, number))
	}
	out.Text(line)
	s.endTuple(out, number)
	return true
}

func (s *spout) endTuple(out *tuple.Builder, number int64) {
	r := s.reading
	for _, extra := range s.include {
		if extra.Text == fileField {
			out.Text(r.shownName)
		} else {
			out.Int(number)
		}
	}
	out.End(tuple.Origin{Source: r.source, Line: number})
	s.anyNew = true
}

func (s *spout) reject(f *file, number int64, raw []byte, cause string) {
	letter := component.Letter{Origin: tuple.Origin{Source: f.source, Line: number}, Cause: cause}
	if raw != nil {
		letter.Fields = map[string]tuple.Value{"line": tuple.AppendBytes(nil, raw)}
	}
	s.task.Reject(letter)
	s.anyNew = true
}

// refuse makes one dead letter of a file that is not what it should be, however often it grows.
func (s *spout) refuse(f *file, cause string) error {
	if f.RefusedAs == "" || f.Reason != f.explain(cause) {
		s.reject(f, f.Lines+1, nil, cause)
	}
	f.RefusedAs = s.terms
	return s.complete(f, cause)
}

// giveUp makes a dead letter of the rest of a file.
func (s *spout) giveUp(f *file, cause string) error {
	s.reject(f, f.Lines+1, nil, cause)
	return s.complete(f, cause)
}

// complete records that f has nothing more to give until it changes, and any damage that is why.
func (s *spout) complete(f *file, damage string) error {
	f.Finished, f.Damaged, f.Reason, f.unreadable = f.seen, damage != "", f.explain(damage), false
	s.finish(f)
	return f.save(s.task.State())
}

// explain puts the place of the first unread line before a cause, if there is one.
func (f *file) explain(cause string) string {
	if cause == "" {
		return ""
	}
	return fmt.Sprintf("%s:%d: %s", f.source.File, f.Lines+1, cause)
}

// stumble deals with a file that could not be read to its end. The other files go on.
func (s *spout) stumble(f *file, cause error) error {
	switch {
	case outage.Is(cause):
		return cmp.Or(f.save(s.task.State()), cause)
	case errors.Is(cause, fs.ErrNotExist):
		s.forget(f)
	case errors.Is(cause, errChanged):
		s.enqueue(f)
	case errors.Is(cause, errors.ErrUnsupported):
		return s.giveUp(f, "cannot read the file: "+cause.Error())
	case errors.As(cause, new(*fs.PathError)): // The disk's fault, so it is tried again.
		text := "cannot read the file: " + cause.Error()
		if !f.unreadable {
			s.reject(f, f.Lines+1, nil, text)
		}
		if f.unreadable = true; s.badFolder != "" && (errors.Is(cause, fs.ErrPermission) || errors.Is(cause, filesystem.ErrCorrupt)) {
			s.moveAway(f, s.badFolder, f.explain(text))
		}
	case errors.Is(cause, zstd.ErrWindowSizeExceeded) && s.settled(f):
		return s.giveUp(f, fmt.Sprintf("the archive needs a window of more than %d MiB; pack it again without --long", maxWindowBytes>>20))
	case s.settled(f): // Until then, an archive that ends early may still be being copied.
		return s.giveUp(f, "the archive is damaged or cut short, and the rest of it cannot be read: "+cause.Error())
	}
	return f.save(s.task.State())
}
