package host_test

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/topohost/topohost/host"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
)

// runGrouped sends the numbers below 1000 to four tasks, by a grouping of the given name.
func runGrouped(t *testing.T, name string, grouping func(int) component.Chooser, top, input string, bolt component.Definition) error {
	t.Helper()
	file := host.File{Path: filepath.Join(t.TempDir(), "topology.json"), Catalog: component.Catalog{
		Builtins: map[string]func() component.Definition{
			"numbers": func() component.Definition { return &numbers{below: 1000} },
			"bolt":    func() component.Definition { return bolt },
		},
		Groupings: map[string]func(int) component.Chooser{name: grouping},
	}}
	must(t, os.WriteFile(file.Path, fmt.Appendf(nil, `{"name": "test", %s "spouts": {"numbers": {"use": "numbers"}},
		"bolts": {"bolt": {"use": "bolt", "parallelism": 4, "inputs": [{"from": "numbers", %s}]}}}`, top, input), 0o666))
	run, err := file.Open(t.Context(), host.RunOptions{Once: true, Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	return run.Process(t.Context())
}

// choosing makes a grouping that goes by the first of the wanted number of values.
func choosing(t *testing.T, values int, choose func(n int) []int) func(int) component.Chooser {
	return func(tasks int) component.Chooser {
		return func(got []tuple.Value) []int {
			if tasks != 4 || len(got) != values {
				t.Errorf("got %d tasks and %d values, want 4 and %d", tasks, len(got), values)
			}
			n, _ := got[0].Int()
			return choose(int(n))
		}
	}
}

func TestCustomGroupingsDeliverOnceToEachChosenTask(t *testing.T) {
	for name, choose := range map[string]func(n int) []int{
		"one":       func(n int) []int { return []int{n % 4} },
		"some":      func(n int) []int { return []int{3, 0, 1}[:n%4] },
		"none":      func(int) []int { return nil },
		"repeating": func(n int) []int { return []int{n % 4, n % 3} },
	} {
		for _, top := range []string{"", `"guarantee": "at-least-once",`} {
			for _, by := range []struct {
				fields         string
				values, modulo int
			}{{`[]`, 3, 1000}, {`["digit", "n"]`, 2, 10}} {
				bolt, seen := recorder()
				must(t, runGrouped(t, "mine", choosing(t, by.values, choose), top, `"grouping": "mine", "fields": `+by.fields, bolt))
				for task, got := range seen {
					want := slices.DeleteFunc(upTo(1000), func(n int64) bool { return !slices.Contains(choose(int(n)%by.modulo), task) })
					if !slices.Equal(got, want) {
						t.Errorf("%s %s by %s: task %d got %d tuples, want %d in order", top, name, by.fields, task, len(got), len(want))
					}
				}
			}
		}
	}
}

type keyedStepper struct{ *stepper }

func (keyedStepper) Plan(plan *component.Plan) { plan.Keyed, plan.Key = true, []string{"n"} }

func TestMistakesWithCustomGroupingsAreNamed(t *testing.T) {
	first := choosing(t, 3, func(int) []int { return []int{0} })
	bolt, _ := recorder()
	run := func(name string, grouping func(int) component.Chooser, input string) error {
		return runGrouped(t, name, grouping, "", input, bolt)
	}
	const mine = `"grouping": "mine"`
	for want, err := range map[string]error{
		`Did you mean "mine"?`:                              run("mine", first, `"grouping": "mien"`),
		`it groups by field "m"`:                            run("mine", first, mine+`, "fields": ["m"]`),
		`grouping "mine" chose task 4, but the indexes are`: run("mine", choosing(t, 3, func(int) []int { return []int{4} }), mine),
		`grouping "mine" chose task -1`:                     run("mine", choosing(t, 3, func(int) []int { return []int{-1} }), mine),
		`grouping "mine" has no Chooser`:                    run("mine", func(int) component.Chooser { return nil }, mine),
		`the catalog's grouping "mine" is nil`:              run("mine", nil, mine),
		`the catalog cannot replace the grouping "direct"`:  run("direct", first, `"grouping": "direct"`),
		`would split the state of one key`:                  runGrouped(t, "mine", first, "", mine, keyedStepper{bolt}),
	} {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
