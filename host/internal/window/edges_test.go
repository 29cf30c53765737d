package window

import (
	"testing"
	"time"
)

func TestWindowsFollowTheClocksOfTheZone(t *testing.T) {
	for _, c := range []struct {
		at, zone string
		length   time.Duration
		want     string
	}{
		{"1969-12-31T23:59:59Z", "UTC", time.Hour, "1969-12-31T23:00:00Z"},
		{"2014-01-09T08:10:00Z", "Asia/Kolkata", time.Hour, "2014-01-09T07:30:00Z"},
		// The clocks went back at 01:00 UTC: that day has 25 hours, and two of them start at 02:00.
		{"2014-10-26T22:59:00Z", "Europe/Berlin", 24 * time.Hour, "2014-10-25T22:00:00Z"},
		{"2014-10-26T00:30:00Z", "Europe/Berlin", time.Hour, "2014-10-26T00:00:00Z"},
		{"2014-10-26T01:30:00Z", "Europe/Berlin", time.Hour, "2014-10-26T01:00:00Z"},
	} {
		at, _ := time.Parse(time.RFC3339, c.at)
		zone, _ := time.LoadLocation(c.zone)
		if got := time.UnixMilli((Edges{c.length.Milliseconds(), c.length.Milliseconds(), zone}).Start(at.UnixMilli())).UTC().Format(time.RFC3339); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

// A window that ended too soon would make a punctual tuple late, and one with two ends would close twice.
func TestWindowsOutlastTheirTuplesWhereClocksChange(t *testing.T) {
	changes := [][2]string{
		{"Europe/Berlin", "2014-03-30T01:00:00Z"}, {"Europe/Berlin", "2014-10-26T01:00:00Z"},
		{"America/New_York", "2014-03-09T07:00:00Z"}, {"America/New_York", "2014-11-02T06:00:00Z"},
		{"America/Sao_Paulo", "2014-10-19T03:00:00Z"}, {"America/Sao_Paulo", "2015-02-22T02:00:00Z"},
	}
	const minute = 60_000
	for _, change := range changes {
		zone, _ := time.LoadLocation(change[0])
		when, _ := time.Parse(time.RFC3339, change[1])
		for _, slide := range []int64{15, 60, 90, 120, 150, 180, 24 * 60} {
			for _, overlap := range []int64{1, 3} {
				edges, ends := Edges{overlap * slide * minute, slide * minute, zone}, map[int64]int64{}
				for at := when.UnixMilli() - 300*minute; at < when.UnixMilli()+300*minute; at += 5 * minute {
					windows := edges.holding(nil, at)
					for _, w := range windows {
						if end, seen := ends[w.start]; w.end <= at || seen && end != w.end || len(windows) != int(overlap) {
							t.Fatalf("%v, %d every %d minutes: %d is in %v; the end was %d", change, overlap, slide, at, windows, end)
						}
						ends[w.start] = w.end
					}
				}
			}
		}
	}
}
