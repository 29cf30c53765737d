package files

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/topohost/topohost/adapters/internal/filesystem"
	"github.com/topohost/topohost/host/unstable/outage"
)

// reasonExtension is added to the name of a bad file, for the file that says what is wrong with it.
const reasonExtension = ".reason"

// A mover takes files out of the way once what was read from them is committed. The engine does that for one file at a time.
type mover struct {
	disk     filesystem.FS
	log      *slog.Logger
	stopping func() bool

	warning  rate.Sometimes
	stopSeen time.Time
	gaveUp   bool
}

// outOfTime keeps thousands of moves from holding up a stop.
func (m *mover) outOfTime() bool {
	const afterStop = 2 * time.Second
	if m.stopSeen.IsZero() && m.stopping() {
		m.stopSeen = time.Now()
	}
	if !m.gaveUp && !m.stopSeen.IsZero() && time.Since(m.stopSeen) > afterStop {
		m.gaveUp = true
		m.log.Info("the next run moves the rest of the finished files")
	}
	return m.gaveUp
}

// prepare makes a folder, and checks that files can be put in it.
func prepare(disk filesystem.FS, folder string) error {
	probe := filepath.Join(folder, ".topohost-"+rand.Text()) // Hosts in containers may all have one process ID.
	if _, err := disk.Claim(probe, true); err != nil {
		return err
	}
	return disk.Remove(probe)
}

// moveAway has f moved to folder after the next commit, with a reason if it is a bad file.
func (s *spout) moveAway(f *file, folder, reason string) {
	if f.movedAt == f.seen && !f.moveAgain.Swap(false) || !s.settled(f) {
		return
	}
	f.movedAt = f.seen
	m, read, target := s.mover, f.seen, filepath.Join(folder, s.pattern.shortName(f.path))
	s.task.AfterCommit(func() {
		if m.outOfTime() {
			return
		}
		switch err := m.move(f.path, read, target, reason); {
		case outage.Is(err):
			f.moveAgain.Store(true)
			m.warning.Do(func() { m.log.Warn("finished files will be moved later: " + err.Error()) })
		case err != nil:
			m.log.Warn(fmt.Sprintf("cannot move %s to %s, so it stays where it is: %v", f.source.File, folder, err))
		}
	})
}

// move moves the file at path to target, or to a free name like it, unless it has changed since it was read.
func (m *mover) move(path string, read filesystem.Stamp, target, reason string) error {
	if current, err := m.disk.Stamp(path); outage.Is(err) {
		return err
	} else if current != read {
		return nil // It is gone, or has more to be read first.
	}
	if err := m.disk.MakeFolder(filepath.Dir(target)); err != nil {
		return err
	}
	stem, extensions, _ := strings.Cut(filepath.Base(target), ".")
	for name, n := target, 1; ; n++ {
		if err := m.moveTo(path, name, reason); !errors.Is(err, fs.ErrExist) {
			return err
		}
		name = filepath.Join(filepath.Dir(target), strings.TrimSuffix(fmt.Sprintf("%s-%d.%s", stem, n, extensions), "."))
	}
}

// moveTo writes the reason first, so that no crash leaves a bad file without one.
func (m *mover) moveTo(path, name, reason string) error {
	if reason == "" {
		return m.disk.Move(path, name)
	}
	note := name + reasonExtension
	if _, err := m.disk.Stat(note); err == nil {
		return fs.ErrExist
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	_, err := m.disk.Claim(note, true)
	if err == nil {
		err = m.disk.Append(note, []byte(reason+"\n"))
	}
	if err == nil {
		if err = m.disk.Move(path, name); outage.Is(err) {
			return err // It may have been moved.
		}
	}
	if err != nil {
		_ = m.disk.Remove(note) // At worst it stays, and explains nothing.
	}
	return err
}
