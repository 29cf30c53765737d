package channel

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/cockroachdb/pebble/v2/vfs"
)

const readBytes = 256 << 10

// A Reader goes through the entries that are durable. It is for one goroutine.
type Reader struct {
	// Offset is that of the next entry.
	Offset int64

	channel *Channel
	file    vfs.File
	start   int64 // Of the file's segment.
	buffer  []byte
	ahead   []byte // The part of buffer from Offset on.
}

// Damage is the error for bytes that have changed on the disk. The Reader goes on after them.
type Damage struct {
	File  string
	Bytes int64
	Data  []byte // Those of them that the file still has. They are valid until the next call.
}

func (d *Damage) Error() string {
	return fmt.Sprintf("%d bytes of the channel's file %s are damaged, and the events in them are lost", d.Bytes, d.File)
}

// NewReader starts at the first entry that has not been released.
func (c *Channel) NewReader() *Reader { return &Reader{Offset: c.released.Load(), channel: c} }

// Next returns an entry, which is valid until the next call, or io.EOF if there is none for now.
func (r *Reader) Next() ([]byte, error) {
	if r.Offset == r.channel.end.Load() {
		r.Close() // Or the file's space would not be freed when it is removed.
		return nil, io.EOF
	}
	err := r.fill(headerBytes)
	if err == nil {
		err = r.fill(int64(recordSize(r.ahead, r.Offset)))
	}
	if err != nil {
		return nil, err
	}
	_, entry, size := parseRecord(r.ahead, r.Offset)
	if size == 0 {
		return nil, r.skipDamage()
	}
	r.ahead, r.Offset = r.ahead[size:], r.Offset+int64(size)
	return entry, nil
}

// fill reads ahead by at least the given size, if the segment has that much.
func (r *Reader) fill(size int64) (err error) {
	if int64(len(r.ahead)) >= size {
		return nil
	}
	start, end := r.channel.segmentAt(r.Offset)
	if r.file == nil || r.start != start {
		r.Close()
		file, err := r.channel.Disk.Open(r.channel.segmentPath(start))
		if err != nil {
			return fmt.Errorf("cannot read the channel: %w", err)
		}
		r.file, r.start = file, start
	}
	wanted := int(min(max(size, readBytes), end-r.Offset))
	r.buffer = slices.Grow(r.buffer[:0], wanted)
	n, err := r.file.ReadAt(r.buffer[:wanted], r.Offset-start)
	if r.ahead = r.buffer[:n]; err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("cannot read the channel: %w", err)
	}
	return nil
}

func (r *Reader) skipDamage() error {
	start, end := r.channel.segmentAt(r.Offset)
	if err := r.fill(end - r.Offset); err != nil {
		return err
	}
	size := damagedBytes(r.ahead, r.Offset)
	damage := &Damage{File: r.channel.segmentPath(start), Bytes: int64(size), Data: r.ahead[:size]}
	if size == len(r.ahead) { // The file may have been cut short.
		damage.Bytes = max(damage.Bytes, end-r.Offset)
	}
	r.ahead, r.Offset = r.ahead[size:], r.Offset+damage.Bytes
	return damage
}

// Close lets go of the file. Next would open it again.
func (r *Reader) Close() {
	if r.file != nil {
		_ = r.file.Close() // It was only read.
		r.file = nil
	}
}
