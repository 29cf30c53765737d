package files

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/topohost/topohost/adapters/internal/filesystem"
	"github.com/topohost/topohost/adapters/internal/hdfs"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/unstable/outage"
	"github.com/topohost/topohost/host/unstable/retry"
)

// outageBackoff paces the tries while the file system is unavailable.
var outageBackoff = retry.Backoff{First: hdfs.Respite, Longest: time.Second}

// mostSettles is how many times "settle" --once follows a file that keeps changing.
const mostSettles = 15

// A spout decides which file to read next. It has the files whose names hash to its task, and their rotated files.
type spout struct {
	*definition
	task    component.Task
	disk    filesystem.FS
	pattern pattern
	terms   string   // The options that can get a file refused.
	watcher *watcher // Nil under --once, and on HDFS.

	files     map[string]*file
	queue     []*file
	unsettled map[*file]time.Time // To be queued again at that time.
	reading   *reader
	buffer    []byte
	joined    []byte

	logs    map[string]*rotatedLog    // By their live files. Only those that have rotated ones.
	reviews map[*rotatedLog]time.Time // To be reviewed at that time.
	folders map[string]*folderView

	signs      map[string]sign
	followed   map[*file]bool
	nextGlance time.Time // Zero if there are no glances.

	failures int // Tries in a row that found the file system unavailable.
	retryAt  time.Time

	listed      time.Time // When the last poll or glance began.
	nextPoll    time.Time
	listProblem string
	warned      map[string][]string // The paths that each note has been logged for.
	anyListed   bool                // By the last poll, whichever task's they are.
	anyRead     bool
	anyNew      bool
	reported    bool
	done, total int64
	unreadCalls int
}

func (s *spout) Next(_ context.Context, limit int) (component.Flow, error) {
	if s.task.Stopping() {
		return component.Done, nil
	}
	if s.failures > 0 && s.task.Now().Before(s.retryAt) {
		s.task.WakeAt(s.retryAt)
		return component.Idle, nil
	}
	worked, err := s.work(limit)
	s.task.Progress(s.done, s.total)
	if outage.Is(err) {
		s.failures++
		s.retryAt = s.task.Now().Add(outageBackoff.After(s.failures))
		s.task.WakeAt(s.retryAt)
		return component.Idle, s.task.Waiting(err)
	} else if err == nil && s.failures > 0 {
		s.failures, err = 0, s.task.Waiting(nil)
	}
	if !worked && err == nil {
		return s.rest(), nil
	}
	return component.More, err
}

// work reads from the open file, or else from the next one, if there is any.
func (s *spout) work(limit int) (worked bool, err error) {
	var f *file
	var turn int
	if s.reading != nil {
		f = s.reading.file
	} else if err := s.discover(); err != nil || len(s.queue) == 0 {
		return false, err
	} else {
		// Each failure passes the turn on, so a file with a lost block does not hold up the others.
		turn = s.failures % len(s.queue)
		f = s.queue[turn]
		copy(s.queue[1:], s.queue[:turn])
		s.queue, f.queued = s.queue[1:], false
	}
	if s.reading == nil {
		err = s.open(f)
	}
	if s.reading != nil && err == nil {
		err = s.read(limit)
	}
	if outage.Is(err) && !f.queued {
		s.queue, f.queued = slices.Insert(s.queue, turn, f), true
	}
	return true, err
}

func (s *spout) Close() error {
	if s.reading != nil {
		s.reading.close()
	}
	s.watcher.close()
	s.disk.Close()
	return nil
}

// rest says what happens now that no file is ready.
func (s *spout) rest() component.Flow {
	waits := len(s.unsettled) > 0 || len(s.reviews) > 0
	if !s.reported && !waits {
		s.reported = true
		s.reportFirstLook()
	}
	for _, due := range s.unsettled {
		s.task.WakeAt(due)
	}
	for _, due := range s.reviews {
		s.task.WakeAt(due)
	}
	if !s.nextGlance.IsZero() {
		s.task.WakeAt(s.nextGlance)
	}
	if !s.task.Once() {
		s.task.WakeAt(s.nextPoll)
	} else if !waits {
		return component.Done
	}
	return component.Idle
}

func (s *spout) enqueue(f *file) {
	if delete(s.unsettled, f); !f.queued {
		s.queue, f.queued = append(s.queue, f), true
	}
}

// forget drops a file from memory. Its position stays in the state, in case it is delivered again.
func (s *spout) forget(f *file) {
	s.unlist(f)
	for _, live := range []string{f.path, s.logNameOf(f.path).live} {
		if l := s.logs[live]; l != nil { // It may be there under another name.
			s.schedule(l, l.rested)
		}
	}
}

func (s *spout) unlist(f *file) {
	s.count(f, f.countedSize)
	delete(s.files, f.path)
	delete(s.unsettled, f)
	delete(s.followed, f)
}

func (s *spout) count(f *file, done int64) {
	done = min(done, f.countedSize)
	s.done, f.countedDone = s.done+done-f.countedDone, done
}

// settled reports whether f has been quiet for long enough. If not, it is looked at again when it could have been.
func (s *spout) settled(f *file) bool {
	now, due := s.task.Now(), f.quietSince.Add(s.settle)
	if !now.Before(due) {
		if f.seen.Writing && s.task.Once() {
			s.task.Log().Warn(f.source.File + " is still open for writing; a run after it is closed finishes it")
		}
		return !f.seen.Writing
	}
	if s.task.Once() && now.Sub(f.found) > mostSettles*s.settle && f.quietSince.After(f.found) {
		s.task.Log().Warn(f.source.File + " is still being written; the next run reads the rest")
	} else {
		s.unsettled[f] = due
	}
	return false
}

// finish follows the reading of all that a file has.
func (s *spout) finish(f *file) {
	if s.count(f, f.countedSize); s.badFolder == "" && s.archiveFolder == "" || !s.pattern.matches(f.path) {
		return
	}
	if f.Damaged && s.badFolder != "" {
		s.moveAway(f, s.badFolder, cmp.Or(f.Reason, "see the dead letters"))
	} else if !f.Damaged && s.archiveFolder != "" {
		s.moveAway(f, s.archiveFolder, "")
	}
}

func (s *spout) warnReplaced(f *file, unit string) {
	s.task.Log().Warn(fmt.Sprintf("%s was replaced by other content after %d %s were read; reading it anew. "+
		"If it is a corrected copy, those now count twice; --fresh starts over", f.source.File, f.Lines, unit))
}
