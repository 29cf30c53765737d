package aggregate

import (
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/window"
	"github.com/topohost/topohost/host/tuple"
)

// Kind names the layout of an aggregate's state.
const Kind = "aggregate"

// detail describes the results well enough for Show to work them out.
func (r *Results) detail() (dst []byte) {
	for _, res := range r.results {
		s := r.sources[res.source]
		for _, text := range []string{res.name, res.function, res.keys[0], res.keys[1], s.function, s.as} {
			dst = tuple.AppendText(dst, text)
		}
		dst = tuple.AppendFloat(tuple.AppendInt(tuple.AppendInt(dst, int64(res.source)), int64(s.wanted)), res.percent)
	}
	return dst
}

// Show returns an entry of state for "topohost state". A window has its results as they stand.
func Show(layout component.StateLayout, suffix, value []byte) tuple.Value {
	return window.Show(layout, suffix, value, func(to *window.Members, detail, summary []byte) {
		var parts [][]byte
		for r := tuple.NewReader(summary); r.Len() > 0; {
			parts = append(parts, window.NextBytes(&r))
		}
		for r := tuple.NewReader(detail); r.Len() > 0; {
			text := func() string { return string(r.Next().Content()) }
			res := result{name: text(), function: text(), keys: [2]string{text(), text()}}
			s := source{function: text(), as: text()}
			res.source, s.wanted, res.percent = int(window.NextInt(&r)), int(window.NextInt(&r)), r.Next().Float()
			to.Add(res.name, s.open(new(Results)).result(nil, parts[res.source], &res))
		}
	})
}
