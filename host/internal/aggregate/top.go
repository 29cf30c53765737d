package aggregate

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/topohost/topohost/host/internal/window"
	"github.com/topohost/topohost/host/tuple"
)

// A score is a member's weight, and the time of the tuple that last gave it one.
type score struct {
	weight number
	at     int64
}

func decodeScore(value []byte) score {
	r := tuple.NewReader(value)
	return score{nextNumber(&r), window.NextInt(&r)}
}

type entry struct {
	member tuple.Value
	weight number
}

// byRank puts the heaviest first, and equals in the order of their values.
func byRank(a, b entry) int {
	if c := b.weight.compare(a.weight); c != 0 {
		return c
	}
	switch kind := a.member.Kind(); {
	case kind != b.member.Kind():
		return cmp.Compare(kind, b.member.Kind())
	case kind == tuple.Text:
		return bytes.Compare(a.member.Content(), b.member.Content())
	case kind == tuple.Float && a.member.Float() != b.member.Float():
		return cmp.Compare(a.member.Float(), b.member.Float())
	case kind == tuple.Int:
		x, _, _ := notation{}.read(a.member)
		y, _, _ := notation{}.read(b.member)
		return x.compare(y)
	}
	return bytes.Compare(a.member, b.member)
}

// ranking keeps each member's score under a key, and the leaders in the summary. It holds more
// leaders than are wanted, so that all members are read again only after many leaders have fallen.
type ranking struct {
	members
	roll
	notation notation
	wanted   int
	latest   bool // A weight replaces the last, and is not added to it.

	scores  []score // By row.
	tallies []score // By member.
	touched []int32
	other   roll
	value   []byte

	leaders []entry
	floor   entry // No member outside the leaders ranks above it. It has no member if all are leaders.
}

func (k *ranking) start(rows int) {
	k.members.start(rows)
	k.scores, k.tallies = slices.Grow(k.scores[:0], rows)[:rows], slices.Grow(k.tallies[:0], rows)[:rows]
}

func (k *ranking) read(row int, at int64, v, weight tuple.Value) (err error) {
	k.note(row, v)
	if k.scores[row] = (score{number{units: 1}, at}); weight != nil && k.column[row].present {
		k.scores[row].weight, k.column[row].present, err = k.notation.read(weight)
	}
	return err
}

func (k *ranking) combine(earlier, later score) score {
	if !k.latest {
		return score{weight: earlier.weight.plus(later.weight)}
	} else if later.at < earlier.at {
		return earlier
	}
	return later
}

func (k *ranking) add(dst []byte, w window.Stored, rows []int32) []byte {
	k.touched = k.touched[:0]
	k.each(rows, func(row, member int32, first bool) {
		if first {
			k.touched, k.tallies[member] = append(k.touched, member), k.scores[row]
		} else {
			k.tallies[member] = k.combine(k.tallies[member], k.scores[row])
		}
	})
	k.decode(w)
	for _, member := range k.touched {
		k.update(w, k.index.Key(int(member)), k.tallies[member])
	}
	return k.finish(dst, w)
}

func (k *ranking) merge(dst []byte, w, other window.Stored) []byte {
	k.decode(w)
	k.other.load(other)
	for member := range k.other.All() {
		k.update(w, bytes.Clone(member), decodeScore(other.Get(member)))
	}
	return k.finish(dst, w)
}

func (k *ranking) update(w window.Stored, member []byte, s score) {
	if stored := w.Get(member); stored == nil {
		k.enter(member)
	} else {
		earlier := decodeScore(stored)
		if old := (entry{member, earlier.weight}); k.leads(old) {
			i, _ := slices.BinarySearchFunc(k.leaders, old, byRank)
			k.leaders = slices.Delete(k.leaders, i, i+1)
		}
		s = k.combine(earlier, s)
	}
	k.value = tuple.AppendInt(s.weight.encode(k.value[:0]), s.at)
	w.Set(member, k.value)
	k.offer(entry{member, s.weight})
}

func (k *ranking) leads(e entry) bool { return k.floor.member == nil || byRank(e, k.floor) < 0 }

func (k *ranking) offer(e entry) {
	if !k.leads(e) {
		return
	}
	i, _ := slices.BinarySearchFunc(k.leaders, e, byRank)
	const leastSpare = 8
	if k.leaders = slices.Insert(k.leaders, i, e); len(k.leaders) > 2*k.wanted+leastSpare {
		k.leaders, k.floor = k.leaders[:len(k.leaders)-1], k.leaders[len(k.leaders)-1]
	}
}

func (k *ranking) decode(w window.Stored) {
	r := k.load(w)
	k.leaders, k.floor = k.leaders[:0], entry{}
	if r.Len() > 0 && r.Next().Bool() {
		k.floor = entry{r.Next(), nextNumber(&r)}
	}
	for r.Len() > 0 {
		k.leaders = append(k.leaders, entry{r.Next(), nextNumber(&r)})
	}
}

func (k *ranking) finish(dst []byte, w window.Stored) []byte {
	if k.floor.member != nil && len(k.leaders) < k.wanted {
		k.leaders, k.floor = k.leaders[:0], entry{}
		for member := range k.All() {
			if e := (entry{member, decodeScore(w.Get(member)).weight}); k.leads(e) {
				k.offer(entry{bytes.Clone(member), e.weight})
			}
		}
	}
	if dst = tuple.AppendBool(k.encode(dst), k.floor.member != nil); k.floor.member != nil {
		dst = k.floor.weight.encode(append(dst, k.floor.member...))
	}
	for _, e := range k.leaders {
		dst = e.weight.encode(append(dst, e.member...))
	}
	return dst
}

func (k *ranking) result(dst, summary []byte, r *result) []byte {
	k.decode(window.Stored{Summary: summary})
	leaders := k.leaders[:min(len(k.leaders), k.wanted)]
	dst = tuple.AppendListHeader(dst, len(leaders))
	for _, e := range leaders {
		dst = append(tuple.AppendText(tuple.AppendMapHeader(dst, 2), r.keys[0]), e.member...)
		dst = e.weight.appendValue(tuple.AppendText(dst, r.keys[1]))
	}
	return dst
}
