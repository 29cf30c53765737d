package files

import (
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
)

var _ component.Splitter = (*spout)(nil)

// A lag is how a file's reading has kept up, counted in calls of Unread.
type lag struct {
	endedBefore int   // The call before which it was last read to its end.
	heldBefore  int   // The call before which an unended last line was first held back, or 0.
	heldAt      int64 // Where that line starts.
}

// Listed implements capability.Lister. Notifications do not count, since a shared disk gives none for other machines' files.
func (s *spout) Listed() time.Time { return s.listed }

func (s *spout) Unread() (sources []*tuple.Source) {
	s.unreadCalls++
	if s.nextPoll.IsZero() || s.failures > 0 {
		sources = append(sources, nil)
	}
	add := func(f *file) {
		if f.seen != f.Finished && !f.unreadable && f.endedBefore != s.unreadCalls {
			sources = append(sources, f.source)
		}
	}
	for _, f := range s.queue {
		add(f)
	}
	for f := range s.unsettled {
		if !f.queued && (s.reading == nil || s.reading.file != f) {
			add(f)
		}
	}
	if s.reading != nil && !s.reading.queued {
		add(s.reading.file)
	}
	return sources
}

// reachedEnd notes that f has no more whole lines. A last line that is held back is still unread. But a
// log that is written in blocks always has one, so it is enough that the one held at an earlier call was read.
func (s *spout) reachedEnd(f *file, holding bool) {
	call := s.unreadCalls + 1
	movedOn := f.heldBefore != 0 && f.heldAt != f.Offset
	if !holding || movedOn && f.heldBefore < call {
		f.endedBefore = call
	}
	if !holding {
		f.heldBefore = 0
	} else if f.heldBefore == 0 || movedOn {
		f.heldBefore, f.heldAt = call, f.Offset
	}
}
