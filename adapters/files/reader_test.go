package files

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/topohost/topohost/adapters/internal/filesystem"
)

// However reading is cut into sittings, the lines are the file's, and the position is valid for it and for no other.
func FuzzReadingResumes(f *testing.F) {
	f.Add([]byte("fig\nplum\r\n\npear and lime\ndate"), uint8(1))
	f.Add(bytes.Repeat([]byte("1234567\n"), 40), uint8(3))
	path := filepath.Join(f.TempDir(), "in.log")
	utf8, _ := findEncoding("utf-8")
	f.Fuzz(func(t *testing.T, content []byte, linesAtOnce uint8) {
		content = append([]byte("first\n"), content...) // It fixes the layout.
		var at position
		open := func(content []byte) (*reader, error) {
			if err := os.WriteFile(path, content, 0o600); err != nil {
				t.Fatal(err)
			}
			return openReader(filesystem.Local, &file{path: path, position: at, seen: filesystem.Stamp{Size: int64(len(content))}},
				utf8, make([]byte, 16), time.Time{})
		}
		var got []byte
		for status := whole; status != atEnd; {
			r, err := open(content)
			if err != nil {
				t.Fatalf("at %d: %v", at.Offset, err)
			}
			for n := 0; n <= int(linesAtOnce) && status != atEnd; n++ {
				var line []byte
				if line, status = r.next(); status == whole {
					got = append(append(got, line...), '\n')
				} else {
					got = append(got, line...)
				}
			}
			r.sum()
			r.close()
			at = r.position
		}
		if !bytes.Equal(got, content) {
			t.Fatalf("read %q", got)
		}
		if _, err := open(content[:at.Offset-1]); !errors.Is(err, errShorter) {
			t.Errorf("a copy under way: %v", err)
		}
		if _, err := open([]byte("another\n")); at.Offset >= 8 && !errors.Is(err, errDifferent) {
			t.Errorf("other content: %v", err)
		}
	})
}

func TestAFileThatIsCutAndFilledAgainIsNotReadOn(t *testing.T) {
	path, old := filepath.Join(t.TempDir(), "in.log"), bytes.Repeat([]byte("old\n"), 100)
	must(t, os.WriteFile(path, old, 0o600))
	utf8, _ := findEncoding("utf-8")
	r, err := openReader(filesystem.Local, &file{path: path, seen: filesystem.Stamp{Size: int64(len(old))}}, utf8, make([]byte, 16), time.Time{})
	must(t, err)
	defer r.close()
	must(t, os.WriteFile(path, bytes.Repeat([]byte("new\n"), 100), 0o600))
	for line, status := r.next(); status != atEnd; line, status = r.next() {
		if string(line) != "old" {
			t.Fatalf("read %q at %d", line, r.Offset)
		}
	}
	if r.Offset != 16 || !errors.Is(r.err, errChanged) {
		t.Errorf("it ended at %d with %v", r.Offset, r.err)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
