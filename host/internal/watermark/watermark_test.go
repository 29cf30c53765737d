package watermark

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
)

const (
	never = component.Never
	year  = 365 * 24 * 3600 * 1000
)

var (
	a, b   = &tuple.Source{File: "a"}, &tuple.Source{File: "b"}
	today  = time.UnixMilli(50 * year)
	timing = component.Timing{Field: "at", Idle: 10 * time.Second}
)

type (
	records = map[*tuple.Source][]int64
	sources = []*tuple.Source
)

// A checkpoint is what has been read some seconds into a run, and the watermark that this allows.
type checkpoint struct {
	second  int
	restart bool
	read    records
	report  Report
	want    int64
}

func TestWatermarks(t *testing.T) {
	for name, c := range map[string]struct {
		patient     bool
		lateness    time.Duration
		checkpoints []checkpoint
	}{
		"it follows the slowest split until that is idle": {checkpoints: []checkpoint{
			{read: records{a: {10, 20}, b: {70, 80}}, want: 20},
			{second: 9, read: records{b: {90}}, want: 20},
			{second: 10, want: 90},
			{second: 60, want: 90},
		}},
		"it stays behind by the lateness": {lateness: 5 * time.Millisecond, checkpoints: []checkpoint{{read: records{a: {10, 20}}, want: 15}}},
		"a file that is unread is never idle": {checkpoints: []checkpoint{
			{read: records{b: {70, 80}}, report: Report{Unread: sources{a}}, want: never},
			{second: 60, read: records{a: {10, 20}}, report: Report{Unread: sources{a}}, want: 20},
			{second: 120, report: Report{Unread: sources{a}}, want: 20},
			{second: 130, want: 80},
		}},
		"nor are files that are not listed yet": {checkpoints: []checkpoint{
			{read: records{b: {70, 80}}, report: Report{Unread: sources{nil}}, want: never},
		}},
		"nor is a spout that is held back": {checkpoints: []checkpoint{
			{read: records{a: {10, 20}, b: {70, 80}}, want: 20},
			{second: 60, report: Report{Behind: sources{a}}, want: 20},
		}},
		"nor is one that is deactivated": {checkpoints: []checkpoint{
			{read: records{a: {10, 20}, b: {70, 80}}, want: 20},
			{second: 60, report: Report{Paused: true}, want: 20},
			{second: 69, want: 20},
			{second: 70, want: 80},
		}},
		"a pause at the start does not use up the wait for a spout": {checkpoints: []checkpoint{
			{read: records{b: {70, 80}}, report: Report{Expected: sources{nil, b}}, want: never},
			{second: 60, report: Report{Expected: sources{nil, b}, Paused: true}, want: never},
			{second: 70, report: Report{Expected: sources{nil, b}}, want: 80},
		}},
		"a spout that is slow to start is waited for": {checkpoints: []checkpoint{
			{read: records{b: {70, 80}}, report: Report{Expected: sources{nil, b}}, want: never},
			{second: 10, report: Report{Expected: sources{nil, b}}, want: 80},
		}},
		"a patient bolt waits for the end of a file": {patient: true, checkpoints: []checkpoint{
			{read: records{a: {70, 80}}, report: Report{Unread: sources{a}}, want: never},
			{second: 1, read: records{a: {10, 90}}, want: 90},
		}},
		"a restart remembers the slowest split and the furthest": {checkpoints: []checkpoint{
			{read: records{a: {10, 20}, b: {70, 80}}, want: 20},
			{restart: true, read: records{b: {90}}, want: 20},
			{restart: true, report: Report{Ended: true}, want: 90},
		}},
		"the last record is years ahead": {checkpoints: []checkpoint{
			{read: records{a: {10, 20, 9 * year}}, want: 20},
			{second: 1, read: records{a: {30}}, want: 30},
			{second: 60, read: records{a: {9 * year}}, want: 30},
			{second: 99, report: Report{Ended: true}, want: 30},
		}},
		"the very first record is years ahead": {checkpoints: []checkpoint{
			{read: records{a: {9 * year}}, want: never},
			{second: 1, read: records{a: {10}}, want: 10},
		}},
		"a file has only a record that is years ahead": {checkpoints: []checkpoint{
			{read: records{a: {10, 20}, b: {9 * year}}, report: Report{Ended: true}, want: 20},
		}},
		"a record from years ago only holds it": {checkpoints: []checkpoint{{read: records{a: {year, year + 10, 0}}, want: year + 10}}},
		"a real gap is believed": {checkpoints: []checkpoint{
			{read: records{a: {1, 2, 3, 4, 5, 6, 7, 8, 9}}, want: 9},
			{second: 1, read: records{a: {year, year + 1, year + 2, year + 3}}, want: 9},
			{second: 2, read: records{a: {year + 4}}, want: year + 4},
		}},
		"so are gaps between records that come one at a time": {checkpoints: []checkpoint{
			{read: records{a: {year}}, report: Report{Ended: true}, want: never},
			{restart: true, read: records{a: {2 * year}}, report: Report{Ended: true}, want: year},
			{restart: true, read: records{a: {3 * year}}, report: Report{Ended: true}, want: 2 * year},
		}},
		"the clock bears out a first record": {checkpoints: []checkpoint{{read: records{a: {50 * year}}, want: 50 * year}}},
		"and one after a long pause, but not one among old ones": {checkpoints: []checkpoint{
			{read: records{a: {10, 20, 50 * year, 30}}, want: 30},
			{second: 1, read: records{a: {50*year + 1}}, want: 50*year + 1},
		}},
		"the first file ends in the future": {checkpoints: []checkpoint{
			{read: records{a: append([]int64{10}, slices.Repeat([]int64{60 * year}, 20)...), b: {10, 20}}, report: Report{Ended: true}, want: 20},
		}},
		"all input is in the future": {checkpoints: []checkpoint{{read: records{a: {60 * year, 60*year + 1}}, want: 60*year + 1}}},
		"time in which a spout could not look is not idle": {checkpoints: []checkpoint{
			{read: records{a: {10, 20}, b: {70, 80}}, want: 20},
			{second: 60, report: Report{Stale: 55 * time.Second}, want: 20},
			{second: 61, want: 80},
		}},
		"idle splits do not keep a bolt from its leaders": {checkpoints: []checkpoint{
			{read: records{a: {10, 20}}, report: Report{Led: true, Leaders: 80}, want: 20},
			{second: 10, report: Report{Led: true, Leaders: 80}, want: 80},
		}},
		"but not past today": {checkpoints: []checkpoint{
			{read: records{a: {10, 20}}, want: 20},
			{second: 60, read: records{b: slices.Repeat([]int64{60 * year}, 20)}, report: Report{Ended: true}, want: 20},
		}},
	} {
		t.Run(name, func(t *testing.T) {
			timing := timing
			timing.Patient, timing.Lateness = c.patient, c.lateness
			tracker := NewTracker(timing, Record{}, today)
			for i, cp := range c.checkpoints {
				if cp.restart {
					tracker = NewTracker(timing, tracker.Record, today)
				}
				var sightings Sightings
				for source, times := range cp.read {
					for line, at := range times {
						sightings.Add(tuple.Origin{Source: source, Line: int64(line + 1)}, at)
					}
				}
				cp.report.Now, cp.report.Sightings = today.Add(time.Duration(cp.second)*time.Second), []Sightings{sightings}
				if got, _ := tracker.Follow(cp.report); got != cp.want {
					t.Fatalf("checkpoint %d allows %d, want %d", i, got, cp.want)
				}
			}
		})
	}
}

