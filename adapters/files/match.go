package files

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"time"

	"github.com/topohost/topohost/adapters/internal/filesystem"
)

// A copy that a rotation makes is there beside its source until it is whole and synced. One that is still there
// after it has been quiet for leastHold, or that goes on growing for longestHold, is a file of its own.
const (
	leastHold   = 5 * time.Second
	longestHold = 10 * time.Minute
)

// A hold keeps a new file from being read.
type hold struct {
	stamp        filesystem.Stamp
	since, until time.Time
	isWanted     bool // It will be read if it stays.
}

// isSame is equality for a file that may have been renamed.
func isSame(a, b filesystem.Stamp) bool {
	a.Changed = b.Changed
	return a == b
}

// match finds the content of each track. The surest signs come first, since files may have equal content.
func (r *review) match() {
	byPath, byInode := map[string]*generation{}, map[uint64]*generation{}
	for _, g := range r.there {
		byPath[g.path], byInode[g.stamp.Inode] = g, g
	}
	each := func(find func(t *track) *generation) {
		for _, t := range r.tracks {
			if t.to != nil {
				continue
			} else if t.to = find(t); t.to != nil {
				t.to.track = t
			}
		}
	}
	each(func(t *track) *generation { return r.renamed(t, byInode[t.ReadAt.Inode]) })
	each(func(t *track) *generation { return r.unchanged(t, byPath[t.path]) })
	each(r.copiedAndRefilled)
	each(func(t *track) *generation {
		if g := byPath[t.path]; g != nil && g.track == nil && t.Offset > 0 && r.has(g, t) == nil {
			return g
		}
		return nil
	})
	each(r.copied)
	each(r.copiedInPart)

	r.rotated = r.log.Unplaced
	for _, t := range r.tracks {
		if t == r.trail && t.Offset == 0 { // Any content is that of a file from which nothing was read.
			r.rotated = r.rotated || r.live == nil || t.ReadAt.Inode != 0 && t.ReadAt.Inode != r.live.stamp.Inode
		} else if t == r.trail {
			r.wasIntact = t.to != nil && t.to == r.live
			r.rotated = r.rotated || !r.wasIntact
		} else if t.to == nil && t.Offset == 0 && !t.PassedOver { // It was to be read, and is among the new ones.
			r.rotated = true
		}
	}
	// What is left under its own name is found to be replaced when it is opened.
	each(func(t *track) *generation {
		if g := byPath[t.path]; g != nil && g.track == nil && (t == r.trail || r.isLive(g) || t.Offset > 0 && !t.PassedOver && !r.shifts(t)) {
			return g
		}
		return nil
	})
}

// shifts reports whether a track's name passes from one file to the next.
func (r *review) shifts(t *track) bool { return t.name.kind == numberedName && r.trail != nil }

// isLive reports whether a file with a rotated name has rotated files of its own. Their review looks after it.
func (r *review) isLive(g *generation) bool { return len(r.rotatedOf(g.path)) > 0 }

// renamed checks the file that has a track's inode, which may have been given to a new file.
func (r *review) renamed(t *track, g *generation) *generation {
	switch {
	case g == nil || g.track != nil || g.path == t.path || t.replaced && g == r.live:
	case t.PassedOver && (g == r.live || r.pattern.matches(g.path)):
	case isSame(t.ReadAt, g.stamp), t.Offset > 0 && (r.mayBecome(t, g) || g == r.live && r.trail != nil && r.trail.to != nil) && r.has(g, t) == nil:
		return g
	}
	return nil
}

func (r *review) unchanged(t *track, g *generation) *generation {
	if g == nil || g.track != nil || g.stamp != t.ReadAt && !r.isRemounted(t, g) {
		return nil
	}
	return g
}

// isRemounted reports whether g is a track's file as another host sees it, whose mount may number the files itself.
func (r *review) isRemounted(t *track, g *generation) bool {
	return g.stamp.Size == t.ReadAt.Size && g.stamp.Modified == t.ReadAt.Modified && t.Offset > 0 && r.has(g, t) == nil
}

