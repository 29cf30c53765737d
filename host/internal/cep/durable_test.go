package cep

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/topohost/topohost/host/internal/bolttest"
	"github.com/topohost/topohost/host/internal/cep/policy"
	"github.com/topohost/topohost/host/internal/cep/shelf"
	"github.com/topohost/topohost/host/internal/siddhi/check"
	"github.com/topohost/topohost/host/internal/siddhi/run"
	"github.com/topohost/topohost/host/internal/siddhi/value"
)

type noting struct {
	deaf
	rows []string
}

func (n *noting) Row(q *check.Query, row *run.Event) {
	n.rows = append(n.rows, fmt.Sprint(q.Name, row.At, row.Values))
}

func TestWhatARefusedEventHasExpiredStaysExpired(t *testing.T) {
	p, err := policy.Parse("p", "p", "define stream A (t long); from A#window.externalTime(t, 10) insert expired events into Old; from A#window.length(99) insert into All")
	if err != nil {
		t.Fatal(err)
	}
	state := &bolttest.State{Entries: map[string][]byte{}}
	d := &durable{machine: run.New(p.App, "", run.Limits{Matches: 1, Held: 5}, deaf{}), shelf: shelf.New(state, "p"), outgrown: true}
	for _, at := range []int64{1, 5, 11} {
		refusal := d.send(p.App.Streams[0], 0, []value.Value{value.OfWhole(value.Long, at)})
		if err := d.save(p.Text, false); err != nil || (refusal != nil) != (at == 11) {
			t.Fatal(at, err, refusal)
		}
	}
	if _, recalled, err := recall("p", shelf.New(state, "p")); err != nil || recalled.machine.Held() != 5 {
		t.Errorf("%v: it holds %d", err, recalled.machine.Held())
	}
}

func TestACheckpointCostsAboutItsInputAndRecallsAllState(t *testing.T) {
	p, err := policy.Parse("p", "p", `define stream A (k int);
		from every a = A -> not A[k == a.k] for 5 sec select a.k, UUID() as id insert into Lonely;
		from A#window.time(20 sec) select count() as n insert all events into Counts`)
	if err != nil {
		t.Fatal(err)
	}
	rng, state := rand.New(rand.NewPCG(1, 2)), &bolttest.State{Entries: map[string][]byte{}}
	got, want := new(noting), new(noting)
	plain := run.New(p.App, "", run.DefaultLimits, want)
	d := &durable{machine: run.New(p.App, "", run.DefaultLimits, got), shelf: shelf.New(state, "p"), outgrown: true}
	const events = 5000
	for at := int64(0); at < 10*events && err == nil; at += 10 {
		values := []value.Value{value.OfWhole(value.Int, rng.Int64N(900))}
		if rng.IntN(5) == 0 {
			plain.Advance(at)
			d.advance(at)
		} else if err = d.send(p.App.Streams[0], at, values); err == nil {
			err = plain.Send(p.App.Streams[0], at, values)
		}
		if err == nil && rng.IntN(5) == 0 {
			if err = d.save(p.Text, false); err == nil && rng.IntN(40) == 0 {
				_, d, err = recall("p", shelf.New(state, "p"))
				d.machine.Listener = got
			}
		}
	}
	if err != nil || len(want.rows) < events || !slices.Equal(got.rows, want.rows) {
		t.Errorf("%v, with %d rows and %d", err, len(got.rows), len(want.rows))
	}
	// A snapshot at every checkpoint would be some 20 MB.
	if state.Written > 40*events {
		t.Errorf("%d bytes were written", state.Written)
	}
}
