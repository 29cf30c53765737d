package run

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/topohost/topohost/host/internal/siddhi/check"
	"github.com/topohost/topohost/host/internal/siddhi/value"
)

const streams = "define stream A (k string, v int); define stream B (k string, v int); define stream C (k string, v int); define stream T (t long, v double);"

type failer interface{ Fatal(args ...any) }

// A bench notes the rows of the stream O as "time:value,value", and all else that its machine reports.
type bench struct {
	*Machine
	t      failer
	app    *check.App
	rows   []string
	alerts []string
	others []string
}

func newBench(t failer, text string) *bench {
	app, faults := check.Text(text)
	if faults != nil {
		t.Fatal(text, faults)
	}
	b := &bench{t: t, app: app}
	b.Machine = New(app, "seed", DefaultLimits, b)
	b.Advance(0)
	return b
}

func show(values []value.Value) string {
	var texts []string
	for _, v := range values {
		texts = append(texts, v.String())
	}
	return strings.Join(texts, ",")
}

func (b *bench) Row(q *check.Query, row *Event) {
	if q.Into.Name == "O" {
		b.rows = append(b.rows, fmt.Sprintf("%d:%s", b.Now(), show(row.Values)))
	}
}

func (b *bench) Alert(_ *check.Query, row *Event, causes []Cause) {
	text := fmt.Sprintf("%d:%s<", row.At, show(row.Values))
	for _, cause := range causes {
		text += fmt.Sprintf("(%s@%d:%s)", cause.Source.Name(), cause.At, show(cause.Values))
	}
	b.alerts = append(b.alerts, text)
}

func (b *bench) Suppressed(*check.Query) { b.others = append(b.others, "suppressed") }
func (b *bench) Dropped(_ *check.Query, n int) {
	b.others = append(b.others, fmt.Sprint("dropped ", n))
}
func (b *bench) Failed(_ *check.Query, cause error) { b.others = append(b.others, cause.Error()) }

// play takes events such as "A@100:x,3", and times such as "@500".
func (b *bench) play(events ...string) {
	for _, event := range strings.Fields(strings.Join(events, " ")) {
		name, rest, _ := strings.Cut(event, "@")
		digits, rest, _ := strings.Cut(rest, ":")
		at, _ := strconv.ParseInt(digits, 10, 64)
		if name == "" {
			b.Advance(at)
			continue
		}
		stream := b.app.Stream(name)
		values := make([]value.Value, len(stream.Types))
		for i, text := range strings.Split(rest, ",") {
			if text != "null" {
				values[i] = value.OfString(text).Convert(stream.Types[i])
			}
		}
		if err := b.Send(stream, at, values); err != nil {
			b.others = append(b.others, err.Error())
		}
	}
}

// restoreAs goes on with a new machine, perhaps of another text.
func (b *bench) restoreAs(app *check.App) (lost int) {
	snapshot := b.Snapshot(nil)
	b.app, b.Machine = app, New(app, "another seed", b.Limits, b)
	lost, err := b.Restore(snapshot)
	if err != nil {
		b.t.Fatal(err)
	}
	return lost
}
