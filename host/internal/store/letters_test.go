package store

import (
	"log/slog"
	"slices"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
)

func TestDiscardingLongRunsOfLettersKeepsThoseBetween(t *testing.T) {
	s, err := Open("db", Options{FS: vfs.NewMem(), Log: slog.Default()})
	check(t, err)
	w, err := s.NewWriter("bolt", 1<<10)
	check(t, err)
	const total = 4000
	kept := []int64{1200, 1201, 2500}
	for line := range int64(total) {
		check(t, w.AddLetter(Letter{Tuple: Tuple{Line: line}}))
	}
	changes := w.Cut(true)
	check(t, s.Commit(&changes))

	discarded, err := s.DiscardLetters(func(letter Letter) bool { return !slices.Contains(kept, letter.Line) })
	check(t, err)
	var left []int64
	check(t, s.Letters(0, func(_ uint64, letter Letter) (bool, error) {
		left = append(left, letter.Line)
		return true, nil
	}))
	if check(t, s.Close()); !slices.Equal(left, kept) || int(discarded) != total-len(kept) {
		t.Errorf("discarded %d, and left %v", discarded, left)
	}
}
