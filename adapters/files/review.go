package files

import (
	"cmp"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"time"

	"github.com/topohost/topohost/adapters/internal/filesystem"
)

// A review works out which file of a log now has the content of each position, and which of the others are new.
// It changes nothing until it has seen that no file was renamed meanwhile.
type review struct {
	*spout
	log   *rotatedLog
	known bool // The log has been reviewed before.

	there  []*generation // Oldest first.
	live   *generation   // Nil if it is missing.
	tracks []*track      // The live file's comes first, if it has one.
	trail  *track        // That one.

	rotated   bool // The live file has lost content that we knew of.
	wasIntact bool // It has what was read of it, which is something.
	placed    bool // A new file has been given a position.
	holding   map[string]hold
}

// A generation is one of the files that a log has now.
type generation struct {
	logName
	path  string
	stamp filesystem.Stamp

	track   *track // Whose content it has.
	unclear bool   // It could not be read far enough to tell.
}

// A track is a position, with the name that it was last under.
type track struct {
	*file
	name     logName
	replaced bool        // It is from logRecord.Replaced.
	to       *generation // Where its content is.
}

// review moves the positions of a log to where their content is, and queues what is unread, oldest first.
func (s *spout) review(live string) (err error) {
	began, listed := time.Now(), s.rotatedOf(live)
	if len(listed) == 0 && s.logs[live] == nil {
		return nil
	}
	r := &review{spout: s, there: s.generations(live, listed), holding: map[string]hold{}}
	if r.log, r.known, err = s.loadLog(live); err != nil {
		return err
	}
	if s.logs[live] = r.log; len(r.there) > 0 && r.there[len(r.there)-1].path == live {
		r.live = r.there[len(r.there)-1]
	}
	if err := r.loadTracks(); err != nil {
		return err
	}
	r.match()
	if err := r.placeNew(); err != nil {
		return err
	}
	isStale := r.wasCut() || !maps.Equal(inodesOf(r.there), inodesOf(s.generations(live, s.rotatedOf(live))))

	const leastRest, restCost = 20 * time.Millisecond, 4
	r.log.rested = s.task.Now().Add(min(max(leastRest, restCost*time.Since(began)), longestPoll))
	if delete(s.reviews, r.log); isStale {
		r.log.listed = nil
		s.schedule(r.log, s.task.Now().Add(leastRest))
		return nil
	}
	if r.log.listed = listed; len(listed) == 0 {
		delete(s.logs, live)
	}
	return r.apply()
}

func inodesOf(all []*generation) map[string]uint64 {
	inodes := map[string]uint64{}
	for _, g := range all {
		inodes[g.path] = g.stamp.Inode
	}
	return inodes
}

// generations returns the files of a log, oldest first. One that the live name is a link to is left out.
func (s *spout) generations(live string, rotated []string) (there []*generation) {
	liveStamp, missing := s.disk.Stamp(live)
	for _, path := range rotated {
		if stamp, err := s.disk.Stamp(path); err == nil && (missing != nil || stamp.Inode != liveStamp.Inode) {
			there = append(there, &generation{logName: logNameOf(path), path: path, stamp: stamp})
		}
	}
	slices.SortStableFunc(there, func(a, b *generation) int {
		if a.kind == numberedName && b.kind == numberedName { // Some count up to the newest, and some to the oldest.
			return cmp.Or(cmp.Compare(a.stamp.Modified, b.stamp.Modified), cmp.Compare(b.number, a.number))
		}
		return cmp.Compare(a.kind, b.kind)
	})
	if missing == nil {
		there = append(there, &generation{logName: logName{kind: liveName}, path: live, stamp: liveStamp})
	}
	return there
}

// trackedPaths returns the live file's path, and those of the rotated files that have positions.
func (r *review) trackedPaths() ([]string, error) {
	paths, listed := []string{r.log.live}, map[string]bool{}
	add := func(path string) {
		if !listed[path] {
			paths, listed[path] = append(paths, path), true
		}
	}
	for _, name := range r.log.Rotated {
		add(filepath.Join(filepath.Dir(r.log.live), name))
	}
	for _, g := range r.there {
		if g.kind != datedName || listed[g.path] {
			continue
		}
		read, err := r.formsRead(g.path) // It may have been read in a datedBatch, which leaves no record.
		if err != nil {
			return nil, err
		}
		for _, path := range read {
			add(path)
		}
	}
	return paths, nil
}