// mayBecome reports whether a rotation could put a track's content in g. Otherwise, equal content is chance.
func (r *review) mayBecome(t *track, g *generation) bool {
	switch {
	case g == r.live || t.PassedOver && r.pattern.matches(g.path):
		return false
	case t == r.trail && r.live == nil && r.archiveFolder != "" && t.Finished == t.ReadAt: // It has been archived.
		return false
	case t.name.kind == liveName || t.name.plain == g.plain:
		return true
	}
	return t.name.kind == numberedName && g.kind == numberedName && g.number >= t.name.number &&
		(r.trail != nil || g.stamp.Modified == t.ReadAt.Modified)
}

// copiedAndRefilled is for a live file that was copied, and has again begun with what was read of it, such as a header.
func (r *review) copiedAndRefilled(t *track) *generation {
	if t != r.trail || t.Offset == 0 || r.live == nil {
		return nil
	}
	for _, g := range r.there {
		if g.track == nil && r.mayBecome(t, g) && !r.isCopy(g) && r.has(g, t) == nil {
			return g
		}
	}
	return nil
}

// copied finds the oldest file that starts with what was read. A copy that was passed over is the last resort.
func (r *review) copied(t *track) *generation {
	if t.Offset == 0 {
		return nil
	}
	for _, g := range r.there {
		if g.track == nil && r.mayBecome(t, g) && r.has(g, t) == nil {
			return g
		}
	}
	for _, g := range r.there {
		if g.track != nil && g.track.IsCopy && !t.PassedOver && r.mayBecome(t, g) && r.has(g, t) == nil {
			return g
		}
	}
	return nil
}

// copiedInPart is for a live file from which more was read than its copy got before it was cut. All of the copy has been read.
func (r *review) copiedInPart(t *track) *generation {
	if t != r.trail || t.Offset == 0 || r.live == nil || r.live.stamp.Inode != t.ReadAt.Inode {
		return nil
	}
	oldest := slices.IndexFunc(r.there, func(g *generation) bool { return g.track == nil && r.mayBecome(t, g) && g.stamp.Size > 0 })
	if oldest < 0 || !errors.Is(r.has(r.there[oldest], t), errShorter) {
		return nil
	}
	g := r.there[oldest]
	read := r.survey(g, t.Offset)
	read.Layout, read.Header, read.Lines = t.Layout, t.Header, t.Lines
	t.file = &file{path: t.path, key: t.key, position: read}
	return g
}

// placeNew gives each file that has no track a position at its start, or passes it over, or holds it.
func (r *review) placeNew() error {
	for _, g := range r.there {
		if g.track != nil || g == r.live {
			continue
		}
		isCopy := g.stamp.Size > 0 && r.isCopy(g)
		isWanted := r.pattern.matches(g.path) || r.trail != nil && (r.rotated || !isCopy && r.trail.couldMiss(g.stamp))
		if (isCopy || g.unclear) && r.hold(g, isWanted) {
			continue
		}
		if r.placed = true; isWanted && r.resumes(g) {
			continue
		}
		// Its own position is still there if it is being delivered again.
		f, _, err := r.loadFile(g.path)
		if err != nil {
			return err
		}
		switch {
		case !isWanted:
			f = &file{position: r.survey(g, readBytes)}
			f.PassedOver, f.IsCopy = true, isCopy
		case f.PassedOver || f.Offset == 0 || slices.Contains(r.log.Rotated, filepath.Base(g.path)):
			f = new(file)
		}
		g.track = &track{file: f, name: g.logName, to: g}
	}
	return nil
}

// resumes gives g the track that has been waiting at its start, if there is one.
func (r *review) resumes(g *generation) bool {
	for _, t := range r.tracks {
		if t.to == nil && t.path == g.path && t.Offset == 0 && !t.PassedOver {
			t.to, g.track = g, t
		}
	}
	return g.track != nil
}

