package policy

import (
	"fmt"
	"time"

	"github.com/topohost/topohost/host/internal/siddhi/check"
	"github.com/topohost/topohost/host/internal/siddhi/run"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/eventtime"
)

// AlertFields are those of an alert, in the order of AppendAlert.
var AlertFields = []string{"policy", "severity", "query", "time", "values", "events"}

// AppendAlert appends a value for each of AlertFields. Its time is the machine's, since the rows of a batch have earlier ones.
func (p *Policy) AppendAlert(dst []byte, now int64, q *check.Query, row *run.Event, causes []run.Cause) []byte {
	dst = tuple.AppendText(tuple.AppendText(tuple.AppendText(dst, p.Name), q.Alert.Severity), q.Name)
	dst = appendValues(appendTime(dst, now), q.Into, row)
	dst = tuple.AppendListHeader(dst, len(causes))
	for _, cause := range causes {
		dst = tuple.AppendMapHeader(dst, 4)
		dst = tuple.AppendText(tuple.AppendText(dst, "name"), cause.Source.Name())
		dst = tuple.AppendText(tuple.AppendText(dst, "stream"), cause.Source.Stream.Name)
		dst = appendTime(tuple.AppendText(dst, "time"), cause.At)
		dst = appendValues(tuple.AppendText(dst, "values"), cause.Source.Stream, cause.Event)
	}
	return dst
}

// AppendAlertObject appends the result of AppendAlert as one map.
func AppendAlertObject(dst, alert []byte) []byte {
	dst = tuple.AppendMapHeader(dst, len(AlertFields))
	values := tuple.NewReader(alert)
	for _, field := range AlertFields {
		dst = append(tuple.AppendText(dst, field), values.Next()...)
	}
	return dst
}

func appendTime(dst []byte, at int64) []byte {
	var text [len(time.RFC3339Nano)]byte
	return tuple.AppendText(dst, eventtime.AppendLabel(text[:0], at))
}

func appendValues(dst []byte, stream *check.Stream, e *run.Event) []byte {
	dst = tuple.AppendMapHeader(dst, len(e.Values))
	for i, v := range e.Values {
		dst = v.AppendTuple(tuple.AppendText(dst, stream.Attributes[i]))
	}
	return dst
}

// OverLimit says that a query has dropped partial matches.
func OverLimit(q *check.Query, limits run.Limits) string {
	return fmt.Sprintf(`query %q has reached the limit of %d partial matches, so the oldest are dropped; bound it with "within"`, q.Name, limits.Matches)
}
