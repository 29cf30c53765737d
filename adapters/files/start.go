package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/topohost/topohost/adapters/internal/filesystem"
	"github.com/topohost/topohost/adapters/internal/place"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/unstable/outage"
)

func (d *definition) OpenSpout(_ context.Context, task component.Task) (component.Spout, error) {
	d.makeMover.Do(func() {
		d.mover = &mover{disk: d.source.Connect(task.Stopping), log: task.Log(), stopping: task.Stopping}
		d.mover.warning.Interval = 30 * time.Second
	})
	s := &spout{
		definition: d, task: task, disk: d.source.Connect(task.Stopping), pattern: d.planned, terms: d.describeTerms(),
		files: map[string]*file{}, unsettled: map[*file]time.Time{}, followed: map[*file]bool{}, warned: map[string][]string{},
		logs: map[string]*rotatedLog{}, reviews: map[*rotatedLog]time.Time{}, folders: map[string]*folderView{},
	}
	if err := s.start(); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// start reports a wrong address or a lack of permission before any input is taken.
func (s *spout) start() error {
	if err := s.rememberFields(); err != nil {
		return err
	}
	if !s.source.IsLocal() {
		if err := s.reach(); err != nil {
			return err
		}
	} else if !s.task.Once() {
		s.watcher = newWatcher(s.task)
	}
	for _, folder := range s.pattern.excluded {
		if s.task.Index() > 0 {
			break
		} else if err := place.AtStart(prepare(s.disk, folder)); err != nil {
			return fmt.Errorf("cannot move files to %s: %w", s.nameOf(folder), err)
		}
	}
	return nil
}

// reach settles what the remote pattern means, and checks that its root can be read if it is there.
func (s *spout) reach() (err error) {
	s.pattern, _ = s.newPattern(func(path string) bool { // The plan found no fault in a longer glob.
		_, failure := s.disk.Stat(path)
		if outage.Is(failure) {
			err = failure
		}
		return failure == nil || err != nil
	})
	if s.pattern.excluded = s.planned.excluded; err != nil {
		return err
	}
	info, err := s.disk.Stat(s.pattern.root)
	if err == nil && s.task.Index() == 0 {
		err = checkReadable(s.disk, s.pattern.root, info)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return place.AtStart(err)
}

func checkReadable(disk filesystem.FS, path string, info fs.FileInfo) error {
	if info.IsDir() {
		_, err := disk.ReadDir(path)
		return err
	}
	file, err := disk.Open(path)
	if err != nil {
		return err
	}
	return file.Close()
}

// reportFirstLook explains a run that finds nothing new, once every task has looked.
func (s *spout) reportFirstLook() {
	look, task := &s.firstLook, s.task
	look.Lock()
	defer look.Unlock()
	look.tasks, look.anyNew, look.anyRead = look.tasks+1, look.anyNew || s.anyNew, look.anyRead || s.anyRead
	for _, f := range s.files {
		if f.seen != (filesystem.Stamp{}) && s.pattern.matches(f.path) {
			look.files, look.bytes = look.files+1, look.bytes+f.seen.Size
		}
	}
	switch path := s.nameOf(s.source.Path); {
	case look.tasks < s.plan.Parallelism || look.anyNew || s.plan.Start.Running:
	case s.plan.Clustered && s.anyListed: // This host may have none of them, and starts anew whenever its share changes.
		task.Log().Info("nothing new in this host's share of the files at " + path)
	case look.files == 0:
		task.Log().Warn(path + " matches no files" + s.pattern.nearMiss(s.disk))
	case look.bytes == 0:
		task.Log().Warn(fmt.Sprintf("nothing to read: %s matches only %s", path, english.Plural(look.files, "empty file", "")))
	case look.anyRead:
		task.Log().Warn("nothing to read: the new files at " + path + " have no records")
	default:
		task.Log().Info(fmt.Sprintf("nothing new: all that is in the %s at %s was read before. "+
			"--fresh starts over, and would apply edited code to it", english.Plural(look.files, "file", ""), path))
	}
}
