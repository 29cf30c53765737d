package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/journal"
	"github.com/topohost/topohost/host/internal/meter"
	"github.com/topohost/topohost/host/internal/secret"
	"github.com/topohost/topohost/host/internal/store"
	"github.com/topohost/topohost/host/tuple"
)

func (t *task) Reject(letter component.Letter) {
	letter.Cause, letter.Detail = secret.Hide(letter.Cause), secret.Hide(letter.Detail)
	t.watch.rejected(letter.Place(), letter.Cause)
	if t.countRejected(&letter.In); t.node.Requests {
		t.failRequest(&letter)
		return
	}
	stored := store.Letter{Cause: letter.Cause, Detail: letter.Detail}
	if letter.In.Len() > 0 {
		stored.Tuple = t.node.stored(&letter.In, 0)
	}
	for _, field := range slices.Sorted(maps.Keys(letter.Fields)) {
		stored.Fields, stored.Values = append(stored.Fields, field), append(stored.Values, letter.Fields[field])
	}
	if stored.SetOrigin(letter.Place()); stored.File != "" {
		abridge(&stored)
	}
	t.record(stored, func() string { return letter.Describe(t.node.Inputs) })
}

// keep makes a dead letter of a tuple that is already in its stored form.
func (t *task) keep(letter store.Letter) { t.record(letter, describeStored(&letter)) }

func describeStored(letter *store.Letter) func() string {
	return func() string { return (&component.Letter{Origin: letter.Origin(), Cause: letter.Cause}).Describe(nil) }
}

func (t *task) record(letter store.Letter, describe func() string) {
	letter.Component, letter.Task, letter.Time = t.node.Name, t.index, t.Now()
	if err := t.writer.AddLetter(letter); err != nil {
		t.failure = err
	}
	t.announce(&letter, describe)
}

// announce counts and logs a dead letter. Any goroutine may call it.
func (t *task) announce(letter *store.Letter, describe func() string) {
	if t.meter.Add(meter.Rejected, 1); letter.Again {
		t.engine.failedAgain.Add(1)
	}
	t.logFailure("dead letter: ", "; topohost dead lists them all", describe)
}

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

// maxLetterFieldBytes is what a dead letter keeps of a field, if its file has the rest. Storing one takes many times its size in memory.
const maxLetterFieldBytes = 1 << 20

// abridged ends the cause of a letter that lacks some of its tuple.
const abridged = "and only its start is kept here)"

func abridge(letter *store.Letter) {
	for i, encoded := range letter.Values {
		v := tuple.Value(encoded)
		if kind := v.Kind(); kind != tuple.Text && kind != tuple.Bytes || len(v.Content()) <= maxLetterFieldBytes {
			continue
		}
		if start := v.Content()[:maxLetterFieldBytes]; v.Kind() == tuple.Text {
			letter.Values[i] = tuple.AppendText(nil, strings.ToValidUTF8(string(start), ""))
		} else {
			letter.Values[i] = tuple.AppendBytes(nil, start)
		}
		letter.Cause += fmt.Sprintf(" (field %q has %d bytes, %s", letter.Fields[i], len(v.Content()), abridged)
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

// patience is how long failed tuples wait for another to fail or succeed before they are taken to be at fault.
const patience = 1500 * time.Millisecond

// A doubt is a run of failed tuples that is not yet known to be their fault or
// the bolt's. Committing past them would decide it, so barriers are declined.
type doubt struct {
	tuples  int
	changed time.Time
	// declined is set from one barrier to the next, and cleared if the run ended between them.
	declined, cleared bool
}

func (t *task) Doubt(tuples int) {
	t.doubt.tuples, t.doubt.changed = tuples, t.Now()
	t.doubt.cleared = t.doubt.cleared || tuples == 0 && t.doubt.declined
	t.engine.touch()
}

// declines reports whether b should be declined. It is not if the failures have
// stopped coming, or if they are only the latest among successes.
func (d *doubt) declines(b *barrier, now time.Time) bool {
	d.declined = d.tuples > 0 && !b.forced && !b.ending && !d.cleared && now.Sub(d.changed) < patience
	d.cleared = false
	return d.declined
}

// A wait is a task being held up by something outside.
type wait struct {
	since, logged, stopSeen time.Time
	said                    string // The cause that was logged last.
}

// afterStop is how long a stop waits for something outside.
const afterStop = 2 * time.Second

func (t *task) Waiting(cause error) error {
	err := t.wait.note(t, cause)
	if !t.wait.stopSeen.IsZero() {
		t.WakeAt(t.wait.stopSeen.Add(afterStop))
	}
	return err
}

// note is Task.Waiting. It uses only what is safe of t from another goroutine.
func (w *wait) note(t *task, cause error) error {
	const repeatEvery, newCauseEvery = 30 * time.Second, 5 * time.Second
	if cause == nil && w.since.IsZero() {
		return nil
	}
	now := t.Now()
	if cause == nil {
		if !w.logged.Before(w.since) {
			t.log.Info(fmt.Sprintf("going on after waiting %s", now.Sub(w.since).Round(10*time.Millisecond)))
		}
		*w = wait{logged: w.logged, said: w.said}
		t.waitingFor.Store("")
		return nil
	}
	if w.since.IsZero() {
		w.since = now
	}
	if w.stopSeen.IsZero() && t.Stopping() {
		w.stopSeen = now
	}
	t.waitingFor.Store(secret.Hide(cause.Error()))
	waited := now.Sub(w.since)
	if t.Once() && waited >= t.node.Settings.GiveUp || !w.stopSeen.IsZero() && now.Sub(w.stopSeen) >= afterStop {
		return fmt.Errorf("gave up after waiting %s: %w\nThe next run resumes from the last checkpoint",
			waited.Round(100*time.Millisecond), cause)
	}
	if quiet := now.Sub(w.logged); quiet >= repeatEvery || quiet >= newCauseEvery && cause.Error() != w.said {
		w.logged, w.said = now, cause.Error()
		t.log.Warn("waiting: "+cause.Error(), component.Failure())
	}
	return nil
}
