package files

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"github.com/topohost/topohost/host/tuple"
)

// A rotatedLog is a live file and those in its folder that are named as its rotations.
// They belong to one task, so that a position can pass from one to another within a checkpoint.
type rotatedLog struct {
	live string
	key  tuple.Key
	logRecord

	listed []string        // The rotated files at the last review.
	held   map[string]hold // Those of them that may be copies under way.
	rested time.Time       // Changes do not bring a review before then.
}

// A logRecord is the spout's state for a rotatedLog, besides the positions of its files.
type logRecord struct {
	Rotated []string `msgpack:"rotated"` // The names of those that have positions.
	// Replaced are the last positions in content that the live file no longer has. Its rotated file may yet appear.
	Replaced []position `msgpack:"replaced,omitempty"`
	// Unplaced says that the log was rotated, and not all the new files have been given positions.
	Unplaced bool `msgpack:"unplaced,omitempty"`
}

// followsRotation is false where no writer rotates. Files are then shared among tasks whatever their names.
func (s *spout) followsRotation() bool { return s.holds != parquetFormat && s.source.IsLocal() }

func (s *spout) logNameOf(path string) logName {
	if s.followsRotation() {
		if name := logNameOf(path); !s.batch.has(name, path) {
			return name
		}
	}
	return logName{live: path, plain: path, kind: liveName}
}

// stateKey returns the key of a file's position. That of a rotated file starts with its live file's, and so has the same task.
func (s *spout) stateKey(path string) tuple.Key {
	if name := logNameOf(path); name.kind != liveName && s.followsRotation() {
		return tuple.AppendText(s.stateKey(name.live), []byte(filepath.Base(path)))
	}
	return tuple.TextKey(s.keyOf(path))
}

// loadLog returns the log of a live file, and whether it has ever been reviewed.
func (s *spout) loadLog(live string) (l *rotatedLog, known bool, err error) {
	if l = s.logs[live]; l == nil {
		l = &rotatedLog{live: live, key: tuple.AppendNull(s.stateKey(live))}
	}
	l.logRecord = logRecord{}
	known, err = loadState(s.task.State(), l.key, &l.logRecord)
	return l, known, err
}

// suspect has a log reviewed soon, if it is this task's and the pattern takes it or the rotated file at path.
func (s *spout) suspect(live, path string) {
	l := s.logs[live]
	if l == nil {
		key := s.stateKey(live)
		if !s.task.Owns(key) || s.batch.covers(logNameOf(path)) || !s.pattern.matches(live) && !s.pattern.matches(path) {
			return
		}
		l = &rotatedLog{live: live, key: tuple.AppendNull(key)}
		s.logs[live] = l
	}
	s.schedule(l, l.rested)
}

func (s *spout) schedule(l *rotatedLog, at time.Time) {
	if now := s.task.Now(); at.Before(now) {
		at = now
	}
	if due, has := s.reviews[l]; !has || at.Before(due) {
		s.reviews[l] = at
	}
}

// reviewDue reviews the logs whose time has come, in order of name.
func (s *spout) reviewDue() error {
	var lives []string
	for l, due := range s.reviews {
		if !s.task.Now().Before(due) {
			lives = append(lives, l.live)
		}
	}
	slices.Sort(lives)
	for _, live := range lives {
		if err := s.review(live); err != nil {
			return err
		}
	}
	return nil
}

// pollLogs is poll for rotated files, which are in the folders that the listing has been to.
func (s *spout) pollLogs(found *listing) error {
	if !s.followsRotation() {
		return nil
	} else if s.task.Once() && !s.plan.Clustered {
		if err := s.chooseBatch(found.paths); err != nil {
			return err
		}
	}
	folders := found.folders
	for _, path := range found.paths {
		folders[filepath.Dir(path)] = true
	}
	if len(folders) == 0 && s.pattern.glob == "" { // The one file may have just been renamed.
		folders[filepath.Dir(s.pattern.root)] = true
	}
	for folder := range s.folders {
		if !folders[folder] {
			delete(s.folders, folder)
		}
	}
	for folder := range folders {
		for live, paths := range s.rotatedIn(folder) {
			if l := s.logs[live]; l == nil || !slices.Equal(l.listed, paths) {
				s.suspect(live, paths[max(0, slices.IndexFunc(paths, s.pattern.matches))])
			}
		}
	}
	return s.reviewDue()
}

// A folderView has the rotated names in a folder, sorted, by their live files. It spares a listing for each log.
type folderView struct {
	logs    map[string][]string
	sign    sign
	since   time.Time // When the folder was first seen with that sign.
	trusted bool
}

// rotatedOf returns the paths that are named as rotations of a file.
func (s *spout) rotatedOf(live string) []string {
	if !s.followsRotation() {
		return nil
	}
	return s.rotatedIn(filepath.Dir(live))[live]
}

// rotatedIn finds none in a folder that cannot be listed.
func (s *spout) rotatedIn(folder string) map[string][]string {
	info, _ := s.disk.Stat(folder)
	view := s.folders[folder]
	if view == nil || view.sign != signOf(info) {
		view = &folderView{sign: signOf(info), since: time.Now()}
		s.folders[folder] = view
	} else if view.trusted {
		return view.logs
	}
	// A change within one tick of the file system's clock leaves the folder's time as it was.
	tick := 50 * time.Millisecond
	if view.sign.modified%int64(time.Second) == 0 {
		tick = 2 * time.Second
	}
	trusted := time.Since(view.since) > tick
	entries, err := s.disk.ReadDir(folder)
	view.logs, view.trusted = map[string][]string{}, trusted && (err == nil || errors.Is(err, fs.ErrNotExist))
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		if name := logNameOf(path); name.kind != liveName && !entry.IsDir() && !s.batch.covers(name) {
			view.logs[name.live] = append(view.logs[name.live], path)
		}
	}
	return view.logs
}

// followRotation is for a file that may not be the one that was read. It reports whether f is still to be read as it is.
func (s *spout) followRotation(f *file) (stays bool, err error) {
	lives, before := []string{f.path}, f.seen
	if name := s.logNameOf(f.path); name.kind != liveName {
		lives = append(lives, name.live)
	}
	for _, live := range lives {
		if err := s.review(live); err != nil || s.files[f.path] != f {
			return false, err
		} else if l := s.logs[live]; l != nil && l.listed == nil { // Its files were being renamed.
			s.unsettled[f] = s.reviews[l]
			return false, nil
		}
	}
	return f.seen.Inode == before.Inode, nil
}

// keepReplaced notes a position that is about to be given up.
func (s *spout) keepReplaced(f *file) error {
	const mostKept = 2
	if f.Offset == 0 || !s.followsRotation() {
		return nil
	}
	l, _, err := s.loadLog(f.path)
	if err != nil {
		return err
	}
	l.Replaced = append(l.Replaced[max(0, len(l.Replaced)-mostKept+1):], f.position)
	return saveState(s.task.State(), l.key, &l.logRecord)
}
