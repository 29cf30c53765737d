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