func (r *review) loadTracks() error {
	paths, err := r.trackedPaths()
	if err != nil {
		return err
	}
	for _, path := range paths {
		f, known := r.files[path], true
		if f == nil {
			if f, known, err = r.loadFile(path); err != nil {
				return err
			}
		}
		// A file that was passed over is new once the pattern takes it.
		if isNew := f.PassedOver && r.pattern.matches(path); known && !isNew {
			r.tracks = append(r.tracks, &track{file: f, name: logNameOf(path)})
		}
	}
	if len(r.tracks) > 0 && r.tracks[0].path == r.log.live {
		r.trail = r.tracks[0]
		r.trail.name.kind = liveName
	}
	for _, at := range r.log.Replaced {
		r.tracks = append(r.tracks, &track{file: &file{position: at}, name: logName{kind: liveName}, replaced: true})
	}
	return nil
}

// apply stores each position under its new name.
func (r *review) apply() error {
	state, record := r.task.State(), logRecord{Unplaced: r.rotated && len(r.holding) > 0}
	var moves []*file
	for _, g := range r.there {
		if g.track == nil {
			continue
		} else if g != r.live {
			record.Rotated = append(record.Rotated, filepath.Base(g.path))
		}
		if f := g.track.file; f.path != g.path || f.key == nil {
			moves = append(moves, r.moved(g))
		} else if f.ReadAt != g.stamp && (f.Offset == 0 || g != r.live && !r.isLive(g)) { // Opening it need not bring another review.
			f.ReadAt = g.stamp
			if err := f.save(state); err != nil {
				return err
			}
		}
	}
	for _, t := range r.tracks {
		if t.replaced && t.to == nil {
			record.Replaced = append(record.Replaced, t.position)
		} else if !t.replaced && (t.to == nil || t.to.path != t.path) {
			if err := r.vacate(t); err != nil {
				return err
			}
		}
	}
	for _, f := range moves {
		if err := r.install(f); err != nil {
			return err
		}
	}
	if r.log.held = r.holding; !r.known || !reflect.DeepEqual(record, r.log.logRecord) {
		if err := saveState(state, r.log.key, &record); err != nil {
			return err
		}
	}
	return r.queueUnread()
}

// vacate clears the name of a track whose content is no longer there.
func (r *review) vacate(t *track) error {
	r.drop(t.path)
	if t == r.trail && t.to != nil {
		r.task.Log().Info(r.nameOf(t.path) + " was rotated to " + filepath.Base(t.to.path))
		f := r.newFile(t.path) // To have a position says that the log is followed.
		if r.live != nil {
			f.ReadAt = r.live.stamp
		}
		return r.install(f)
	}
	if t.to == nil && t != r.trail && r.trail != nil && t.Offset > 0 && t.Finished != t.ReadAt && !t.PassedOver {
		r.task.Log().Warn(r.nameOf(t.path) + " was removed before all of it was read")
	}
	isTaken := slices.ContainsFunc(r.there, func(g *generation) bool { return g.path == t.path })
	if t.to == nil && (t == r.trail || r.pattern.matches(t.path) && !isTaken) { // It may be delivered again.
		return nil
	}
	return r.task.State().Set(t.key, nil)
}

func (r *review) install(f *file) error {
	r.drop(f.path)
	r.files[f.path] = f
	return f.save(r.task.State())
}

// moved returns the file of a generation that has taken over a position.
func (r *review) moved(g *generation) *file {
	from, f := g.track, r.newFile(g.path)
	f.position, f.digest, f.tail, f.verified = from.position, from.digest, from.tail, from.verified
	if f.Finished = (filesystem.Stamp{}); from.Finished == from.ReadAt && isSame(from.ReadAt, g.stamp) {
		f.Finished = g.stamp
	}
	f.ReadAt = g.stamp
	return f
}

// drop forgets a file and its place in the queue.
func (r *review) drop(path string) {
	if f := r.files[path]; f != nil {
		r.unlist(f)
		r.queue, f.queued = slices.DeleteFunc(r.queue, func(queued *file) bool { return queued == f }), false
	}
}

func (r *review) queueUnread() error {
	var ours []*file
	for _, g := range r.there {
		if g.track == nil && g != r.live {
			continue
		} else if r.files[g.path] == nil && g != r.live {
			r.files[g.path] = g.track.file
		}
		if f := r.files[g.path]; f != nil && f.PassedOver {
			f.seen = g.stamp
		} else if err := r.consider(g.path, g.stamp); err != nil {
			return err
		}
		if f := r.files[g.path]; f != nil && f.queued {
			ours, f.queued = append(ours, f), false
		}
	}
	r.queue = slices.DeleteFunc(r.queue, func(f *file) bool { return !f.queued })
	for _, f := range ours {
		r.enqueue(f)
	}
	for _, h := range r.holding {
		if h.isWanted || !r.task.Once() {
			r.schedule(r.log, h.until)
		}
	}
	return nil
}
