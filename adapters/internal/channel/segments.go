package channel

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/topohost/topohost/host/unstable/durable"
)

const (
	segmentSuffix = ".events"
	sendersName   = "senders"
)

func (c *Channel) segmentPath(start int64) string {
	return c.Disk.PathJoin(c.Folder, fmt.Sprintf("%020d%s", start, segmentSuffix))
}

func (c *Channel) activeBytes() int64 { return c.end.Load() - c.segments[len(c.segments)-1] }

// BytesIn returns the size of the entries in a channel that is not open. Some at its start may have been released.
func BytesIn(disk vfs.FS, folder string) (size int64) {
	names, _ := disk.List(folder) // There is none before the first run.
	for _, name := range names {
		if info, err := disk.Stat(disk.PathJoin(folder, name)); err == nil && strings.HasSuffix(name, segmentSuffix) {
			size += info.Size()
		}
	}
	return size
}

func (c *Channel) recover(position int64) error {
	names, err := c.Disk.List(c.Folder)
	if err != nil {
		return err
	}
	for _, name := range names {
		if digits, is := strings.CutSuffix(name, segmentSuffix); is {
			if start, err := strconv.ParseInt(digits, 10, 64); err == nil {
				c.segments = append(c.segments, start)
			}
		}
	}
	slices.Sort(c.segments)
	saved, err := c.readDurably(c.Disk.PathJoin(c.Folder, sendersName))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	c.senders.load(saved)
	end := position
	if len(c.segments) > 0 {
		if end, err = c.recoverLast(); err != nil {
			return err
		}
		position = max(position, c.segments[0])
	}
	c.released.Store(position)
	c.end.Store(max(end, position))
	if err := c.startSegment(); err != nil {
		return err
	}
	return c.removeReleased()
}

// recoverLast returns the end of the last sound record. Damage before that is for the Reader to report.
func (c *Channel) recoverLast() (end int64, err error) {
	start := c.segments[len(c.segments)-1]
	data, err := c.readDurably(c.segmentPath(start))
	sound := 0
	for at := 0; at < len(data); {
		if sequence, _, size := parseRecord(data[at:], start+int64(at)); size > 0 {
			c.senders.note(sequence)
			at += size
			sound = at
		} else {
			at += damagedBytes(data[at:], start+int64(at))
		}
	}
	c.TornBytes = len(data) - sound
	return start + int64(sound), err
}

// readDurably also syncs the file, since a process that was killed may have left it in the cache alone.
func (c *Channel) readDurably(path string) ([]byte, error) {
	file, err := c.Disk.Open(path)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(file)
	return data, errors.Join(err, file.Sync(), file.Close())
}

// startSegment saves the senders first, so that only the last segment can have sequences that their file lacks.
func (c *Channel) startSegment() error {
	c.closeActive()
	if err := c.saveSenders(); err != nil {
		return err
	}
	end := c.end.Load()
	file, err := c.Disk.Create(c.segmentPath(end), vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	c.mu.Lock()
	c.segments = slices.Compact(append(c.segments, end))
	c.mu.Unlock()
	if err := durable.SyncFolder(c.Disk.OpenDir, c.Folder); err != nil {
		return errors.Join(err, file.Close())
	}
	c.active = file
	return nil
}

func (c *Channel) closeActive() {
	if c.active != nil {
		_ = c.active.Close() // All of it that counts has been synced.
		c.active = nil
	}
}

func (c *Channel) saveSenders() error {
	if !c.senders.changed {
		return nil
	}
	path := c.Disk.PathJoin(c.Folder, sendersName)
	file, err := c.Disk.Create(path+".new", vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	_, err = file.Write(c.senders.encode())
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = c.Disk.Rename(path+".new", path)
	}
	if err == nil {
		err = durable.SyncFolder(c.Disk.OpenDir, c.Folder)
	}
	c.senders.changed = err != nil
	return err
}

// removeReleased needs no sync: a segment that comes back after a crash is behind the position.
func (c *Channel) removeReleased() error {
	for len(c.segments) > 1 && c.segments[1] <= c.released.Load() {
		if err := c.Disk.Remove(c.segmentPath(c.segments[0])); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		c.mu.Lock()
		c.segments = c.segments[1:]
		c.mu.Unlock()
	}
	return nil
}

// segmentAt returns the bounds of what is durable of the segment that has offset.
func (c *Channel) segmentAt(offset int64) (start, end int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	next, _ := slices.BinarySearch(c.segments, offset+1)
	if next < len(c.segments) {
		return c.segments[next-1], c.segments[next]
	}
	return c.segments[next-1], c.end.Load()
}
