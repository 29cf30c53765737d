package journal

import (
	"math"
	"net/http"

	"github.com/topohost/topohost/host/internal/reply"
	"github.com/topohost/topohost/host/unstable/api"
)

// An answer has the newest entries that fit these.
const (
	maxAnswerEntries = 1000
	maxAnswerBytes   = 2 << 20
)

// Route adds /api/logs and /api/errors. check refuses the name of a component that there is not.
func (j *Journal) Route(mux *http.ServeMux, check func(component string) error) {
	mux.Handle("GET /api/logs", route(j.Logs, check))
	mux.Handle("GET /api/errors", route(j.Errors, check))
}

func route(find func(component string, after int64) []api.LogEntry, check func(component string) error) http.Handler {
	return reply.JSON(func(request *http.Request) (none api.Logs, err error) {
		query, err := reply.Parameters(request, "component", "after", "limit")
		if err != nil {
			return none, err
		}
		after, err := reply.Number(query, "after", 0, math.MaxInt64-1, 0)
		if err != nil {
			return none, err
		}
		limit, err := reply.Number(query, "limit", 1, maxAnswerEntries, maxAnswerEntries)
		if err != nil {
			return none, err
		}
		if name := query.Get("component"); name != "" {
			if err := check(name); err != nil {
				return none, err
			}
		}
		return api.Logs{Entries: newest(find(query.Get("component"), after), int(limit))}, nil
	})
}

func newest(entries []api.LogEntry, limit int) []api.LogEntry {
	first := len(entries)
	for size := 0; first > 0 && len(entries)-first < limit && size < maxAnswerBytes; size += len(entries[first].Message) {
		first--
	}
	return entries[first:]
}
