package write

import (
	"context"
	"path/filepath"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/topohost/topohost/adapters/internal/encode"
	"github.com/topohost/topohost/adapters/internal/filesystem"
	"github.com/topohost/topohost/adapters/internal/place"
	"github.com/topohost/topohost/adapters/internal/posted"
	"github.com/topohost/topohost/adapters/internal/sink"
	"github.com/topohost/topohost/host/unstable/outage"
)

// An appender adds a checkpoint's lines to a file exactly once. The checkpoint
// records where they start, so a second delivery can see how many are there. The
// file is opened by name each time, so it may be rotated while the topology runs.
type appender struct {
	file   place.Place
	disk   filesystem.FS
	format encode.Format
}

type appendMark struct {
	Path   string `msgpack:"path"`
	Offset int64  `msgpack:"offset"`
	// Unended says that someone else left the last line without its newline. It must not swallow our first.
	Unended bool `msgpack:"unended,omitempty"`
	// Format gives a file that has been rotated since its header.
	Format encode.Format `msgpack:"format"`
}

func (a *appender) claim() (size int64, err error) {
	return sink.ClaimWithHeader(a.disk, a.file.Path, a.file.String(), &a.format, false)
}

func (a *appender) Mark(context.Context, []byte) ([]byte, error) {
	size, err := a.claim()
	if err != nil {
		return nil, err
	}
	last, err := sink.ReadPart(a.disk, a.file.Path, size-1, min(size, 1))
	if err != nil {
		return nil, err
	}
	return msgpack.Marshal(appendMark{a.file.String(), size, len(last) > 0 && last[0] != '\n', a.format})
}

func (a *appender) Deliver(_ context.Context, encodedMark, data []byte) error {
	var mark appendMark
	if err := msgpack.Unmarshal(encodedMark, &mark); err != nil || mark.Path == "" {
		return posted.ErrForeignMark
	}
	if mark.Path == a.file.String() {
		return deliver(a.disk, a.file.Path, mark, data)
	}
	earlier, err := place.Parse(mark.Path)
	if err != nil {
		return err
	}
	disk := earlier.Connect(func() bool { return false })
	defer disk.Close()
	// If the folder has been moved since, or its NameNode has, the output has moved with it.
	_, err = disk.Stat(filepath.Dir(earlier.Path))
	if outage.Is(err) && (a.file.IsLocal() || a.file.Path != earlier.Path) {
		return err
	} else if err != nil && a.file.Path != "" {
		return deliver(a.disk, a.file.Path, mark, data)
	}
	return deliver(disk, earlier.Path, mark, data)
}

func deliver(disk filesystem.FS, path string, mark appendMark, data []byte) error {
	size, err := sink.ClaimWithHeader(disk, path, mark.Path, &mark.Format, true)
	if err != nil {
		return err
	}
	if mark.Unended && size >= mark.Offset {
		data = append([]byte("\n"), data...)
	}
	return sink.AppendOnce(disk, path, size, mark.Offset, data)
}
