package window_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"time"
)

// A record is an input tuple. Its time is in seconds.
type record struct {
	key          string
	at, id       int
	item, amount string
}

func label(seconds int) string { return time.Unix(int64(seconds), 0).UTC().Format(time.RFC3339) }

// A shape is a kind of window.
type shape struct {
	kind          string // "none", "time", "session" or "tuples".
	length, slide int
	closes        bool
}

type modelWindow struct {
	key        string
	start, end int
	records    []record // In order of arrival.
}

// A model keeps every record that was in time, and works all windows out from them anew.
type model struct {
	shape
	watermark int
	kept      []keptRecord
}

type keptRecord struct {
	record
	watermark int // When it came.
}

// add reports whether a record is in time.
func (m *model) add(r record) bool {
	inTime := true
	switch {
	case m.kind == "time":
		inTime = len(m.starts(r.at, m.watermark)) > 0
	case m.kind == "session" && r.at < m.watermark:
		inTime = slices.ContainsFunc(m.windows(), func(w modelWindow) bool { return w.key == r.key && w.start <= r.at && !m.closed(w) })
	}
	if inTime {
		m.kept = append(m.kept, keptRecord{r, m.watermark})
	}
	return inTime
}

// starts lists the windows that hold a time and are open at a watermark.
func (m *model) starts(at, watermark int) (starts []int) {
	for start := at - m.length + 1; start <= at; start++ {
		if start%m.slide == 0 && (!m.closes || start+m.length > watermark) {
			starts = append(starts, start)
		}
	}
	return starts
}

func (m *model) closed(w modelWindow) bool {
	if m.kind == "tuples" {
		return len(w.records) == m.length
	}
	return m.closes && w.end <= m.watermark
}

func (m *model) windows() (all []modelWindow) {
	type name struct {
		key   string
		start int
	}
	index, seen := map[name]int{}, map[string]int{}
	for _, r := range m.kept {
		starts := []int{0}
		switch m.kind {
		case "time":
			starts = m.starts(r.at, r.watermark)
		case "tuples":
			starts = slices.DeleteFunc(m.starts(seen[r.key], 0), func(start int) bool { return start < 0 })
		case "session":
			starts[0] = m.sessionStart(r.record)
		}
		seen[r.key]++
		for _, start := range starts {
			i, found := index[name{r.key, start}]
			if !found {
				i, index[name{r.key, start}] = len(all), len(all)
				all = append(all, modelWindow{key: r.key, start: start, end: start + m.length})
			}
			if all[i].records = append(all[i].records, r.record); m.kind == "session" {
				all[i].end = max(all[i].end, r.at+m.length)
			}
		}
	}
	return all
}

func (m *model) sessionStart(r record) int {
	for _, other := range m.kept {
		if other.key == r.key && other.at < r.at && r.at-other.at < m.length {
			return m.sessionStart(other.record)
		}
	}
	return r.at
}

// inTimeOrder is by arrival among equals, and wholly so where windows do not go by time.
func (m *model) inTimeOrder(records []record) []record {
	if m.kind == "none" || m.kind == "tuples" {
		return records
	}
	return slices.SortedStableFunc(slices.Values(records), func(a, b record) int { return cmp.Compare(a.at, b.at) })
}

func gathered(records []record) object {
	var ids []any
	for _, r := range records {
		ids = append(ids, float64(r.id))
	}
	return object{"id": ids}
}

func counted(records []record) object { return object{"count": float64(len(records))} }

var everyResult = object{
	"n": "count", "amounts": object{"count": "amount"}, "sum": object{"sum": "amount"}, "mean": object{"mean": "amount"},
	"min": object{"min": "amount"}, "max": object{"max": "amount"}, "distinct": object{"distinct": "item"},
	"median": object{"median": "amount"}, "p90": object{"percentile": "amount", "p": 90},
	"last_item": object{"max": "item", "as": "text"}, "first_at": object{"min": "at", "as": "time"},
	"frequent": object{"top": "item", "n": 2}, "heavy": object{"top": "item", "n": 2, "weight": "amount"},
	"latest": object{"top": "item", "n": 1, "latest": "amount"},
}

func nearest(r *big.Rat) float64 {
	f, _ := r.Float64()
	return f
}

// aggregated works out everyResult.
func aggregated(records []record) object {
	var amounts []*big.Rat
	sum, firstAt := new(big.Rat), records[0].at
	frequent, heavy, latest := map[string]*big.Rat{}, map[string]*big.Rat{}, map[string]*big.Rat{}
	add := func(to map[string]*big.Rat, item string, n *big.Rat) {
		to[item] = new(big.Rat).Add(cmp.Or(to[item], new(big.Rat)), n)
	}
	for _, r := range records {
		amount, has := new(big.Rat).SetString(r.amount)
		if firstAt = min(firstAt, r.at); has {
			amounts = append(amounts, amount)
			sum.Add(sum, amount)
		}
		if r.item != "" {
			if add(frequent, r.item, big.NewRat(1, 1)); has {
				add(heavy, r.item, amount)
				latest[r.item] = amount
			}
		}
	}
	want := object{
		"n": float64(len(records)), "amounts": float64(len(amounts)), "distinct": float64(len(frequent)), "first_at": label(firstAt),
		"frequent": ranked(frequent, 2, "count"), "heavy": ranked(heavy, 2, "amount"), "latest": ranked(latest, 1, "amount"),
		"last_item": nil, "sum": nil, "mean": nil, "min": nil, "max": nil, "median": nil, "p90": nil,
	}
	if len(frequent) > 0 {
		want["last_item"] = slices.Max(slices.Collect(maps.Keys(frequent)))
	}
	if slices.SortFunc(amounts, (*big.Rat).Cmp); len(amounts) > 0 {
		want["sum"], want["mean"] = nearest(sum), nearest(new(big.Rat).Quo(sum, big.NewRat(int64(len(amounts)), 1)))
		want["min"], want["max"] = nearest(amounts[0]), nearest(amounts[len(amounts)-1])
		want["median"], want["p90"] = percentile(amounts, 50), percentile(amounts, 90)
	}
	return want
}

// percentile takes its values as floats do.
func percentile(sorted []*big.Rat, p int) float64 {
	value := func(i int) *big.Rat {
		r, _ := new(big.Rat).SetString(fmt.Sprint(nearest(sorted[min(i, len(sorted)-1)])))
		return r
	}
	place := p * (len(sorted) - 1)
	low, step := value(place/100), value(place/100+1)
	step.Mul(step.Sub(step, low), big.NewRat(int64(place%100), 100))
	return nearest(step.Add(step, low))
}

func ranked(weights map[string]*big.Rat, n int, name string) []any {
	items := slices.SortedFunc(maps.Keys(weights), func(a, b string) int { return cmp.Or(weights[b].Cmp(weights[a]), cmp.Compare(a, b)) })
	list := []any{}
	for _, item := range items[:min(n, len(items))] {
		list = append(list, object{"item": item, name: nearest(weights[item])})
	}
	return list
}
