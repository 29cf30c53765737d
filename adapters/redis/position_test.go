package redis

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// Entries are added, trimmed and deleted at random while they are read in pages.
func TestEveryEntryIsReadOrCountedAsMissed(t *testing.T) {
	for seed := range uint64(2000) {
		rng := rand.New(rand.NewPCG(seed, 0))
		var entries []entryID
		var s summary
		var read, missed int64
		p := position{passed: unstarted}
		readPage := func(count int) {
			if s.length, s.first = int64(len(entries)), (entryID{}); len(entries) > 0 {
				s.first = entries[0]
			}
			unread := slices.DeleteFunc(slices.Clone(entries), func(id entryID) bool { return !p.after.before(id) })
			n, last := min(count, len(unread)), p.after
			if n > 0 {
				last = unread[n-1]
			}
			lost := p.advance(s, n, last)
			read, missed = read+int64(n), missed+lost.count
			if waiting := int64(len(unread) - n); lost.unknown || read+missed+waiting > s.added {
				t.Fatalf("seed %d: of %d entries %d are read and %d waiting, but %d are said to be missed (%+v)", seed, s.added, read, waiting, missed, lost)
			}
		}
		readPage(1)
		for range 40 {
			switch step := rng.IntN(10); {
			case step < 5:
				s.last, s.added = entryID{s.last.milliseconds + 1 + rng.Uint64N(3), rng.Uint64N(2)}, s.added+1
				entries = append(entries, s.last)
			case step == 5:
				entries = entries[rng.IntN(len(entries)+1):]
			case step == 6 && len(entries) > 0:
				at := rng.IntN(len(entries))
				entries = slices.Delete(entries, at, at+1)
			default:
				readPage(1 + rng.IntN(3))
			}
		}
		readPage(100)
		if readPage(100); read+missed != s.added {
			t.Fatalf("seed %d: of %d entries %d are read and %d missed", seed, s.added, read, missed)
		}
	}
}
