package store

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"
)

var stateSpan = pebble.KeyRange{Start: []byte{spaceState}, End: []byte{spaceState + 1}}

// merging compacts the files of state ahead of Pebble's own schedule, which is set for rows.
//
// A search for a key looks into the file of every checkpoint since the last compaction. So those
// are merged once searches have lost as much time to them as merging takes, and otherwise never.
type merging struct {
	searches atomic.Int64 // Since the last commit.
	looks    int64        // Into files that a merge would have spared.

	underWay    atomic.Bool
	stopMerging context.CancelFunc
	merges      sync.WaitGroup
}

// mergeIfDue follows a commit.
func (s *Store) mergeIfDue() error {
	searches := s.searches.Swap(0)
	if searches == 0 || s.underWay.Load() {
		return nil
	}
	levels, err := s.db.SSTables(pebble.WithKeyRangeFilter(stateSpan.Start, stateSpan.End))
	if err != nil {
		return err
	}
	const fewestFiles, bytesPerLook, fixedBytes = 4, 10, 1 << 20 // A look takes as long as merging that many bytes.
	cost := int64(fixedBytes)
	for _, level := range levels {
		for _, file := range level {
			cost += int64(file.Size)
		}
	}
	if s.looks += searches * int64(len(levels[0])); len(levels[0]) < fewestFiles || s.looks*bytesPerLook < cost {
		return nil
	}
	ctx, cancel := context.WithCancel(s.health)
	s.looks, s.stopMerging = 0, cancel
	s.underWay.Store(true)
	s.merges.Go(func() {
		defer s.underWay.Store(false)
		defer cancel()
		_ = s.db.Compact(ctx, stateSpan.Start, stateSpan.End, false) // A failure is also reported as a BackgroundError.
	})
	return nil
}

func (m *merging) endMerging() {
	if m.stopMerging != nil {
		m.stopMerging()
	}
	m.merges.Wait()
}
