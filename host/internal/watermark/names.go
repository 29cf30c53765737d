package watermark

import (
	"cmp"
	"math"
	"slices"

	"github.com/topohost/topohost/host/tuple"
)

// In a cluster, splits are known by the values of their sources, which outlast a run and cross hosts.

// valueOf gives tuples with no origin the zero Source, which Names turns back into nil.
func valueOf(source *tuple.Source) tuple.Source {
	if source == nil {
		return tuple.Source{}
	}
	return *source
}

// A SplitRecord is how far one split had got.
type SplitRecord struct {
	Source        tuple.Source
	Times         []int64
	Time, Vouched int64
}

// NoteSplits puts those that the tracker is following in its Record.
func (t *Tracker) NoteSplits() {
	t.Followed = nil
	for source, s := range t.splits {
		t.Followed = append(t.Followed, SplitRecord{valueOf(source), s.times, s.time, s.vouched})
	}
	slices.SortFunc(t.Followed, func(a, b SplitRecord) int {
		x, y := a.Source, b.Source
		return cmp.Or(cmp.Compare(x.Spout, y.Spout), cmp.Compare(x.File, y.File), cmp.Compare(x.Place, y.Place), cmp.Compare(x.Task, y.Task))
	})
}

// ResumeSplits follows those of the Record again, so that nothing need hold the place of the slowest.
func (t *Tracker) ResumeSplits(names Names) {
	for _, s := range t.Followed {
		t.splits[names.find(s.Source)], t.resumed = &split{s.Times, s.Time, s.Vouched, t.started}, math.MaxInt64
	}
}

// Names gives equal sources the same pointer, by which trackers know a split.
type Names map[tuple.Source]*tuple.Source

// NamesOf returns those of the splits that the trackers are following.
func NamesOf(trackers ...*Tracker) Names {
	names := Names{{}: nil}
	for _, t := range trackers {
		for source := range t.splits {
			if source != nil {
				names[*source] = source
			}
		}
	}
	return names
}

func (n Names) find(source tuple.Source) *tuple.Source {
	if _, known := n[source]; !known {
		n[source] = &source
	}
	return n[source]
}

// FindAll returns the pointers for sources. Nil stays nil.
func (n Names) FindAll(sources []*tuple.Source) (found []*tuple.Source) {
	for _, source := range sources {
		found = append(found, n.find(valueOf(source)))
	}
	return found
}
