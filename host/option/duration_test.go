package option_test

import (
	"testing"
	"time"

	"github.com/topohost/topohost/host/option"
)

func TestDurations(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"500ms": 500 * time.Millisecond, "1H 30M": 90 * time.Minute, "1.5d": 36 * time.Hour, "7D": 168 * time.Hour,
		"1d12h": 36 * time.Hour, "-1d12h": -36 * time.Hour, "-5m": -5 * time.Minute, "0": 0,
	} {
		if got, err := option.ParseDuration(text); err != nil || got != want {
			t.Errorf("%q is %v, %v; want %v", text, got, err, want)
		}
	}
	for _, text := range []string{"", "1M", "d", "1h2d", "1d-1h", "1d2", "1d1d", "1day", "200000d", "106751d24h"} {
		if got, err := option.ParseDuration(text); err == nil {
			t.Errorf("%q is read as %v", text, got)
		}
	}
}
