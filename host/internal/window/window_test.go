package window_test

import (
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/aggregate"
	"github.com/topohost/topohost/host/internal/count"
	"github.com/topohost/topohost/host/internal/gather"
)

type builtin struct {
	create func() component.Definition
	with   object
	emits  []string
	values func([]record) object
}

var builtins = map[string]builtin{
	"aggregate": {aggregate.New, object{"results": everyResult}, []string{"running", "final", "closed"}, aggregated},
	"count":     {count.New, object{}, []string{"running", "final", "closed"}, counted},
	"window":    {gather.New, object{"fields": "id"}, []string{"final", "closed"}, gathered},
}

// A trial runs a bolt beside its model.
type trial struct {
	*task
	builtin
	model
	name, emit string
	shown      map[string]object // The last tuple for each key and window.
	nextID     int
}

func newTrial(t *rapid.T, kind string) *trial {
	names := []string{"aggregate", "count", "window"}
	if kind == "none" {
		names = names[:2]
	}
	r := &trial{name: rapid.SampledFrom(names).Draw(t, "built-in"), emit: "running", shown: map[string]object{}}
	if r.builtin = builtins[r.name]; kind != "none" {
		r.emit = rapid.SampledFrom(r.emits).Draw(t, "emit")
	}
	length := rapid.IntRange(1, 8).Draw(t, "length")
	r.model = model{shape: shape{kind, length, length, kind != "none"}, watermark: math.MinInt}
	if rapid.Bool().Draw(t, "slides") {
		r.slide = rapid.IntRange(1, length).Draw(t, "slide")
	}
	with := maps.Clone(r.with)
	with["by"], with["emit"] = "key", r.emit
	switch kind {
	case "time":
		with["time"], with["window"], with["slide"] = "at", fmt.Sprint(length, "s"), fmt.Sprint(r.slide, "s")
		if r.closes = r.emit != "running"; rapid.Bool().Draw(t, "lateness") {
			with["lateness"], r.closes = "0s", true
		}
	case "session":
		with["time"], with["session"] = "at", fmt.Sprint(length, "s")
	case "tuples":
		with["tuples"], with["slide_tuples"] = length, r.slide
	}
	r.task = start(t, r.create, with)
	return r
}

func (r *trial) expected(w modelWindow) object {
	want := r.values(r.inTimeOrder(w.records))
	edge := func(at int) any {
		if r.kind == "tuples" {
			return float64(at)
		}
		return label(at)
	}
	if want["key"] = w.key; r.kind != "none" {
		want["window"] = edge(w.start)
	}
	if r.kind == "session" || r.name == "window" {
		want["window_end"] = edge(w.end)
	}
	return want
}

func nameOf(row object) string { return fmt.Sprint(row["key"], " ", row["window"]) }

// compare checks what has just been emitted, and that nothing is missing. finishing says that open windows are wanted too.
func (r *trial) compare(finishing bool) {
	allowed, owed := map[string]object{}, map[string]bool{}
	for _, w := range r.windows() {
		if want := r.expected(w); r.emit == "running" || r.closed(w) || finishing && r.emit == "final" {
			allowed[nameOf(want)] = want
			owed[nameOf(want)] = r.emit == "running" || r.kind == "tuples" || finishing
		}
	}
	for _, row := range r.take(0) {
		name := nameOf(row)
		if r.emit != "running" && !reflect.DeepEqual(row, allowed[name]) {
			r.t.Fatalf("emitted %v, want %v", row, allowed[name])
		} else if reflect.DeepEqual(row, r.shown[name]) {
			r.t.Fatalf("emitted %v twice", row)
		}
		r.shown[name] = row
	}
	for name, want := range allowed {
		if owed[name] && !reflect.DeepEqual(r.shown[name], want) {
			r.t.Fatalf("last emitted %v, want %v", r.shown[name], want)
		}
	}
}

var amounts = rapid.OneOf(
	rapid.StringMatching(`-?[0-9]{1,2}(\.[0-9]{1,2})?`),
	rapid.SampledFrom([]string{"", "0.1", "0.2", "9223372036854775807", "-999999999999999999", "0.000000000000000000001", "1e30"}),
)

func (r *trial) send(t *rapid.T, around int) {
	var records []record
	var wantLate, late []any
	for range rapid.IntRange(1, 6).Draw(t, "tuples") {
		r.nextID++
		one := record{
			key: rapid.SampledFrom([]string{"a", "b"}).Draw(t, "key"), at: around + rapid.IntRange(-6, 20).Draw(t, "at"), id: r.nextID,
			item: rapid.StringMatching(`[a-z]?`).Draw(t, "item"), amount: amounts.Draw(t, "amount"),
		}
		if records = append(records, one); !r.add(one) {
			wantLate = append(wantLate, float64(one.id))
		}
	}
	r.process(records)
	for _, row := range r.take(1) {
		late = append(late, row["id"])
	}
	if !slices.Equal(late, wantLate) || len(r.letters) > 0 {
		t.Fatalf("late %v, want %v; dead letters %v", late, wantLate, r.letters)
	}
	r.compare(false)
}

func (r *trial) advance(to int) { r.watermark, r.task.watermark = to, 1000*int64(to) }

func TestWindowsMatchAModel(t *testing.T) {
	for _, kind := range []string{"none", "time", "session", "tuples"} {
		t.Run(kind, rapid.MakeCheck(func(t *rapid.T) {
			r, now := newTrial(t, kind), -20
			savedModel, savedShown := r.model, maps.Clone(r.shown)
			save := func() { savedModel, savedShown = r.model, maps.Clone(r.shown) }
			finish := func() {
				r.finish()
				r.compare(true)
				save()
				r.restart()
			}
			for range rapid.IntRange(1, 16).Draw(t, "steps") {
				switch rapid.SampledFrom([]string{"send", "send", "send", "advance", "fire", "checkpoint", "crash", "finish"}).Draw(t, "step") {
				case "send":
					r.send(t, now)
				case "advance":
					if now += rapid.IntRange(0, 10).Draw(t, "by"); kind != "tuples" {
						r.advance(now)
					}
				case "fire":
					r.fire(rapid.IntRange(1, 5).Draw(t, "timers"))
					r.compare(false)
				case "checkpoint":
					r.checkpoint()
					save()
				case "crash":
					r.restart()
					r.model, r.shown = savedModel, maps.Clone(savedShown)
				case "finish":
					finish()
				}
			}
			if kind != "tuples" {
				r.advance(now + 100)
			}
			finish()
			if kind != "tuples" && r.closes && len(r.state)+len(r.timers) > 0 {
				t.Fatalf("closed windows left %q and %v", r.state, r.timers)
			}
		}))
	}
}
