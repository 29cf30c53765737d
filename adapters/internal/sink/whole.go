package sink

import (
	"cmp"
	"context"
	"io"
	"time"

	"github.com/topohost/topohost/adapters/internal/encode"
)

// restFactor is how many times as long as a rewrite took the next one waits, so that rewriting is a fixed share of a run.
const restFactor = 10

// publishWhole keeps the one file that is replaced whole up to date.
func (s *Sink) publishWhole(ctx context.Context, ending bool) (again time.Time, err error) {
	if s.Once && !ending {
		return again, nil
	}
	stale, rewrite := s.ledger.Spooled > 0, s.extendParquet
	if s.Keyed {
		stale, rewrite = s.ledger.Layouts != nil && (s.ledger.Shown != s.source() || !s.wroteHere()), s.rewriteKeyed
	}
	// A run that ends leaves a file, if only one with no rows. A keyed one is also brought back at the start.
	if !stale && (ending || !s.restored && s.Keyed && s.ledger.Layouts != nil) {
		size, err := sizeOf(s.Disk, s.Path)
		if err != nil {
			return again, err
		}
		stale = size < 0 || size == 0 && s.Format.Kind == encode.Parquet
	}
	began := s.Now()
	if stale && !ending && began.Before(s.rewriteFrom) {
		return s.rewriteFrom, nil
	} else if stale {
		if err := rewrite(ctx); err != nil {
			return again, err
		}
		s.rewriteFrom = s.Now().Add(max(s.Refresh, restFactor*s.Now().Sub(began)))
	}
	s.restored = true
	return again, nil
}

// extendParquet replaces the file by one with its rows and those of the spool.
func (s *Sink) extendParquet(ctx context.Context) error {
	for {
		before, err := s.tailPrint(s.Path)
		if err != nil {
			return err
		}
		r := rename{SpoolEnd: s.spoolEnd(), SpoolBytes: s.ledger.Spooled}
		if err := s.withEarlier(func(earlier *encode.ParquetFile) (err error) {
			r.Print, err = s.draft(func(to io.Writer) error {
				return s.Format.WriteParquet(to, earlier, s.spooledRows(ctx, r.SpoolEnd), make([]encode.Seen, len(s.Format.Columns)))
			})
			return err
		}); err != nil {
			return err
		}
		// The rows of a file that was moved away meanwhile must not come back.
		if after, err := s.tailPrint(s.Path); err != nil {
			return err
		} else if after == before {
			return s.install(s.Path, r)
		}
	}
}

// withEarlier calls use with the Parquet file that is there, or nil, or refuses one that does not fit.
func (s *Sink) withEarlier(use func(*encode.ParquetFile) error) error {
	size, err := sizeOf(s.Disk, s.Path)
	if err != nil {
		return err
	} else if size <= 0 {
		return use(nil)
	}
	file, err := s.Disk.Open(s.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	reader := &watchedReader{ReaderAt: file}
	earlier, err := s.Format.OpenParquet(reader, size)
	if err == nil && !s.Keyed {
		err = earlier.CheckTypes(&s.Format)
	}
	if err == nil {
		err = use(earlier)
	}
	return cmp.Or(reader.err, refused(s.Prefix+s.Path, err))
}

// A watchedReader tells a fault of the disk from one of the file's content.
type watchedReader struct {
	io.ReaderAt
	err error
}

func (r *watchedReader) ReadAt(b []byte, offset int64) (int, error) {
	n, err := r.ReaderAt.ReadAt(b, offset)
	if err != nil && err != io.EOF { //nolint:errorlint // A server's broken connection wraps it too.
		r.err = err
	}
	return n, err
}
