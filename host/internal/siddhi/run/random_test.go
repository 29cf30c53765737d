package run

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/topohost/topohost/host/internal/siddhi/check"
	"github.com/topohost/topohost/host/internal/siddhi/value"
)

var seeds = flag.Uint64("query-seeds", 150, "how many random queries and inputs to try")

type dice struct{ *rand.Rand }

func eachSeed(t *testing.T, try func(d dice)) {
	for seed := range *seeds {
		if try(dice{rand.New(rand.NewPCG(seed, 9))}); t.Failed() {
			t.Fatalf("with seed %d", seed)
		}
	}
}

func (d dice) of(choices ...string) string { return choices[d.IntN(len(choices))] }

type event struct {
	stream string
	at     int
	k      string
	v      int
}

func (e event) String() string { return fmt.Sprintf("%s@%d:%s,%d", e.stream, e.at, e.k, e.v) }

func (d dice) events(n int) (events []event) {
	for at := 0; len(events) < n; at += 10 * d.IntN(4) {
		events = append(events, event{d.of("A", "A", "B", "B", "C"), at, d.of("x", "y", "z"), d.IntN(6)})
	}
	return events
}

func (d dice) window() string {
	return "#window." + d.of("length(2)", "length(0)", "time(50)", "timeLength(70, 3)", "lengthBatch(3)", "lengthBatch(2, true)", "timeBatch(60)", "timeBatch(40, true)")
}

func (d dice) pattern() string {
	separator, steps := d.of(" -> ", " -> ", ", "), []string{}
	for i := range 2 + d.IntN(3) {
		term := func(name string) string {
			return name + d.of("A", "B", "C") + d.of("", "[v > 1]", "[k == e0.k]", "[v < 4 and v != e0.v]")
		}
		named, other, absent := term(fmt.Sprintf("e%d = ", i)), term(fmt.Sprintf("f%d = ", i)), term("not ")
		step := d.of(named, named, named+d.of("<2:3>", "+", "*", "?"), named+d.of(" and ", " or ")+other, absent+" for 40 millisec",
			absent+" and "+named, named+d.of(" and ", " or ")+absent+" for 30 millisec")
		steps = append(steps, d.of("", "", "every ")+step)
	}
	if d.IntN(4) == 0 {
		steps[0], steps[1] = "every ("+steps[0], steps[1]+")"
	}
	return "from " + strings.Join(steps, separator) + d.of("", " within 90 millisec") + " select e0.v as v, count() as n insert into O"
}

func (d dice) query() string {
	for {
		totals := " select a.k, " + d.of("sum", "max", "avg", "stdDev", "distinctCount", "minForever") + "(a.v) as n" + d.of("", " group by a.k") +
			d.of("", " having n > 2") + d.of("", " order by n desc limit 1") + " insert " + d.of("", "all events ") + "into O"
		query := d.of(d.pattern(), d.pattern(), "from A"+d.window()+" as a"+totals,
			"from A"+d.window()+" as a "+d.of("", "full outer ")+"join "+d.of("A", "B")+d.of("", d.window())+" as b"+d.of("", " on a.k == b.k")+totals)
		query = d.of("", "@alert(suppress = '50 millisec') ") + query
		query = d.of(query, query, d.of("", "@purge(idle.period = '80 millisec') ")+"partition with (k of A, k of B"+d.of("", ", k of C")+") begin "+query+" end")
		if _, faults := check.Text(streams + query); faults == nil {
			return query
		}
	}
}

func TestARestoreAtAnyPointChangesNothing(t *testing.T) {
	eachSeed(t, func(d dice) {
		query := d.query()
		plain, restored := newBench(t, streams+query), newBench(t, streams+query)
		plain.Limits.Matches = 2 + d.IntN(30)
		restored.Limits = plain.Limits
		for _, e := range d.events(60) {
			plain.play(e.String())
			if restored.play(e.String()); d.IntN(3) == 0 {
				restored.restoreAs(restored.app)
			}
			if plain.Held() != restored.Held() || plain.Matches() != restored.Matches() || plain.Matches() > plain.Limits.Matches {
				t.Fatalf("%s\nheld %d and %d, matches %d and %d", query, plain.Held(), restored.Held(), plain.Matches(), restored.Matches())
			}
		}
		if !slices.Equal(plain.rows, restored.rows) || !slices.Equal(plain.alerts, restored.alerts) || !slices.Equal(plain.others, restored.others) {
			t.Errorf("%s\n%v\n%v", query, plain.alerts, restored.alerts)
		}
	})
}

