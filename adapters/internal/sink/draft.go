package sink

import (
	"cmp"
	"io"
	"path/filepath"

	"github.com/cockroachdb/pebble/v2"
	"github.com/zeebo/xxh3"

	"github.com/topohost/topohost/adapters/internal/encode"
	"github.com/topohost/topohost/adapters/internal/filesystem"
)

// A rename is the step that puts a whole draft in its place, and what follows for the ledger.
type rename struct {
	From, To string // With their prefix.
	Print    fingerprint

	Part         *part  // For a rotated file.
	SpoolEnd     []byte // The draft holds the spool up to this key,
	SpoolBytes   int64  // which is this much of it.
	Shown        string // For a keyed file.
	SeenByColumn map[string]encode.Seen
}

// draftPath is hidden from the files spout, and from readers of a folder of Parquet files.
func (s *Sink) draftPath() string { return s.beside("." + filepath.Base(s.Path) + ".topohost") }

// beginDraft makes an empty one, in place of any that a crash has left.
func (s *Sink) beginDraft() error {
	err := s.remove(s.draftPath())
	if err == nil {
		_, err = s.Disk.Claim(s.draftPath(), false)
	}
	return err
}

// draft makes a durable file of what fill writes.
func (s *Sink) draft(fill func(io.Writer) error) (fingerprint, error) {
	if err := s.beginDraft(); err != nil {
		return fingerprint{}, err
	}
	file := &draftFile{disk: s.Disk, path: s.draftPath(), hash: xxh3.New()}
	err := fill(file)
	if err == nil {
		err = file.flush()
	}
	if err = cmp.Or(file.err, err); err != nil {
		_ = s.Disk.Remove(file.path) // It may be what has filled the disk. The next draft removes it too.
	}
	return fingerprint{file.size, file.hash.Sum64()}, err
}

type draftFile struct {
	disk    filesystem.FS
	path    string
	hash    *xxh3.Hasher
	size    int64
	waiting []byte
	err     error // Kept as it is, so that a server that is away is waited for.
}

func (f *draftFile) Write(data []byte) (int, error) {
	const appendBytes = 8 << 20 // Each append is synced.
	if f.waiting = append(f.waiting, data...); len(f.waiting) < appendBytes {
		return len(data), nil
	}
	return len(data), f.flush()
}

func (f *draftFile) flush() error {
	if f.err == nil {
		f.err = f.disk.Append(f.path, f.waiting)
	}
	_, _ = f.hash.Write(f.waiting) // It cannot fail.
	f.size, f.waiting = f.size+int64(len(f.waiting)), f.waiting[:0]
	return f.err
}

// install puts the draft in place of path, and the ledger up to date.
func (s *Sink) install(path string, r rename) error {
	r.From, r.To = s.Prefix+s.draftPath(), s.Prefix+path
	next := s.ledger.progress
	next.Renaming = &r
	if err := s.ledger.commit(next, nil); err != nil {
		return err
	}
	if err := s.Disk.Replace(s.draftPath(), path); err != nil {
		return err
	}
	return s.renamed(&r)
}

// settleRename finds out whether a rename that was cut short has happened. The
// draft tells, even if the file has been moved away since. If it has not, it is forgotten.
func (s *Sink) settleRename() (err error) {
	r := s.ledger.Renaming
	if r == nil || s.Path == "" {
		return nil
	}
	var happened bool
	if r.From == s.Prefix+s.draftPath() {
		var size int64
		size, err = sizeOf(s.Disk, s.draftPath())
		happened = size < 0
	} else { // The folder has moved, or the path was edited. What is not in the new place is written there.
		var now fingerprint
		now, err = s.wholePrint(s.beside(filepath.Base(r.To)))
		happened = now == r.Print
	}
	if err != nil {
		return err
	} else if happened {
		return s.renamed(r)
	}
	next := s.ledger.progress
	next.Renaming = nil
	return s.ledger.commit(next, nil)
}

func (s *Sink) renamed(r *rename) error {
	next := s.ledger.progress
	next.Renaming, next.Spooled = nil, next.Spooled-r.SpoolBytes
	if s.ledger.dropped.Add(r.SpoolBytes); r.SpoolBytes > 0 {
		next.SpoolStart = r.SpoolEnd
	}
	if r.Part != nil {
		next.Newest, next.Seen = *r.Part, r.SeenByColumn
	} else if r.Shown != "" {
		next.Shown, next.Path, next.Written = r.Shown, s.Prefix+s.Path, r.Print
	}
	return s.ledger.commit(next, func(batch *pebble.Batch) (err error) {
		if r.Part != nil {
			err = s.ledger.record(batch, r.Part)
		}
		if r.SpoolBytes > 0 && err == nil {
			err = s.ledger.unspool(batch, r.SpoolEnd)
		}
		return err
	})
}

// wholePrint has the Size -1 for a file that is not there.
func (s *Sink) wholePrint(path string) (fingerprint, error) {
	size, err := sizeOf(s.Disk, path)
	if size < 0 || err != nil {
		return fingerprint{Size: size}, err
	}
	file, err := s.Disk.Open(path)
	if err != nil {
		return fingerprint{}, err
	}
	defer file.Close()
	hash := xxh3.New()
	_, err = io.CopyBuffer(hash, io.NewSectionReader(file, 0, size), make([]byte, 1<<20))
	return fingerprint{size, hash.Sum64()}, err
}
