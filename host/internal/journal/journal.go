// Package journal keeps the latest log messages and errors, for the API.
//
// Each component has rings of its own, one for each class of message, so that
// nothing chatty can push out the traceback that someone is looking for.
package journal

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/topohost/topohost/host/unstable/api"
)

const maxMessageBytes = 16 << 10

// A class is a kind of message.
type class int

const (
	logged   class = iota
	reported       // What was logged at the level of an error.
	failed         // What the host saw go wrong.
)

// A ring holds at most ringBytes, and as many entries as its class has here.
var ringEntries = [...]int{logged: 500, reported: 50, failed: 50}

const ringBytes = 512 << 10

type ringKey struct {
	component string
	class     class
}

type ring struct {
	entries []api.LogEntry
	bytes   int
}

// A Journal is safe for concurrent use. Its zero value is empty.
type Journal struct {
	mu    sync.Mutex
	last  int64
	rings map[ringKey]*ring
}

func (j *Journal) add(c class, entry api.LogEntry) {
	entry.Message = abridge(entry.Message)
	j.mu.Lock()
	defer j.mu.Unlock()
	key := ringKey{entry.Component, c}
	r := j.rings[key]
	if r == nil {
		if r = new(ring); j.rings == nil {
			j.rings = map[ringKey]*ring{}
		}
		j.rings[key] = r
	}
	j.last++
	entry.Number = j.last
	r.entries, r.bytes = append(r.entries, entry), r.bytes+len(entry.Message)
	for len(r.entries) > ringEntries[c] || r.bytes > ringBytes {
		r.bytes -= len(r.entries[0].Message)
		r.entries[0], r.entries = api.LogEntry{}, r.entries[1:]
	}
}

// abridge keeps both ends, since a traceback's last lines say the most.
func abridge(message string) string {
	if len(message) <= maxMessageBytes {
		return message
	}
	return strings.ToValidUTF8(message[:maxMessageBytes/2]+"\n…\n"+message[len(message)-maxMessageBytes/2:], "")
}

// Logs returns the messages of a component, or of all if that is empty, that came after a number. The oldest is first.
func (j *Journal) Logs(component string, after int64) []api.LogEntry {
	return j.entries(component, after, logged)
}

// Errors is Logs for errors.
func (j *Journal) Errors(component string, after int64) []api.LogEntry {
	return j.entries(component, after, reported, failed)
}

func (j *Journal) entries(component string, after int64, classes ...class) []api.LogEntry {
	found := []api.LogEntry{}
	j.mu.Lock()
	for key, r := range j.rings {
		if slices.Contains(classes, key.class) && (component == "" || component == key.component) {
			first, _ := slices.BinarySearchFunc(r.entries, after+1, func(e api.LogEntry, number int64) int { return cmp.Compare(e.Number, number) })
			found = append(found, r.entries[first:]...)
		}
	}
	j.mu.Unlock()
	slices.SortFunc(found, func(a, b api.LogEntry) int { return cmp.Compare(a.Number, b.Number) })
	return found
}
