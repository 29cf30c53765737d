package files

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/cespare/xxhash/v2"

	"github.com/topohost/topohost/adapters/internal/filesystem"
	"github.com/topohost/topohost/adapters/internal/records"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/outage"
)

const (
	// A Parquet file starts and ends with its mark. Before the last is the length of the footer.
	parquetMark    = "PAR1"
	trailerBytes   = 8
	maxFooterBytes = 256 << 20
	// A Parquet file is known by its footer and this much of each end, so that columns nobody wants need not be read.
	fingerprintBytes = 4 << 20
)

// openFooter returns a reader that has only its parquet, and the size of the footer.
func openFooter(disk filesystem.FS, f *file) (_ *reader, footer int64, err error) {
	r := &reader{file: f, content: io.NopCloser(nil)}
	if r.disk.File, err = disk.Open(f.path); err != nil {
		return nil, 0, err
	}
	var first [len(parquetMark)]byte
	var last [trailerBytes]byte
	// The guard keeps any failure.
	_, _ = r.disk.ReadAt(first[:], 0)
	_, _ = r.disk.ReadAt(last[:], max(0, f.seen.Size-trailerBytes))
	switch footer = int64(binary.LittleEndian.Uint32(last[:])); {
	case string(first[:]) == "PARE":
		err = errors.New("the file is encrypted Parquet, which cannot be read")
	case string(first[:]) != parquetMark:
		err = errors.New("the file is not Parquet; if it is packed, unpack it first")
	case string(last[4:]) != parquetMark:
		err = errors.New("the Parquet file is unfinished or cut short: it has no footer")
	case footer > maxFooterBytes:
		err = fmt.Errorf("the Parquet file's footer is longer than the limit of %d MiB", maxFooterBytes>>20)
	default:
		if r.parquet, err = records.OpenParquet(&r.disk, f.seen.Size); err != nil {
			err = fmt.Errorf("the Parquet file is damaged: %w", err)
		}
	}
	if err != nil {
		r.close()
		return nil, 0, cmp.Or(r.disk.failure, err)
	}
	return r, footer, nil
}

// fingerprint returns the sums of a Parquet file's footer, and of that with both its ends.
func (r *reader) fingerprint(footer int64) (ofFooter, ofFile uint64) {
	digest, body := xxhash.New(), r.seen.Size-trailerBytes-footer
	add := func(from, to int64) uint64 {
		_, _ = io.Copy(digest, io.NewSectionReader(&r.disk, from, to-from)) // The guard keeps any failure.
		return digest.Sum64()
	}
	ofFooter = add(body, r.seen.Size)
	head := min(body, fingerprintBytes)
	add(0, head)
	return ofFooter, add(max(head, body-fingerprintBytes), body)
}

func (s *spout) openParquet(f *file) error {
	if f.seen.Size == 0 {
		return s.complete(f, "")
	}
	r, footer, err := openFooter(s.disk, f)
	switch {
	case outage.Is(err) || errors.As(err, new(*fs.PathError)):
		return s.stumble(f, err)
	case err != nil && s.settled(f):
		return s.refuse(f, err.Error())
	case err != nil:
		return nil //nolint:nilerr // It may still be being written, and is tried again when it could have settled.
	}
	ofFooter, ofFile := r.fingerprint(footer)
	if r.disk.failure != nil {
		r.close()
		return s.stumble(f, r.disk.failure)
	}
	if mended := f.Damaged && f.Footer == ofFooter; f.Lines > 0 && f.Sum != ofFile && !mended {
		s.warnReplaced(f, "rows")
		f.position = position{}
	}
	if err := r.parquet.Choose(&s.dialect.Wanted, f.Lines, s.warner(f)); err != nil {
		r.close()
		return s.refuse(f, err.Error())
	}
	s.anyRead = s.anyRead || f.Sum != ofFile
	f.Footer, f.Sum, f.RefusedAs, s.reading = ofFooter, ofFile, "", r
	return nil
}

// readParquet emits up to limit rows of the open file.
func (s *spout) readParquet(out *tuple.Builder, limit int) error {
	r := s.reading
	for most := out.EncodedSize() + 2*readBytes; limit > 0 && out.EncodedSize() < most; limit-- {
		err := r.parquet.Append(out)
		if err != nil && !errors.As(err, new(records.BadRow)) {
			out.Truncate(out.Len())
			return s.endParquet(err)
		}
		r.Lines++
		s.endRecord(out, nil, r.Lines, err)
	}
	s.count(r.file, int64(float64(r.seen.Size)*float64(r.Lines)/float64(max(1, r.parquet.Rows()))))
	return r.save(s.task.State())
}

func (s *spout) endParquet(cause error) error {
	r := s.reading
	s.reading = nil
	r.close()
	changed, err := false, r.disk.failure
	if err == nil {
		changed, err = s.look(r.file)
	}
	switch {
	case r.disk.failure != nil || outage.Is(err):
		return s.stumble(r.file, err)
	case changed:
		s.enqueue(r.file)
		return r.save(s.task.State())
	case !errors.Is(cause, io.EOF):
		return s.giveUp(r.file, "the rest of the Parquet file cannot be read: "+cause.Error())
	}
	return s.complete(r.file, "")
}
