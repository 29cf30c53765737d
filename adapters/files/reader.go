package files

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/topohost/topohost/adapters/internal/filesystem"
	"github.com/topohost/topohost/adapters/internal/records"
	"github.com/topohost/topohost/host/unstable/outage"
)

const (
	maxLineBytes   = 32 << 20
	readBytes      = 256 << 10
	maxWindowBytes = 128 << 20 // Of a .zst file.

	// A file that has only grown since this run read it is known by the last bytes
	// read, if it is too large, or is growing too fast, to be checked whole each time.
	tailBytes      = 1 << 10
	largestChecked = 64 << 20
	checkEvery     = time.Second
)

// What a file can turn out to be, against what was read from its path before.
var (
	errShorter   = errors.New("the file is shorter than what was read")
	errDifferent = errors.New("the file starts differently from what was read")
)

var errChanged = errors.New("the file was cut or replaced while it was being read")

// A reader takes lines from a file, up to the size that it had when opened, and moves its position.
type reader struct {
	*file
	encoding textEncoding
	// At most one of these is set, for a file of records.
	table   *records.Table
	objects *records.Objects
	parquet *records.Parquet

	disk    guardedFile
	raw     *io.SectionReader
	content io.ReadCloser
	// witness is the last bytes that were read of a local file that is not compressed. While they are there, it has not been cut.
	witness  []byte
	mayBeCut bool

	buffer []byte
	// buffer[:summed] is in the digest, buffer[:start] has been taken, and buffer[start:searched] has no newline.
	summed, start, searched int
	err                     error // What ended the content.
}

// A guardedFile keeps its first failure, which a decompressor could pass off as damage.
type guardedFile struct {
	filesystem.File
	failure error
}

func (g *guardedFile) ReadAt(b []byte, offset int64) (n int, err error) {
	if g.failure != nil {
		return 0, g.failure
	}
	if n, err = g.File.ReadAt(b, offset); err != io.EOF { //nolint:errorlint // A server's broken connection wraps it too.
		g.failure = err
	}
	return n, err
}

// openReader returns a reader at f's position, after checking that the file is the one that was read.
func openReader(disk filesystem.FS, f *file, fallback textEncoding, buffer []byte, now time.Time) (_ *reader, err error) {
	r := &reader{file: f, buffer: buffer[:0]}
	if r.disk.File, err = disk.Open(f.path); err != nil {
		return nil, err
	}
	r.raw = io.NewSectionReader(&r.disk, 0, f.seen.Size)
	r.content = io.NopCloser(r.raw)
	if decompress := compressionOf(f.path); decompress != nil && f.seen.Size > 0 {
		var content io.ReadCloser
		if content, err = decompress(r.raw); err == nil {
			r.content = content
		}
	}
	// Only a local file can be changed in the middle.
	if r.mayBeCut = disk == filesystem.Local && compressionOf(f.path) == nil; r.mayBeCut {
		r.witness = r.bytesBefore(f.Offset)
	}
	if err == nil && !r.resumeByTail(disk == filesystem.Local && now.Sub(r.verified) >= checkEvery) {
		err = r.resumeBySum(now)
	}
	if err == nil && f.Offset == 0 {
		r.fill()
		f.Layout = layoutOf(r.buffer)
	}
	if err != nil || outage.Is(r.disk.failure) {
		r.close()
		return nil, cmp.Or(r.disk.failure, err)
	}
	f.ReadAt = f.seen
	r.encoding = fallback.under(f.Layout)
	return r, nil
}

func (r *reader) resumeByTail(checkIsDue bool) bool {
	grown := r.digest != nil && r.seen.Inode == r.ReadAt.Inode && r.seen.Size >= r.ReadAt.Size && r.seen.Size > r.Offset
	if !grown || compressionOf(r.path) != nil || r.Offset <= largestChecked && checkIsDue || r.Offset <= readBytes {
		return false
	}
	tail := make([]byte, len(r.tail))
	if _, err := r.raw.ReadAt(tail, r.Offset-int64(len(tail))); err != nil || len(tail) == 0 || !bytes.Equal(tail, r.tail) {
		return false
	}
	_, err := r.raw.Seek(r.Offset, io.SeekStart)
	return err == nil
}

func (r *reader) resumeBySum(now time.Time) error {
	digest := xxhash.New()
	var checked int64
	check := func(offset int64, sum uint64) error {
		n, err := io.CopyBuffer(digest, io.LimitReader(r.content, offset-checked), r.buffer[:cap(r.buffer)])
		switch checked += n; {
		case err != nil:
			return err
		case checked < offset:
			return errShorter
		case checked > 0 && digest.Sum64() != sum:
			return errDifferent
		}
		return nil
	}
	for i, sum := range r.Milestones {
		if err := check(milestoneAt(i), sum); err != nil {
			return err
		}
	}
	if err := check(r.Offset, r.Sum); err != nil {
		return err
	}
	r.digest, r.tail, r.verified = digest, nil, now
	return nil
}