// wasCut reports whether the live file has been cut since it was matched, so that its copy would have passed for a new file.
func (r *review) wasCut() bool {
	return r.placed && r.wasIntact && r.has(r.live, r.trail) != nil && !r.live.unclear
}

// couldMiss reports whether a rotated file may be from a time when nothing had been read from the live one, which then leaves no sign.
func (t *track) couldMiss(rotated filesystem.Stamp) bool {
	return t.Offset == 0 || t.Unread[0] <= rotated.Modified && rotated.Modified <= t.Unread[1]
}

// hold reports whether it is too soon to say what g is.
func (r *review) hold(g *generation, isWanted bool) bool {
	now := r.task.Now()
	h, had := r.log.held[g.path]
	if h.since = cmp.Or(h.since, now); !had || h.stamp != g.stamp {
		quiet := time.Unix(0, max(g.stamp.Modified, g.stamp.Changed))
		if now.Before(quiet) {
			quiet = now
		}
		h.stamp, h.until = g.stamp, quiet.Add(max(r.settle, leastHold))
	}
	if !now.Before(h.until) || now.Sub(h.since) > max(r.settle, longestHold) {
		return false
	}
	if h.isWanted = isWanted; isWanted && r.task.Once() && now.Sub(h.since) > max(mostSettles*r.settle, 2*leastHold) {
		r.task.Log().Warn(r.nameOf(g.path) + " is still being written; the next run reads it")
		h.isWanted = false
	}
	r.holding[g.path] = h
	return true
}

// openAt opens g as it is now, at the position that f has.
func (r *review) openAt(g *generation, f *file, buffer []byte) (opened *reader, err error) {
	f.path = g.path
	if f.seen, err = r.disk.Stamp(g.path); err == nil {
		opened, err = openReader(r.disk, f, r.encoding, buffer, r.task.Now())
	}
	if err != nil && !errors.Is(err, errShorter) && !errors.Is(err, errDifferent) {
		g.unclear = true
	}
	return opened, err
}

// has returns nil if g starts with what was read of t.
func (r *review) has(g *generation, t *track) error {
	opened, err := r.openAt(g, &file{position: t.position, digest: t.digest, tail: t.tail, verified: t.verified}, r.readBuffer())
	if err == nil {
		opened.close()
	}
	return err
}

// survey returns the position after the first bytes of g, or after as many as can be read.
func (r *review) survey(g *generation, most int64) position {
	opened, err := r.openAt(g, new(file), r.readBuffer())
	if err != nil {
		return position{}
	}
	defer opened.close()
	for opened.take(len(opened.buffer)); opened.err == nil && opened.Offset < most; opened.take(len(opened.buffer)) {
		opened.fill()
	}
	opened.sum()
	return opened.position
}

// isCopy reports whether g may be a copy under way: of the file that it is the compressed form of, or of the live one.
func (r *review) isCopy(g *generation) bool {
	if g.plain != g.path && slices.ContainsFunc(r.there, func(other *generation) bool { return other.path == g.plain }) {
		return true
	} else if r.live == nil {
		return false
	}
	theirs, err := r.openAt(g, new(file), r.readBuffer())
	if err != nil {
		return false
	}
	defer theirs.close()
	if len(theirs.buffer) == 0 && errors.Is(theirs.err, io.EOF) {
		return false
	}
	ours, err := r.openAt(r.live, new(file), make([]byte, readBytes))
	if err != nil {
		return false
	}
	defer ours.close()
	isCopy := bytes.HasPrefix(ours.buffer, theirs.buffer)
	if size := theirs.seen.Size; isCopy && g.plain == g.path && size > readBytes {
		isCopy = bytes.Equal(theirs.bytesBefore(size), ours.bytesBefore(size))
	}
	return isCopy
}
