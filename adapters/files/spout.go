package files

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
)

// Notifications miss changes on network disks and behind links, so the pattern is
// also listed now and then: less often the longer that takes, to keep an idle host idle.
const (
	shortestPoll = time.Second
	longestPoll  = time.Minute
	pollCost     = 400
)

// A spout decides which file to read next. It has the files whose names hash to its task.
type spout struct {
	*definition
	task    component.Task
	watcher *watcher // Nil under --once.

	files     map[string]*file
	queue     []*file
	unsettled map[*file]time.Time // To be queued again at that time.
	reading   *reader
	buffer    []byte

	nextPoll    time.Time
	listProblem string
	anyNew      bool
	reported    bool
	done, total int64
}

func (s *spout) Next(_ context.Context, limit int) (component.Flow, error) {
	if s.task.Stopping() {
		return component.Done, nil
	}
	var err error
	if s.reading == nil {
		if err = s.discover(); err == nil && len(s.queue) == 0 {
			return s.rest(), nil
		} else if err == nil {
			f := s.queue[0]
			s.queue, f.queued = s.queue[1:], false
			err = s.open(f)
		}
	}
	if s.reading != nil && err == nil {
		err = s.read(limit)
	}
	s.task.Progress(s.done, s.total)
	return component.More, err
}

func (s *spout) Close() error {
	if s.reading != nil {
		s.reading.close()
	}
	s.watcher.close()
	return nil
}

// rest says what happens now that no file is ready.
func (s *spout) rest() component.Flow {
	if !s.reported && len(s.unsettled) == 0 {
		s.reported = true
		s.reportFirstLook(s.task, s.files, s.anyNew)
	}
	for _, due := range s.unsettled {
		s.task.WakeAt(due)
	}
	if !s.task.Once() {
		s.task.WakeAt(s.nextPoll)
	} else if len(s.unsettled) == 0 {
		return component.Done
	}
	return component.Idle
}

// discover queues the files that may have something to read.
func (s *spout) discover() error {
	now := s.task.Now()
	changed, missed := s.watcher.take()
	if s.nextPoll.IsZero() || !s.task.Once() && (missed || !now.Before(s.nextPoll)) {
		return s.poll()
	}
	for _, path := range changed {
		if err := s.consider(path); err != nil {
			return err
		}
	}
	if len(s.queue) == 0 {
		for f, due := range s.unsettled {
			if !now.Before(due) {
				s.enqueue(f)
			}
		}
		slices.SortFunc(s.queue, func(a, b *file) int { return a.quietSince.Compare(b.quietSince) })
	}
	return nil
}

func (s *spout) poll() error {
	began := time.Now()
	s.watcher.watch(s.pattern.folder())
	paths, err := s.pattern.list()
	if err != nil && s.task.Once() {
		return err
	} else if err != nil && err.Error() != s.listProblem {
		s.listProblem = err.Error()
		s.task.Log().Warn("cannot list all of " + s.pattern.root + ": " + s.listProblem)
	}
	for path, f := range s.files {
		if _, listed := slices.BinarySearch(paths, path); !listed && !f.queued {
			s.forget(f)
		}
	}
	for _, path := range paths {
		s.watcher.watch(filepath.Dir(path))
		if err := s.consider(path); err != nil {
			return err
		}
	}
	s.nextPoll = s.task.Now().Add(min(max(pollCost*time.Since(began), shortestPoll), longestPoll))
	return nil
}

// consider queues the file at path if it is this task's and has changed.
func (s *spout) consider(path string) error {
	f := s.files[path]
	if f == nil {
		name := s.nameOf(path)
		f = &file{path: path, key: tuple.TextKey(name), source: &tuple.Source{Spout: s.plan.Name, File: name}, found: s.task.Now()}
		if !s.pattern.matches(path) || !s.task.Owns(f.key) {
			return nil
		}
		if err := f.load(s.task.State()); err != nil {
			return err
		}
		if f.RefusedAs != "" && f.RefusedAs != s.encoding.name {
			f.position = position{}
		}
		s.files[path] = f
	}
	changed, err := f.look(s.task.Now())
	switch {
	case errors.Is(err, fs.ErrNotExist) && !f.queued:
		s.forget(f)
	case f.seen == f.Finished && err == nil:
		s.finish(f)
	case changed || err != nil || f.unreadable:
		s.total, f.countedSize = s.total+f.seen.Size-f.countedSize, f.seen.Size
		s.enqueue(f)
	}
	return nil
}

func (s *spout) enqueue(f *file) {
	if delete(s.unsettled, f); !f.queued {
		s.queue, f.queued = append(s.queue, f), true
	}
}

// forget drops a file from memory. Its position stays in the state, in case it is delivered again.
func (s *spout) forget(f *file) {
	s.count(f, f.countedSize)
	delete(s.files, f.path)
	delete(s.unsettled, f)
}

func (s *spout) count(f *file, done int64) {
	done = min(done, f.countedSize)
	s.done, f.countedDone = s.done+done-f.countedDone, done
}

// settled reports whether f has been quiet for long enough. If not, it is looked at again when it could have been.
func (s *spout) settled(f *file) bool {
	now, due := s.task.Now(), f.quietSince.Add(s.settle)
	if !now.Before(due) {
		return true
	}
	const mostSettles = 15
	if s.task.Once() && now.Sub(f.found) > mostSettles*s.settle && f.quietSince.After(f.found) {
		s.task.Log().Warn(f.source.File + " is still being written; the next run reads the rest")
	} else {
		s.unsettled[f] = due
	}
	return false
}

// finish follows the reading of all that a file has.
func (s *spout) finish(f *file) {
	s.count(f, f.countedSize)
	if s.archive == nil || f.Damaged || f.archivedAt == f.seen || !s.settled(f) {
		return
	}
	f.archivedAt = f.seen
	path, read, log := f.path, f.seen, s.task.Log()
	target := filepath.Join(s.archive.Path(), relative(s.pattern.folder(), path))
	s.task.AfterCommit(func() {
		if err := archive(path, read, target); err != nil {
			log.Warn("cannot archive " + path + ", which stays where it is: " + err.Error())
		}
	})
}
