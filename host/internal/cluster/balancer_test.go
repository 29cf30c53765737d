package cluster

import (
	"fmt"
	"slices"
	"testing"
)

func TestEveryFirstFewPartitionsAreSpreadEvenlyAndFewMove(t *testing.T) {
	const partitions = 24
	var held []share
	for hosts := 1; hosts <= 30; hosts++ {
		held = append(held, share{Host: fmt.Sprint(hosts)})
		dealt := dealOut(held, partitions)
		counts, moved := make([]int, hosts), 0
		for p := range partitions {
			owner := slices.IndexFunc(dealt, func(s share) bool { return slices.Contains(s.Partitions, p) })
			if counts[owner]++; slices.Max(counts)-slices.Min(counts) > 1 {
				t.Fatalf("the first %d partitions are uneven among %d hosts: %v", p+1, hosts, dealt)
			} else if !slices.Contains(held[owner].Partitions, p) {
				moved++
			}
		}
		total := 0
		for _, s := range dealt {
			total += len(s.Partitions)
		}
		if least := partitions / hosts; total != partitions || moved > 2*least+1 {
			t.Fatalf("%d partitions are dealt to %d hosts, and %d move where %d must: %v", total, hosts, moved, least, dealt)
		}
		if again := dealOut(dealt, partitions); fmt.Sprint(again) != fmt.Sprint(dealt) {
			t.Fatalf("the same hosts get %v after %v", again, dealt)
		}
		held = dealt
	}
}

func TestAHostThatComesBackGetsWhatItHasOnDisk(t *testing.T) {
	for _, hosts := range []int{2, 3, 4, 6, 8} {
		var all []share
		for host := range hosts {
			all = dealOut(append(all, share{Host: fmt.Sprint(host)}), 24)
		}
		for away := range hosts {
			others := dealOut(slices.Delete(slices.Clone(all), away, away+1), 24)
			if got := dealOut(slices.Insert(others, away, all[away]), 24)[away]; !slices.Equal(got.Partitions, all[away].Partitions) {
				t.Errorf("of %d hosts, one left with %v and gets %v", hosts, all[away], got)
			}
		}
	}
}
