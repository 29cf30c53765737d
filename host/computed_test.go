package host_test

import (
	"slices"
	"testing"
)

// groupedBy returns the numbers below 1000 that each of four tasks gets.
func groupedBy(t *testing.T, input string) [][]int64 {
	t.Helper()
	bolt, seen := recorder()
	must(t, runGrouped(t, "unused", choosing(t, 0, nil), "", input, bolt))
	return seen[:4]
}

func TestAnExpressionsValueIsHashedAsAFieldIs(t *testing.T) {
	got, want := groupedBy(t, `"expression": "n % 10"`), groupedBy(t, `"fields": ["digit"]`)
	if !slices.EqualFunc(got, want, slices.Equal) || len(got[0]) == 1000 {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAnExpressionChoosesTasksAndAFailureGoesToTheFirst(t *testing.T) {
	for source, choose := range map[string]func(n int64) []int64{
		"n % $tasks":                 func(n int64) []int64 { return []int64{n % 4} },
		"[3, '1', 3.0][:n % 4]":      func(n int64) []int64 { return []int64{3, 1, 3}[:n%4] },
		"n < 10 ? [1, 4] : 2":        func(n int64) []int64 { return map[bool][]int64{true: {0}, false: {2}}[n < 10] },
		"3 / (n % 2)":                func(n int64) []int64 { return []int64{3 * (n % 2)} },
		"n % 2 == 0 ? 'north' : 1.5": func(int64) []int64 { return []int64{0} },
	} {
		for task, got := range groupedBy(t, `"grouping": "index", "expression": "`+source+`"`) {
			want := slices.DeleteFunc(upTo(1000), func(n int64) bool { return !slices.Contains(choose(n), int64(task)) })
			if !slices.Equal(got, want) {
				t.Errorf("%s: task %d got %d tuples, want %d in order", source, task, len(got), len(want))
			}
		}
	}
}