// Each split is in order but for its lateness, and for a few records that are years ahead.
func TestNoRecordWithinTheLatenessIsLate(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const lateness = 50
		timing := timing
		timing.Lateness = lateness * time.Millisecond
		tracker, watermark := NewTracker(timing, Record{}, today), int64(never)
		reached, lines := map[*tuple.Source]int64{}, map[*tuple.Source]int64{}
		for round := range 20 {
			type record struct {
				origin tuple.Origin
				at     int64
			}
			var read []record
			for _, source := range rapid.SliceOfN(rapid.SampledFrom(sources{a, b}), 0, 30).Draw(t, "sources") {
				reached[source], lines[source] = reached[source]+rapid.Int64Range(0, 100).Draw(t, "step"), lines[source]+1
				at := reached[source] - rapid.Int64Range(0, lateness).Draw(t, "delay")
				if at < watermark {
					t.Fatalf("%d came after the watermark %d", at, watermark)
				} else if lines[source]%5 == map[*tuple.Source]int64{a: 1, b: 3}[source] && rapid.Bool().Draw(t, "wrong") {
					at += 9 * year
				}
				read = append(read, record{tuple.Origin{Source: source, Line: lines[source]}, at})
			}
			tasks := make([]Sightings, 3)
			for _, r := range rapid.Permutation(read).Draw(t, "arrivals") {
				tasks[rapid.IntRange(0, 2).Draw(t, "task")].Add(r.origin, r.at)
			}
			allowed, _ := tracker.Follow(Report{Now: today.Add(time.Duration(round) * time.Minute), Sightings: tasks, Unread: sources{a, b}})
			watermark = max(watermark, allowed)
		}
		if min(lines[a], lines[b]) >= kept && watermark < min(reached[a], reached[b])-2*lateness-100 {
			t.Fatalf("the watermark %d has not followed the splits to %v", watermark, reached)
		}
	})
}
