package dedupe_test

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/topohost/topohost/host/internal/bolttest"
	"github.com/topohost/topohost/host/internal/dedupe"
)

func TestDedupeAgreesWithAModelThatForgetsNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		within, byClock := rapid.Int64Range(0, 20).Draw(t, "within"), rapid.Bool().Draw(t, "by the clock")
		with := map[string]string{"by": "key"}
		if within > 0 {
			if with["within"] = fmt.Sprint(within, "ms"); !byClock {
				with["time"], with["time_format"] = "at", "milliseconds"
			}
		}
		task := bolttest.Start(t, dedupe.New(), with, []string{"key", "at"})
		task.Watermark = -40
		passed, want := map[int][]int64{}, []string(nil)
		late, lateOrRepeated := map[string]int{}, map[string]int{}
		t.Repeat(map[string]func(*rapid.T){
			"give": func(t *rapid.T) {
				var rows [][]any
				for range rapid.IntRange(1, 5).Draw(t, "tuples") {
					key, at := rapid.IntRange(0, 2).Draw(t, "key"), task.Watermark
					if !byClock {
						at += rapid.Int64Range(-30, 50).Draw(t, "ahead")
					}
					row := fmt.Sprintf("[%d,%d]", key, at)
					repeated := slices.ContainsFunc(passed[key], func(other int64) bool { return within == 0 || max(at-other, other-at) < within })
					switch isLate := within > 0 && at+within <= task.Watermark; {
					case isLate && repeated:
						lateOrRepeated[row]++
					case isLate:
						late[row]++
					case !repeated:
						passed[key], want = append(passed[key], at), append(want, row)
					}
					rows = append(rows, []any{key, at})
				}
				task.Give(0, rows...)
			},
			"wait":    func(t *rapid.T) { task.Watermark += rapid.Int64Range(1, 15).Draw(t, "step") },
			"restart": func(*rapid.T) { task.Restart() },
			"fire": func(t *rapid.T) {
				if within > 0 {
					task.Fire(rapid.IntRange(1, 9).Draw(t, "timers"))
				}
			},
		})
		if !slices.Equal(task.Emitted[0], want) {
			t.Fatalf("got %v, want %v", task.Emitted[0], want)
		}
		for _, row := range slices.Concat(task.Emitted[1:]...) {
			late[row]--
		}
		for row, missing := range late {
			if missing > 0 || -missing > lateOrRepeated[row] {
				t.Fatalf("%s is on the late stream %d times too few", row, missing)
			}
		}
		if task.Watermark += 100; within > 0 {
			if task.Finish(); len(task.Stored.Entries) > 0 {
				t.Fatalf("%d entries were never freed", len(task.Stored.Entries))
			}
		}
	})
}
