package store

import (
	"cmp"
	"log/slog"
	"maps"
	"slices"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"pgregory.net/rapid"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
)

type plainTimer struct {
	at  int64
	key string
}

func inOrder(set map[plainTimer]bool) []plainTimer {
	return slices.SortedFunc(maps.Keys(set), func(a, b plainTimer) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.key, b.key)) })
}

// The tasks have room for four timers each, so most are on disk or on their way there.
func TestTimersFireOnceAndInOrderWhereverTheyWait(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		st, err := Open("db", Options{FS: vfs.NewMem(), Log: slog.Default()})
		check(t, err)
		defer st.Close()
		var (
			writers          []*Writer
			pending          Changes
			declined         bool
			model, committed = map[plainTimer]bool{}, map[plainTimer]bool{}
		)
		taskOf := func(key []byte) int { return int(key[0]) % len(writers) }
		restart := func(t *rapid.T) {
			writers, pending, declined, model = make([]*Writer, rapid.IntRange(1, 3).Draw(t, "tasks")), Changes{}, false, maps.Clone(committed)
			for i := range writers {
				writers[i], err = st.NewWriter("bolt", 0)
				check(t, err)
				writers[i].Timers(func(key tuple.Key) bool { return taskOf(key) == i })
			}
		}
		compare := func(got []component.Timer, from map[plainTimer]bool, limit int, wanted func(plainTimer) bool) []plainTimer {
			want := slices.DeleteFunc(inOrder(from), func(p plainTimer) bool { return !wanted(p) })
			want = want[:min(limit, len(want))]
			if !slices.EqualFunc(got, want, func(g component.Timer, w plainTimer) bool { return w == plainTimer{g.At, string(g.Key)} }) {
				t.Fatalf("got %v, want %v", got, want)
			}
			return want
		}
		anyTime := rapid.Int64Range(-20, 20)
		restart(t)
		t.Repeat(map[string]func(*rapid.T){
			"restart": restart,
			"set": func(t *rapid.T) {
				for range rapid.IntRange(1, 20).Draw(t, "count") {
					timer := component.Timer{At: anyTime.Draw(t, "at"), Key: rapid.SliceOfN(rapid.ByteRange(0, 3), 1, 2).Draw(t, "key")}
					writers[taskOf(timer.Key)].timers.Set(timer)
					model[plainTimer{timer.At, string(timer.Key)}] = true
				}
			},
			"fire": func(t *rapid.T) {
				task, now, limit := rapid.IntRange(0, len(writers)-1).Draw(t, "task"), anyTime.Draw(t, "now"), rapid.IntRange(1, 30).Draw(t, "limit")
				due, err := writers[task].timers.Due(now, limit)
				check(t, err)
				for _, fired := range compare(due, model, limit, func(p plainTimer) bool { return p.at <= now && taskOf([]byte(p.key)) == task }) {
					delete(model, fired)
				}
			},
			"list": func(t *rapid.T) {
				after := anyTime.Draw(t, "after")
				stored, err := writers[0].timers.Stored(component.Timer{At: after, Key: []byte{3, 3}}, 5)
				check(t, err)
				compare(stored, committed, 5, func(p plainTimer) bool { return p.at > after && taskOf([]byte(p.key)) == 0 })
			},
			"cut": func(t *rapid.T) {
				for _, w := range writers {
					pending.Add(w.Cut(!declined))
				}
				if declined = rapid.Bool().Draw(t, "declined"); !declined {
					check(t, st.Commit(&pending))
					committed = maps.Clone(model)
				}
			},
		})
	})
}
