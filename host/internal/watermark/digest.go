package watermark

import (
	"github.com/topohost/topohost/host/tuple"
)

// A Digest is Sightings in a form that crosses hosts, where splits are told apart by value. The zero value is empty.
type Digest struct {
	Earliest int64
	Splits   []SplitDigest

	index map[tuple.Source]int
}

// A SplitDigest is the last records of one split, each as its line and its time. Tuples with no origin have the zero Source.
type SplitDigest struct {
	Source  tuple.Source
	Records [][2]int64
}

func (s *SplitDigest) tail() *tail {
	t := new(tail)
	for _, record := range s.Records {
		t.add(sighting{record[0], record[1]})
	}
	return t
}

// Add takes in a task's sightings.
func (d *Digest) Add(s Sightings) {
	for source, more := range s.bySplit {
		d.add(valueOf(source), more, s.earliest)
	}
}

// Merge takes in another digest, which may be nil.
func (d *Digest) Merge(other *Digest) {
	for i := 0; other != nil && i < len(other.Splits); i++ {
		d.add(other.Splits[i].Source, other.Splits[i].tail(), other.Earliest)
	}
}

func (d *Digest) add(source tuple.Source, more *tail, earliest int64) {
	if d.index == nil {
		d.index, d.Earliest = map[tuple.Source]int{}, earliest
	}
	at, known := d.index[source]
	if d.Earliest = min(d.Earliest, earliest); !known {
		at, d.index[source], d.Splits = len(d.Splits), len(d.Splits), append(d.Splits, SplitDigest{Source: source})
	}
	s := &d.Splits[at]
	both := s.tail()
	both.merge(more)
	s.Records = s.Records[:0]
	for _, record := range both.records[:both.len] {
		s.Records = append(s.Records, [2]int64{record.line, record.at})
	}
}

// Sightings returns what the digest was made of.
func (d *Digest) Sightings(names Names) Sightings {
	s := Sightings{bySplit: map[*tuple.Source]*tail{}, earliest: d.Earliest}
	for i := range d.Splits {
		s.tail = d.Splits[i].tail()
		s.bySplit[names.find(d.Splits[i].Source)] = s.tail
	}
	return s
}
