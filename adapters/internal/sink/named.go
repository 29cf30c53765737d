package sink

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"
	"golang.org/x/text/unicode/norm"

	"github.com/topohost/topohost/adapters/internal/filesystem"
	"github.com/topohost/topohost/host/tuple"
)

// AppendNamed appends a row to a delivery, with the path of its file within the folder.
func AppendNamed(dst, name, row []byte) []byte {
	return tuple.AppendBytes(tuple.AppendBytes(dst, name), row)
}

// series returns the Sink of one name.
func (s *Sink) series(name string, disk filesystem.FS) (_ *Sink, err error) {
	one := &Sink{Options: s.Options}
	one.Disk, one.Path, one.Lanes = disk, s.beside(name), nil
	one.ledger, err = s.ledger.of(name)
	return one, err
}

// inLanes does the work for each name, several at a time, until some fails. Names that may be
// one file, on a disk that ignores letter case and the spelling of accents, take turns in one lane.
func (s *Sink) inLanes(ctx context.Context, names []string, work func(name string, one *Sink) error) error {
	shares := make([][]string, len(s.Lanes))
	for _, name := range names {
		lane := xxh3.HashString(strings.ToLower(strings.ToUpper(norm.NFD.String(name)))) % uint64(len(shares))
		shares[lane] = append(shares[lane], name)
	}
	all, failed := errgroup.WithContext(ctx)
	for lane, share := range shares {
		all.Go(func() error {
			for _, name := range share {
				if failed.Err() != nil {
					return context.Cause(failed)
				}
				one, err := s.series(name, s.Lanes[lane])
				if err == nil {
					err = work(name, one)
				}
				if err != nil {
					return err
				}
			}
			return nil
		})
	}
	return all.Wait()
}

// deliverNamed gives each series its rows, under the number of the whole delivery.
func (s *Sink) deliverNamed(number uint64, data []byte) error {
	rows := map[string]*[]byte{}
	for r := tuple.NewReader(data); r.Len() > 0; {
		name := r.Next().Content()
		own := rows[string(name)]
		if own == nil {
			own = new([]byte)
			rows[string(name)] = own
		}
		*own = append(*own, r.Next().Content()...)
	}
	if err := s.inLanes(context.Background(), slices.Sorted(maps.Keys(rows)), func(name string, one *Sink) error {
		if err := one.settleRename(); err != nil {
			return err
		}
		return one.take(number, *rows[name])
	}); err != nil {
		return err
	}
	next := s.ledger.progress
	next.Delivered = number
	return s.ledger.commit(next, nil)
}

// chooseEnd is choosePiece for a file that does not rotate: all the rows go after whatever it has.
func (s *Sink) chooseEnd(rows []byte) error {
	next := s.ledger.progress
	now, err := s.tailPrint(s.Path)
	if err != nil {
		return err
	}
	if next.Adding = len(rows); now.Size <= 0 {
		next.Newest = part{}
	} else if isOurs := now == next.Newest.fingerprint; !isOurs || next.Newest.Form != s.form() {
		if next.Newest.Size, err = ClaimWithHeader(s.Disk, s.Path, s.Prefix+s.Path, &s.Format, false); err != nil {
			return err
		}
		last, err := ReadPart(s.Disk, s.Path, next.Newest.Size-1, 1)
		if err != nil {
			return err
		}
		next.Newest.Shared, next.Newest.Unended = next.Newest.Shared || !isOurs, len(last) > 0 && last[0] != '\n'
	}
	next.Newest.Name, next.Newest.Form = filepath.Base(s.Path), s.form()
	return s.ledger.commit(next, nil)
}

// checkWaiting refuses an edit that would strand the rows that a series has in the spool. They all have one form.
func (s *Sink) checkWaiting() error {
	return s.ledger.eachSeries(spaceWaiting, func(name string) error {
		one, err := s.series(name, s.Disk)
		if err != nil {
			return err
		} else if s.Lanes == nil || one.ledger.SpoolForm != one.form() {
			return unwritten(one.ledger.SpoolForm + namedForm)
		}
		return errEnough
	})
}

// publishNamed is publishParts for each series that has rows waiting.
func (s *Sink) publishNamed(ctx context.Context, ending bool) (again time.Time, err error) {
	var mu sync.Mutex
	err = s.forSeries(ctx, spaceWaiting, func(one *Sink) error {
		if err := one.settleRename(); err != nil {
			return err
		}
		due, err := one.publishParts(ctx, ending)
		mu.Lock()
		defer mu.Unlock()
		if !due.IsZero() && (again.IsZero() || due.Before(again)) {
			again = due
		}
		return err
	})
	return again, err
}

// removeNamed is removeParts for each series. If the path is no longer a template, their folder is not known.
func (s *Sink) removeNamed() error {
	if s.Lanes == nil {
		return nil
	}
	return s.forSeries(context.Background(), spaceProgress, (*Sink).removeParts)
}

// forSeries does the work for each series that has a key in a space, with only some of their names in memory.
func (s *Sink) forSeries(ctx context.Context, space byte, work func(*Sink) error) error {
	const atOnce = 4096
	var names []string
	flush := func() error {
		some := names
		names = nil
		return s.inLanes(ctx, some, func(_ string, one *Sink) error { return work(one) })
	}
	if err := s.ledger.eachSeries(space, func(name string) error {
		if names = append(names, name); len(names) < atOnce {
			return nil
		}
		return flush()
	}); err != nil {
		return err
	}
	return flush()
}
