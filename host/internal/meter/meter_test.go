package meter

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestPercentilesOfAWindowAreWithinABucketOfTheTruth(t *testing.T) {
	for seed := range uint64(50) {
		rng := rand.New(rand.NewPCG(seed, 0))
		var whole, window Histogram
		whole.Record(1000, time.Hour) // Before the window.
		start, scale := whole.Pack(), math.Pow(10, 3+6*rng.Float64())
		var times []time.Duration
		for range 1 + rng.IntN(500) {
			tuples, each := 1+rng.IntN(9), time.Duration(scale*math.Exp(rng.NormFloat64()))
			whole.Record(tuples, each)
			times = append(times, slices.Repeat([]time.Duration{each}, tuples)...)
		}
		slices.Sort(times)
		window.AddBetween(start, whole.Pack())
		for _, share := range []float64{0.5, 0.9, 0.99, 1} {
			want := times[int(math.Ceil(share*float64(len(times))))-1]
			if got := window.Quantile(share); math.Abs(float64(got-want)) > 0.15*float64(want) {
				t.Errorf("seed %d: quantile %v is %s, want %s", seed, share, got, want)
			}
		}
		limit := time.Duration(2.5 * math.Pow(10, math.Floor(math.Log10(scale)))).Round(100)
		if want, _ := slices.BinarySearch(times, limit+1); window.AtMost(limit) != int64(want) {
			t.Errorf("seed %d: %d took at most %s, want %d", seed, window.AtMost(limit), limit, want)
		}
	}
}

func TestOnlyTheLatestTaskToWorkSetsThePhase(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var m Meter
		old, dismissed, successor := m.NewShift(), m.NewShift(), m.NewShift()
		old.Enter(Working)
		dismissed.Enter(Idle)
		time.Sleep(time.Second)
		successor.Enter(Working)
		old.Enter(Idle)
		time.Sleep(2 * time.Second)
		successor.Enter(Blocked)
		old.Enter(Working)
		time.Sleep(4 * time.Second)
		if r := m.Read(); r.Seconds(Working) != 3 || r.Seconds(Blocked) != 4 || r.Seconds(Idle) != 0 {
			t.Errorf("%v s working, %v blocked and %v idle, want 3, 4 and 0", r.Seconds(Working), r.Seconds(Blocked), r.Seconds(Idle))
		}
	})
}