func TestWindowsJoinsAndPatternsAgreeWithPlainLoops(t *testing.T) {
	const span = 80
	for query, model := range map[string]func(before []event, e event) []string{
		"from A#window.time(80) select k, sum(v) as s, min(v) as low, count() as n group by k insert into O": func(before []event, e event) []string {
			sum, low, n := e.v, e.v, 1
			for _, old := range before {
				if old.stream == "A" && old.k == e.k && e.at-old.at < span {
					sum, low, n = sum+old.v, min(low, old.v), n+1
				}
			}
			return slices.Repeat([]string{fmt.Sprintf("%s,%d,%d,%d", e.k, sum, low, n)}, strings.Count(e.stream, "A"))
		},
		"from A#window.time(80) join B#window.time(80) on A.k == B.k and A.v != B.v select A.v + B.v as s insert into O": func(before []event, e event) (rows []string) {
			for _, old := range before {
				if pair := old.stream + e.stream; (pair == "AB" || pair == "BA") && old.k == e.k && old.v != e.v && e.at-old.at < span {
					rows = append(rows, fmt.Sprint(old.v+e.v))
				}
			}
			return rows
		},
		"from every a = A -> b = B[a.k == k and v > a.v] within 80 millisec select a.v insert into O": func(before []event, e event) (rows []string) {
			for i, old := range before {
				fits := func(next event) bool { return next.stream == "B" && next.k == old.k && next.v > old.v }
				if old.stream == "A" && fits(e) && !slices.ContainsFunc(before[i:], fits) && e.at-old.at <= span {
					rows = append(rows, fmt.Sprint(old.v))
				}
			}
			return rows
		},
	} {
		app := newBench(t, streams+query).app
		eachSeed(t, func(d dice) {
			b, events, want := &bench{t: t, app: app}, d.events(60), []string{}
			b.Machine = New(app, "", DefaultLimits, b)
			for i, e := range events {
				b.play(e.String())
				for _, row := range model(events[:i], e) {
					want = append(want, fmt.Sprintf("%d:%s", e.at, row))
				}
			}
			expect(t, b.rows, want...)
		})
	}
}

// checkAnyText wants a fault inside the text, or an app that runs and can be stored.
func checkAnyText(t *testing.T, text string) {
	app, faults := check.Text(text)
	for _, fault := range faults {
		if fault.Pos.Line < 1 || fault.Pos.Column < 1 || fault.Pos.Offset > len(text) || fault.Message == "" || strings.Contains(fault.Message, "%!") && !strings.Contains(text, "%") {
			t.Fatalf("%q gave the fault %v", text, fault)
		}
	}
	if faults != nil {
		return
	}
	b := &bench{t: t, app: app}
	b.Machine = New(app, "", Limits{Matches: 20, Held: 500}, b)
	for at := range int64(12) {
		for _, stream := range app.Streams {
			values := make([]value.Value, len(stream.Types))
			for i := range values[:len(values)-int(at%2)] {
				values[i] = value.OfWhole(value.Long, at/3).Convert(stream.Types[i])
			}
			if stream.Defined {
				_ = b.Send(stream, 30*at, values) // It may be over the limit.
			}
		}
		b.restoreAs(app)
	}
}

func FuzzAnyTextIsRefusedOrRuns(f *testing.F) {
	for _, lines := range queries(f) {
		f.Add(streams + lines[1])
	}
	f.Fuzz(checkAnyText)
}

// Changing whole tokens gets further into the grammar than the fuzzer's bytes do.
func TestShuffledTokensAreRefusedOrRun(t *testing.T) {
	var texts [][]string
	for _, lines := range queries(t) {
		texts = append(texts, regexp.MustCompile(`'[^']*'|\w+|->|[=!<>]=|\S`).FindAllString(lines[1], -1))
	}
	eachSeed(t, func(d dice) {
		for range 4 {
			tokens, donor := slices.Clone(texts[d.IntN(len(texts))]), texts[d.IntN(len(texts))]
			at, from := d.IntN(len(tokens)), d.IntN(len(donor))
			tokens = slices.Replace(tokens, at, min(len(tokens), at+d.IntN(4)), donor[from:min(len(donor), from+d.IntN(5))]...)
			checkAnyText(t, streams+strings.Join(tokens, " "))
		}
	})
}
