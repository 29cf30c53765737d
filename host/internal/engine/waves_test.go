package engine

import (
	"testing"
	"time"

	"github.com/topohost/topohost/host/component"
)

func TestAWatermarkWaitsForAllSpoutsToLookAndThenForOneMoreWave(t *testing.T) {
	const never = component.Never
	p := proposal{proposed: never, confirmed: never}
	for now, wave := range []struct{ allowed, looked, want int64 }{
		{200, -1, never},
		{200, -1, never}, // One host has not listed its files since.
		{200, -1, never},
		{100, 2, never}, // It has, and one of them is behind.
		{300, 3, 100},
		{300, 4, 100},
		{never, 5, 300},
		{400, 6, never},
	} {
		if got := p.advance(wave.allowed, time.Unix(wave.looked, 0), time.Unix(int64(now), 0)); got != wave.want {
			t.Errorf("wave %d allows %d, want %d", now, got, wave.want)
		}
	}
}
