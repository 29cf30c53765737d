// Package library follows the files of a bolt's policies, and changes them for the API.
//
// It looks at them in turn. Unlike the system's notifications, that works through links and on shared folders.
package library

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/topohost/topohost/host/internal/cep/policy"
	"github.com/topohost/topohost/host/unstable/retry"
)

// maxPolicies is the most that one bolt has.
const maxPolicies = 10_000

// interval is short enough for a change that has to be seen twice to take effect within a second.
const interval = 150 * time.Millisecond

// An Entry is a policy as it was last read. It has a Policy or a Fault.
type Entry struct {
	Name, Path, Text string
	Policy           *policy.Policy
	Fault            error
	version          os.FileInfo
}

// A Library is a folder of policies, or one file, or one fixed text. It is safe for concurrent use.
type Library struct {
	path   string
	folder bool

	// writing is held while files are read or changed, and mu only for a moment, so that a long parse keeps no bolt waiting.
	writing sync.Mutex
	mu      sync.Mutex
	entries map[string]Entry
	changes atomic.Int64
	accept  func(*policy.Policy) error
	wake    func()
}

// Fixed returns a library that never changes.
func Fixed(entry Entry) *Library { return &Library{entries: map[string]Entry{entry.Name: entry}} }

// Open reads a folder or a file.
func Open(path string, folder bool) (*Library, error) {
	l := &Library{path: path, folder: folder, entries: map[string]Entry{}}
	files, err := l.list()
	for name, f := range files {
		l.entries[name] = l.read(name, f)
	}
	return l, err
}

// Entries returns them in order of name.
func (l *Library) Entries() []Entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.SortedFunc(maps.Values(l.entries), func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
}

// Changes counts those that the Entries have had.
func (l *Library) Changes() int64 { return l.changes.Load() }

// Restrict makes a fault of what accept refuses, now and later.
func (l *Library) Restrict(accept func(*policy.Policy) error) {
	l.accept = accept
	for name, entry := range l.entries {
		l.entries[name] = l.vet(entry)
	}
}

func (l *Library) vet(entry Entry) Entry {
	if entry.Fault == nil && l.accept != nil {
		if entry.Fault = l.accept(entry.Policy); entry.Fault != nil {
			entry.Policy = nil
		}
	}
	return entry
}

type file struct {
	path    string
	version os.FileInfo
}

func (l *Library) list() (map[string]file, error) {
	files := map[string]file{}
	if !l.folder {
		version, err := os.Stat(l.path)
		if err == nil {
			files[policy.NameOf(l.path)] = file{l.path, version}
		}
		return files, err
	}
	listed, err := os.ReadDir(l.path)
	for _, item := range listed {
		name, path := policy.NameOf(item.Name()), filepath.Join(l.path, item.Name())
		if strings.HasPrefix(item.Name(), ".") || !strings.EqualFold(filepath.Ext(path), policy.Extension) {
			continue
		} else if other, twice := files[name]; twice {
			return nil, fmt.Errorf("%s and %s would be the same policy", other.path, path)
		} else if len(files) == maxPolicies {
			return nil, fmt.Errorf("%s has more than %d policies, which is the limit", l.path, maxPolicies)
		} else if version, err := os.Stat(path); err == nil && version.Mode().IsRegular() {
			files[name] = file{path, version}
		}
	}
	return files, err
}

func (l *Library) read(name string, f file) Entry {
	entry := Entry{Name: name, Path: f.path, version: f.version}
	if entry.Text, entry.Fault = policy.ReadText(f.path); entry.Fault == nil {
		entry.Policy, entry.Fault = policy.Parse(name, filepath.Base(f.path), entry.Text)
	}
	return l.vet(entry)
}

// put with a nil entry removes one.
func (l *Library) put(name string, entry *Entry) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if delete(l.entries, name); entry != nil {
		l.entries[name] = *entry
	}
	if l.changes.Add(1); l.wake != nil {
		l.wake()
	}
}

// Follow calls wake after each change, until ctx ends. While the files cannot be listed nothing changes, and warn is told once.
func (l *Library) Follow(ctx context.Context, wake func(), warn func(error)) {
	l.mu.Lock()
	l.wake = wake
	l.mu.Unlock()
	var before map[string]file
	for failing := false; l.path != "" && retry.Sleep(ctx, interval) == nil; {
		l.writing.Lock()
		now, err := l.list()
		if err == nil {
			l.settle(before, now)
		} else if now = nil; !failing {
			warn(err)
		}
		l.writing.Unlock()
		before, failing = now, err != nil
	}
}

// settle takes up what two looks agree on. A file that is being saved may be half written, or gone for a moment.
func (l *Library) settle(before, now map[string]file) {
	if before == nil {
		return
	}
	for name, f := range now {
		if same(f.version, before[name].version) && !same(f.version, l.entries[name].version) {
			l.put(name, new(l.read(name, f)))
		}
	}
	for name := range l.entries {
		if now[name].version == nil && before[name].version == nil {
			l.put(name, nil)
		}
	}
}

func same(a, b os.FileInfo) bool {
	return b != nil && os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime()) && a.Mode() == b.Mode()
}
