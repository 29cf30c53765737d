package aggregate

import (
	"encoding/binary"
	"math"
	"slices"
	"sort"

	"github.com/topohost/topohost/host/internal/window"
	"github.com/topohost/topohost/host/tuple"
)

const (
	// exactValues is how many different values are kept as they are.
	exactValues = 1000
	// keptBits of each value's fraction are kept beyond that, so it moves by at most 2^-8 of itself.
	keptBits = 7
	binBytes = 16
)

// A histogram counts each value. Rounding depends only on the value, and
// whether there is any only on the set of values, so their order never shows.
type histogram struct {
	rounded         bool
	total           int64
	least, greatest float64
	// bins are values in order, each with its count. They are changed where they lie, since a batch touches few.
	bins []byte
}

func (h *histogram) decode(summary []byte) {
	*h = histogram{least: math.Inf(1), greatest: math.Inf(-1), bins: h.bins[:0]}
	if r := tuple.NewReader(summary); r.Len() > 0 {
		h.rounded, h.total, h.least, h.greatest = r.Next().Bool(), window.NextInt(&r), r.Next().Float(), r.Next().Float()
		h.bins = append(h.bins, window.NextBytes(&r)...)
	}
}

func (h *histogram) encode(dst []byte) []byte {
	dst = tuple.AppendInt(tuple.AppendBool(dst, h.rounded), h.total)
	return tuple.AppendBytes(tuple.AppendFloat(tuple.AppendFloat(dst, h.least), h.greatest), h.bins)
}

func (h *histogram) len() int { return len(h.bins) / binBytes }

func (h *histogram) value(bin int) float64 {
	return math.Float64frombits(binary.LittleEndian.Uint64(h.bins[bin*binBytes:]))
}

func (h *histogram) count(bin int) uint64 { return binary.LittleEndian.Uint64(h.bins[bin*binBytes+8:]) }

func round(value float64) float64 {
	const dropped = 52 - keptBits
	return math.Float64frombits((math.Float64bits(value) + 1<<(dropped-1)) >> dropped << dropped)
}

func (h *histogram) add(value float64, count uint64) {
	if h.rounded {
		value = round(value)
	}
	bin := sort.Search(h.len(), func(bin int) bool { return h.value(bin) >= value })
	if bin == h.len() || h.value(bin) != value {
		var empty [binBytes]byte
		binary.LittleEndian.PutUint64(empty[:], math.Float64bits(value))
		h.bins = slices.Insert(h.bins, bin*binBytes, empty[:]...)
	}
	binary.LittleEndian.PutUint64(h.bins[bin*binBytes+8:], h.count(bin)+count)
	if !h.rounded && h.len() > exactValues {
		h.roundAll()
	}
}

func (h *histogram) addBins(other *histogram) {
	for bin := range other.len() {
		h.add(other.value(bin), other.count(bin))
	}
}

func (h *histogram) roundAll() {
	exact := *h
	h.rounded, h.bins = true, nil
	h.addBins(&exact)
}

// ranked returns the value that has rank others before it.
func (h *histogram) ranked(rank int64) float64 {
	if rank == 0 {
		return h.least
	} else if rank >= h.total-1 {
		return h.greatest
	}
	bin := 0
	for ; rank >= int64(h.count(bin)); bin++ {
		rank -= int64(h.count(bin))
	}
	return min(max(h.value(bin), h.least), h.greatest)
}

// ranker serves all the percentiles of a field.
type ranker struct {
	small
	column[float64]
	notation    notation
	held, other histogram
}

func (k *ranker) read(row int, _ int64, v, _ tuple.Value) error {
	if v.Kind() == tuple.Float && v.Float()-v.Float() == 0 { // It is finite, and needs no decimal form.
		k.column[row] = cell[float64]{v.Float() + 0, true} // Adding 0 makes -0 the same as 0.
		return nil
	}
	n, present, err := k.notation.read(v)
	if err == nil {
		k.column[row] = cell[float64]{n.over(1), present}
	}
	return err
}

func (k *ranker) add(dst []byte, w window.Stored, rows []int32) []byte {
	h := &k.held
	h.decode(w.Summary)
	for _, row := range rows {
		if c := k.column[row]; c.present {
			h.total, h.least, h.greatest = h.total+1, min(h.least, c.value), max(h.greatest, c.value)
			h.add(c.value, 1)
		}
	}
	return h.encode(dst)
}

func (k *ranker) merge(dst []byte, w, other window.Stored) []byte {
	h, more := &k.held, &k.other
	h.decode(w.Summary)
	if more.decode(other.Summary); more.rounded && !h.rounded {
		h.roundAll()
	}
	h.total, h.least, h.greatest = h.total+more.total, min(h.least, more.least), max(h.greatest, more.greatest)
	h.addBins(more)
	return h.encode(dst)
}

// result interpolates between the two nearest values, as SQL's percentile_cont does.
func (k *ranker) result(dst, summary []byte, r *result) []byte {
	h := &k.held
	if h.decode(summary); h.total == 0 {
		return tuple.AppendNull(dst)
	}
	rank, between := math.Modf(r.percent * float64(h.total-1) / 100)
	value := h.ranked(int64(rank))
	if between > 0 {
		value = interpolate(value, h.ranked(int64(rank)+1), between)
	}
	return tuple.AppendFloat(dst, value)
}

// interpolate works in decimals, so that 0.15 is half way from 0.1 to 0.2.
func interpolate(from, to, share float64) float64 {
	whole := int64(1e9)
	part := int64(math.Round(share * 1e9))
	for whole > 1 && part%10 == 0 {
		part, whole = part/10, whole/10
	}
	low, _ := fromFloat(from)
	high, _ := fromFloat(to)
	return low.times(whole - part).plus(high.times(part)).over(whole)
}
