package join_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/topohost/topohost/host/internal/bolttest"
	"github.com/topohost/topohost/host/internal/join"
)

type row struct {
	key any
	at  int64
	id  string
}

// A model is a join that keeps every tuple and works its result out anew.
type model struct {
	kind     string
	interval bool
	length   int64
	inputs   [][]*row
}

func (m *model) window(at int64) int64 { return (at + 1000*m.length) / m.length }

func (m *model) matches(r *row, input int) (found []*row) {
	for _, other := range m.inputs[input] {
		near := m.window(r.at) == m.window(other.at)
		if m.interval {
			near = max(r.at-other.at, other.at-r.at) <= m.length
		}
		if near && r.key != nil && r.key == other.key {
			found = append(found, other)
		}
	}
	return found
}

// result adds all that the tuples so far make to a set.
func (m *model) result(into map[string]bool) {
	for input, rows := range m.inputs {
		for _, r := range rows {
			if input > 0 && (m.kind != "outer" || m.matches(r, 0) != nil) {
				continue
			}
			choices := make([][]*row, len(m.inputs))
			for other := range choices {
				if other == input {
					choices[other] = []*row{r}
				} else if input == 0 || !m.interval {
					choices[other] = m.matches(r, other)
				}
			}
			m.product(into, []any{r.key}, choices)
		}
	}
}

func (m *model) product(into map[string]bool, values []any, choices [][]*row) {
	if len(choices) == 0 {
		text, _ := json.Marshal(values)
		into[string(text)] = true
		return
	}
	for _, r := range choices[0] {
		m.product(into, append(slices.Clip(values), r.at, r.id), choices[1:])
	}
	if choices[0] == nil && m.kind != "inner" {
		m.product(into, append(slices.Clip(values), nil, nil), choices[1:])
	}
}

func (m *model) start(t bolttest.T) *bolttest.Task {
	with := map[string]string{"by": "key", "time": "at", "time_format": "milliseconds", "type": m.kind}
	with[map[bool]string{true: "within", false: "window"}[m.interval]] = fmt.Sprint(m.length, "ms")
	return bolttest.Start(t, join.New(), with, slices.Repeat([][]string{{"key", "at", "id"}}, len(m.inputs))...)
}

// Whatever the order, each run that ends emits what a join of all input so far has, and nothing twice.
func TestJoinAgreesWithAModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := &model{
			kind: rapid.SampledFrom([]string{"inner", "left", "outer"}).Draw(t, "type"), interval: rapid.Bool().Draw(t, "interval"),
			length: rapid.SampledFrom([]int64{1, 3, 10, 35}).Draw(t, "length"), inputs: make([][]*row, rapid.IntRange(2, 3).Draw(t, "inputs")),
		}
		task, want, given, late := m.start(t), map[string]bool{}, 0, 0
		task.Watermark = -2 * m.length
		finish := func() {
			task.Finish()
			m.result(want)
			if got := slices.Sorted(slices.Values(task.Emitted[0])); !slices.Equal(got, slices.Sorted(maps.Keys(want))) {
				t.Fatalf("got  %.40v\nwant %.40v", got, slices.Sorted(maps.Keys(want)))
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"give": func(t *rapid.T) {
				input, rows := rapid.IntRange(0, len(m.inputs)-1).Draw(t, "input"), [][]any(nil)
				for range rapid.IntRange(1, 6).Draw(t, "tuples") {
					given++
					padding := strings.Repeat(".", rapid.SampledFrom([]int{0, 0, 0, 1100}).Draw(t, "padding")) // Enough to fill chunks.
					r := &row{
						key: rapid.SampledFrom([]any{1, 1, 1, "1", nil}).Draw(t, "key"), id: fmt.Sprint(given, padding),
						at: task.Watermark + rapid.Int64Range(-2, 3*m.length).Draw(t, "ahead"),
					}
					if m.interval && r.at < task.Watermark || m.window(r.at) < m.window(task.Watermark) {
						late++
					} else {
						m.inputs[input] = append(m.inputs[input], r)
					}
					rows = append(rows, []any{r.key, r.at, r.id})
				}
				task.Give(input, rows...)
			},
			"wait":    func(t *rapid.T) { task.Watermark += rapid.Int64Range(1, m.length).Draw(t, "step") },
			"fire":    func(t *rapid.T) { task.Fire(rapid.IntRange(1, 20).Draw(t, "timers")) },
			"restart": func(*rapid.T) { task.Restart() },
			"finish": func(t *rapid.T) {
				if rapid.IntRange(0, 2).Draw(t, "seldom") == 2 {
					finish()
				}
			},
		})
		task.Watermark += 10 * m.length
		if finish(); len(task.Stored.Entries) > 0 || len(task.Emitted[1]) != late {
			t.Fatalf("%d entries were never freed; %d tuples were late, want %d", len(task.Stored.Entries), len(task.Emitted[1]), late)
		}
	})
}

func TestAHotKeyIsNeitherRewrittenWholeNorEmittedAtOnce(t *testing.T) {
	const tuples, size = 2000, 200
	for _, interval := range []bool{false, true} {
		task := (&model{kind: "inner", interval: interval, length: 10, inputs: make([][]*row, 2)}).start(t)
		task.Give(0, slices.Repeat([][]any{{1, 5, strings.Repeat(".", size)}}, tuples)...)
		if task.Stored.Written > 10*tuples*size {
			t.Errorf("it wrote %d bytes to store %d", task.Stored.Written, tuples*size)
		}
		task.Give(1, slices.Repeat([][]any{{1, 5, ""}}, 10)...)
		if len(task.Emitted[0]) != 10*tuples || task.LargestPart > 2<<20 {
			t.Errorf("it emitted %d tuples, in parts of up to %d bytes", len(task.Emitted[0]), task.LargestPart)
		}
	}
}
