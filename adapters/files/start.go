package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/topohost/topohost/adapters/internal/filesystem"
	"github.com/topohost/topohost/adapters/internal/outage"
	"github.com/topohost/topohost/host/component"
)

func (d *definition) OpenSpout(_ context.Context, task component.Task) (component.Spout, error) {
	d.makeMover.Do(func() {
		d.mover = &mover{disk: d.source.connect(task.Stopping), log: task.Log(), stopping: task.Stopping}
		d.mover.warning.Interval = 30 * time.Second
	})
	s := &spout{
		definition: d, task: task, disk: d.source.connect(task.Stopping), pattern: d.planned, terms: d.describeTerms(),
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
	if !s.source.isLocal() {
		if err := s.reach(); err != nil {
			return err
		}
	} else if !s.task.Once() {
		s.watcher = newWatcher(s.task)
	}
	for _, folder := range s.pattern.excluded {
		if s.task.Index() > 0 {
			break
		} else if err := atStart(prepare(s.disk, folder)); err != nil {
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
	return atStart(err)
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
