package files

import (
	"slices"
	"testing"
	"time"

	"github.com/topohost/topohost/adapters/internal/filesystem"
	"github.com/topohost/topohost/host/tuple"
)

func TestALastLineThatIsHeldBackIsUnreadUntilOneIsRead(t *testing.T) {
	s := &spout{unsettled: map[*file]time.Time{}}
	f := &file{source: new(tuple.Source), seen: filesystem.Stamp{Size: 9}}
	expect := func(when string, want ...*tuple.Source) {
		t.Helper()
		if got := s.Unread(); !slices.Equal(got, want) {
			t.Errorf("%s: %v, not %v", when, got, want)
		}
	}
	expect("before the first listing", nil)
	s.nextPoll = time.Now()
	s.enqueue(f)
	expect("queued", f.source)
	s.reachedEnd(f, false)
	expect("queued again after its end was reached")
	expect("still queued", f.source)

	s.queue, f.queued, s.unsettled[f] = nil, false, time.Now()
	s.reachedEnd(f, true)
	expect("with a line held back", f.source)
	f.Offset += 5
	s.reachedEnd(f, true)
	expect("with that line read, and the next held back")
	f.Finished = f.seen
	expect("waiting only to be archived")
}