// A lineStatus says what next found.
type lineStatus uint8

const (
	whole   lineStatus = iota
	tooLong            // Only its start is given; the rest will be skipped.
	skipped            // Part of a line that is too long.
	atEnd              // What is given has no newline, and has not been taken.
)

// next returns the next line without its newline. The bytes are valid until the next call.
func (r *reader) next() ([]byte, lineStatus) {
	for {
		rest := r.buffer[r.start:]
		if end := r.encoding.indexNewline(rest, r.searched-r.start); end >= 0 {
			status := whole
			if r.Skipping {
				status = skipped
			} else if end > maxLineBytes {
				status = tooLong
			}
			r.take(end + len(r.encoding.newline))
			r.Lines, r.Skipping = r.Lines+1, false
			return rest[:end], status
		}
		r.searched = max(r.start, len(r.buffer)-1)
		if even := len(rest) &^ 1; r.Skipping && even > 0 || even > maxLineBytes {
			status := tooLong
			if r.Skipping {
				status = skipped
			}
			r.take(even)
			r.Skipping = true
			return rest[:even], status
		}
		if r.err != nil {
			return rest, atEnd
		}
		r.fill()
	}
}

func (r *reader) take(n int) {
	r.start += n
	r.searched = r.start
	r.Offset += int64(n)
}

// fill reads until the buffer is full, making room first.
func (r *reader) fill() {
	r.sum()
	rest := r.buffer[r.start:]
	if len(rest) > cap(r.buffer)/2 {
		r.buffer = make([]byte, 0, min(2*cap(r.buffer), maxLineBytes+readBytes))
	}
	r.buffer = append(r.buffer[:0], rest...)
	r.summed, r.start, r.searched = 0, 0, r.searched-r.start
	for len(r.buffer) < cap(r.buffer) && r.err == nil {
		var n int
		n, r.err = r.content.Read(r.buffer[len(r.buffer):cap(r.buffer)])
		r.buffer = r.buffer[:len(r.buffer)+n]
	}
	if r.mayBeCut && len(r.buffer) > len(rest) {
		r.checkUncut(len(rest))
	}
	if r.err != nil {
		r.err = cmp.Or(r.disk.failure, r.err)
	}
}

// checkUncut takes back what has been added to the buffer's first bytes if the file was emptied meanwhile, and so may have other content.
func (r *reader) checkUncut(had int) {
	if len(r.witness) > 0 && !bytes.Equal(r.witness, r.readBefore(r.Offset+int64(had), len(r.witness))) {
		r.buffer, r.err = r.buffer[:had], errChanged
		return
	}
	r.witness = append(r.witness[:0], r.buffer[max(0, len(r.buffer)-tailBytes):]...)
}

// bytesBefore returns the last of the bytes on disk before an offset.
func (r *reader) bytesBefore(offset int64) []byte {
	return r.readBefore(offset, int(min(offset, tailBytes)))
}

func (r *reader) readBefore(offset int64, size int) []byte {
	part := make([]byte, size)
	n, _ := r.disk.ReadAt(part, offset-int64(size)) // The guard keeps any failure.
	return part[:n]
}

// sum brings the position's fingerprint up to its offset.
func (r *reader) sum() {
	if taken := r.buffer[r.summed:r.start]; len(taken) > 0 {
		r.hash(taken)
		r.tail = append(r.tail, taken[max(0, len(taken)-tailBytes):]...)
		r.tail = append(r.tail[:0], r.tail[max(0, len(r.tail)-tailBytes):]...)
		r.summed, r.Sum = r.start, r.digest.Sum64()
	}
}

// hash adds the bytes that end at the offset to the digest, noting each milestone among them.
func (r *reader) hash(taken []byte) {
	for len(taken) > 0 {
		toMilestone := milestoneAt(len(r.Milestones)) - (r.Offset - int64(len(taken)))
		reaches, n := toMilestone > 0 && toMilestone <= int64(len(taken)), len(taken)
		if reaches {
			n = int(toMilestone)
		}
		_, _ = r.digest.Write(taken[:n]) // A hash takes anything.
		if taken = taken[n:]; reaches {
			r.Milestones = append(r.Milestones, r.digest.Sum64())
		}
	}
}

// rawOffset returns about how much of the file on disk has been taken.
func (r *reader) rawOffset() int64 {
	offset, _ := r.raw.Seek(0, io.SeekCurrent)
	if compressionOf(r.path) == nil {
		offset = r.Offset
	}
	return offset
}

func (r *reader) close() {
	if r.parquet != nil {
		r.parquet.Close()
	}
	// Neither has anything to write.
	_ = r.content.Close()
	_ = r.disk.Close()
}
