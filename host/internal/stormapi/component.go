package stormapi

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/topohost/topohost/host/unstable/api"
)

type componentPage struct {
	ID                string `json:"id"`
	EncodedID         string `json:"encodedId"`
	Type              string `json:"componentType"`
	TopologyName      string `json:"name"`
	TopologyID        string `json:"topologyId"`
	EncodedTopologyID string `json:"encodedTopologyId"`
	TopologyStatus    string `json:"topologyStatus"`
	askedWindow
	size
	SpoutSummary []windowRow      `json:"spoutSummary,omitempty"`
	BoltStats    []windowRow      `json:"boltStats,omitempty"`
	InputStats   []inputRow       `json:"inputStats,omitempty"`
	OutputStats  []outputRow      `json:"outputStats"`
	Executors    []executorRow    `json:"executorStats"`
	Errors       []componentError `json:"componentErrors"`
}

type inputRow struct {
	Component        string  `json:"component"`
	EncodedComponent string  `json:"encodedComponentId"`
	Stream           string  `json:"stream"`
	Executed         int64   `json:"executed"`
	Acked            int64   `json:"acked"`
	Failed           int64   `json:"failed"`
	ExecuteLatency   decimal `json:"executeLatency"`
	ProcessLatency   decimal `json:"processLatency"`
}

type outputRow struct {
	Stream      string `json:"stream"`
	Emitted     int64  `json:"emitted"`
	Transferred int64  `json:"transferred"`
	*spoutOutput
}

type spoutOutput struct {
	Acked           int64   `json:"acked"`
	Failed          int64   `json:"failed"`
	CompleteLatency decimal `json:"completeLatency"`
}

type executorRow struct {
	ID        string `json:"id"`
	EncodedID string `json:"encodedId"`
	hostPort
	uptime
	figures
}

func (q *query) componentPage() (any, error) {
	s, standard := q.statuses()
	name := q.request.PathValue("component")
	at := slices.IndexFunc(s.Components, func(c api.Component) bool { return c.Name == name })
	if at < 0 {
		return nil, api.Errorf(http.StatusNotFound, "there is no component %q", name)
	}
	c, lately := &s.Components[at], &standard[0].Components[at]
	page := componentPage{
		ID: name, EncodedID: url.PathEscape(name), Type: c.Role, askedWindow: q.askedWindow(), size: sizeOf(c),
		TopologyName: s.Name, TopologyID: q.ID(), EncodedTopologyID: url.PathEscape(q.ID()), TopologyStatus: states[s.State],
		InputStats: inputRows(s, c), OutputStats: outputRows(s, c), Errors: q.componentErrors(name),
	}
	rows := &page.BoltStats
	if c.Role == spout {
		rows = &page.SpoutSummary
	}
	for i := range standard {
		*rows = append(*rows, newWindowRow(i, figuresOf(c.Role, standard[i].Components[at].Figures, lately.Capacity)))
	}
	for i, task := range c.Tasks {
		id := fmt.Sprintf("[%d-%[1]d]", task.ID)
		page.Executors = append(page.Executors, executorRow{
			id, url.QueryEscape(id), hostPort{q.host, q.port}, uptimeOf(task.UptimeSeconds), figuresOf(c.Role, task.Figures, lately.Tasks[i].Capacity),
		})
	}
	return page, nil
}

// inputRows all have the bolt's own latencies, which are not kept by input.
func inputRows(s *api.Status, c *api.Component) (rows []inputRow) {
	for _, edge := range s.Edges {
		if edge.To == c.Name {
			rows = append(rows, inputRow{
				edge.From, url.PathEscape(edge.From), edge.Stream, edge.Executed, edge.Acked, edge.Failed, mean(c.ExecuteLatency), mean(c.ProcessLatency),
			})
		}
	}
	return rows
}

func outputRows(s *api.Status, c *api.Component) []outputRow {
	rows := []outputRow{}
	for _, stream := range c.Streams {
		row := outputRow{Stream: stream.Name, Emitted: stream.Emitted, Transferred: transferred(s, c.Name, stream.Name)}
		if c.Role == spout {
			row.spoutOutput = &spoutOutput{stream.Acked, stream.Failed, mean(c.CompleteLatency)}
		}
		rows = append(rows, row)
	}
	return rows
}
