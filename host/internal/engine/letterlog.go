package engine

import (
	"context"
	"fmt"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/journal"
)

// logFailure logs a tuple's failure unless there have been many. rest says where to find those.
func (t *task) logFailure(what, rest string, describe func() string) {
	now := t.Now()
	if show, skipped := t.node.letterLog.admit(now); show {
		message := what + describe()
		if skipped > 0 {
			message += fmt.Sprintf("\n(%d more were not shown%s)", skipped, rest)
		}
		t.log.Warn(message, component.Failure())
	} else if t.node.letterLog.admitUnshown(now) {
		t.log.Log(context.Background(), journal.LevelUnshown, what+describe(), component.Failure())
	}
}

// A letterLog keeps a flood of dead letters from burying the rest of the log.
type letterLog struct {
	mu             sync.Mutex
	shown, skipped int
	lastShown      time.Time
	unshown        *rate.Limiter
}

func (l *letterLog) admit(now time.Time) (show bool, skipped int) {
	const atOnce, thenEvery = 5, 10 * time.Second
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.shown >= atOnce && now.Sub(l.lastShown) < thenEvery {
		l.skipped++
		return false, 0
	}
	skipped = l.skipped
	l.shown, l.skipped, l.lastShown = l.shown+1, 0, now
	return true, skipped
}

// admitUnshown reports whether a letter that the log has no room for is still to be listed among the recent errors.
func (l *letterLog) admitUnshown(now time.Time) bool {
	const atOnce, thenEachSecond = 50, 10
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.unshown == nil {
		l.unshown = rate.NewLimiter(thenEachSecond, atOnce)
	}
	return l.unshown.AllowN(now, 1)
}
