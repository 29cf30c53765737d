package stormapi

import "github.com/topohost/topohost/host/unstable/api"

const spout = "spout"

// figures are the columns of Storm's tables, for a spout or for a bolt.
type figures struct {
	counts
	*spoutFigures
	*boltFigures
}

type counts struct {
	Emitted     int64 `json:"emitted"`
	Transferred int64 `json:"transferred"`
	Acked       int64 `json:"acked"`
	Failed      int64 `json:"failed"`
}

type spoutFigures struct {
	CompleteLatency decimal `json:"completeLatency"`
}

type boltFigures struct {
	Executed       int64   `json:"executed"`
	Capacity       decimal `json:"capacity"`
	ExecuteLatency decimal `json:"executeLatency"`
	ProcessLatency decimal `json:"processLatency"`
}

func figuresOf(role string, f api.Figures, capacity float64) figures {
	own := figures{counts: counts{f.Emitted, f.Transferred, f.Acked, f.Failed}}
	if role == spout {
		own.spoutFigures = &spoutFigures{mean(f.CompleteLatency)}
	} else {
		own.boltFigures = &boltFigures{f.Executed, decimal(capacity), mean(f.ExecuteLatency), mean(f.ProcessLatency)}
	}
	return own
}

type windowRow struct {
	Window window `json:"window"`
	Pretty string `json:"windowPretty"`
	figures
}

// newWindowRow is for one of the standardWindows.
func newWindowRow(index int, f figures) windowRow {
	w := window(standardWindows[index])
	return windowRow{w, w.pretty(), f}
}

type size struct {
	Executors int `json:"executors"`
	Tasks     int `json:"tasks"`
	requested
}

func sizeOf(c *api.Component) size { return size{Executors: len(c.Tasks), Tasks: len(c.Tasks)} }

// transferred returns how many copies of a stream's tuples were sent.
func transferred(s *api.Status, from, stream string) (copies int64) {
	for _, edge := range s.Edges {
		if edge.From == from && edge.Stream == stream {
			copies += edge.Tuples
		}
	}
	return copies
}
