package files

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"github.com/topohost/topohost/adapters/internal/filesystem"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/outage"
)

// Notifications miss changes on network disks and behind links, so the pattern is
// also listed now and then: less often the longer that takes, to keep an idle host idle.
const (
	shortestPoll = time.Second
	longestPoll  = time.Minute
	pollCost     = 400
)

// HDFS has no notifications. In their place the spout glances at the folders, whose
// times change with their names, and at the files that are most likely to grow.
const (
	glanceCost   = 10
	mostRecent   = 8
	recentWithin = 10 * time.Minute
)

// pause returns the time to wait after work that began then, so that cost times as long is spent waiting.
func pause(began time.Time, cost time.Duration) time.Duration {
	return min(max(cost*time.Since(began), shortestPoll), longestPoll)
}

// discover queues the files that may have something to read.
func (s *spout) discover() error {
	now := s.task.Now()
	changed, missed := s.watcher.take()
	if s.nextPoll.IsZero() || !s.task.Once() && (missed || !now.Before(s.nextPoll)) {
		return s.poll()
	}
	if !s.nextGlance.IsZero() && !now.Before(s.nextGlance) {
		if err := s.glance(); err != nil {
			return err
		}
	}
	for _, path := range changed {
		if err := s.consider(path, filesystem.Stamp{}); err != nil {
			return err
		}
	}
	if err := s.reviewDue(); err != nil {
		return err
	}
	if queued := len(s.queue); queued == 0 || s.failures > 0 {
		for f, due := range s.unsettled {
			if !now.Before(due) {
				s.enqueue(f)
			}
		}
		slices.SortFunc(s.queue[queued:], func(a, b *file) int { return a.quietSince.Compare(b.quietSince) })
	}
	return nil
}

func (s *spout) poll() error {
	began := time.Now()
	if s.watcher != nil {
		s.watcher.watch(s.pattern.folder())
	}
	found := s.pattern.list(s.disk)
	if err := found.err; outage.Is(err) || err != nil && s.task.Once() {
		return err
	} else if err != nil && err.Error() != s.listProblem {
		s.listProblem = err.Error()
		s.task.Log().Warn("cannot list all of " + s.pattern.prefix + s.pattern.root + ": " + s.listProblem)
	}
	s.anyListed = len(found.paths) > 0
	for _, path := range found.paths {
		s.watcher.watch(filepath.Dir(path))
	}
	if err := s.pollLogs(found); err != nil {
		return err
	}
	var rotated []string // Those that the pattern does not take.
	for path, f := range s.files {
		if _, listed := slices.BinarySearch(found.paths, path); listed || f.queued {
			continue
		} else if s.logs[s.logNameOf(path).live] == nil {
			s.forget(f)
		} else if !f.PassedOver {
			rotated = append(rotated, path)
		}
	}
	for _, path := range slices.Concat(rotated, found.paths) {
		if err := s.consider(path, found.stamps[path]); err != nil {
			return err
		}
	}
	s.listed, s.nextPoll = began, s.task.Now().Add(pause(began, pollCost))
	if !s.source.IsLocal() && !s.task.Once() {
		s.signs, s.nextGlance = found.signs, s.task.Now().Add(pause(began, glanceCost))
		s.chooseFollowed()
	}
	return nil
}

func (s *spout) chooseFollowed() {
	clear(s.followed)
	var recent []*file
	since := s.task.Now().Add(-recentWithin)
	for _, f := range s.files {
		if f.seen.Writing {
			s.followed[f] = true
		} else if f.quietSince.After(since) {
			recent = append(recent, f)
		}
	}
	slices.SortFunc(recent, func(a, b *file) int { return b.quietSince.Compare(a.quietSince) })
	for _, f := range recent[:min(len(recent), mostRecent)] {
		s.followed[f] = true
	}
}

func (s *spout) glance() error {
	began := time.Now()
	for path, before := range s.signs {
		if info, err := s.disk.Stat(path); outage.Is(err) {
			return err
		} else if signOf(info) != before {
			return s.poll()
		}
	}
	for f := range s.followed {
		if err := s.consider(f.path, filesystem.Stamp{}); err != nil {
			return err
		}
	}
	s.listed, s.nextGlance = began, s.task.Now().Add(pause(began, glanceCost))
	return nil
}

// consider queues the file at path if it is this task's and has changed. listed is its stamp, if a listing gave that.
func (s *spout) consider(path string, listed filesystem.Stamp) (err error) {
	f := s.files[path]
	if f == nil || f.PassedOver {
		if name := s.logNameOf(path); name.kind != liveName { // A review says what it is.
			s.suspect(name.live, path)
			return nil
		} else if !s.task.Owns(tuple.TextKey(s.keyOf(path))) || !s.pattern.matches(path) {
			return nil
		} else if f, _, err = s.loadFile(path); err != nil {
			return err
		}
		s.files[path] = f
	}
	var changed bool
	switch {
	case f.queued && !s.source.IsLocal(): // It is looked at when its turn comes.
		return nil
	case listed != filesystem.Stamp{} && !f.seen.Writing:
		changed = f.note(listed, s.task.Now())
	default:
		changed, err = s.look(f)
	}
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

// look takes the stamp of f and reports whether it has changed.
func (s *spout) look(f *file) (changed bool, err error) {
	current, err := s.disk.Stamp(f.path)
	if err != nil {
		return false, err
	}
	if current.Writing {
		s.followed[f] = true
	}
	return f.note(current, s.task.Now()), nil
}
