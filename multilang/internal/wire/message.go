// Package wire carries the messages of Storm's multilang protocol to and from a subprocess.
//
// It knows their two encodings and their keys, and finds them among whatever else
// the subprocess prints. What they mean is left to its callers.
package wire

import (
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/multilang/internal/process"
)

// The kinds of Message. The first two are not commands of the protocol.
const (
	Stray   = "(stray text)"
	Pid     = "(pid)"
	Emit    = "emit"
	Ack     = "ack"
	Fail    = "fail"
	Sync    = "sync"
	Log     = "log"
	Error   = "error"
	Metrics = "metrics"
)

var commands = []string{Emit, Ack, Sync, Fail, Log, Error, Metrics}

// A Message is one that a subprocess sent, with its values as msgpack whatever the serializer.
type Message struct {
	Command string
	Body    tuple.Value // All of it. For Stray, the text.

	// These are nil if they were absent or null.
	ID, Tuple, Stream, Task, Anchors tuple.Value
	NoTaskIDs                        bool

	// Arrival is set in the last message of each read.
	Arrival process.Arrival
}

// parse reads a well-formed value. It is no message unless it is a map with a command or a pid.
func parse(body tuple.Value) (m Message, ok bool) {
	if body.Kind() != tuple.Map {
		return m, false
	}
	m.Body = body
	items, n := body.Items()
	for range n {
		key, v := items.Next(), items.Next()
		if key.Kind() != tuple.Text || v.Kind() == tuple.Null {
			continue
		}
		switch string(key.Content()) {
		case "command":
			m.Command = commandName(v)
		case "pid":
			if m.Command == "" {
				m.Command = Pid
			}
		case "id":
			m.ID = v
		case "tuple":
			m.Tuple = v
		case "stream":
			m.Stream = v
		case "task":
			m.Task = v
		case "anchors":
			m.Anchors = v
		case "need_task_ids":
			m.NoTaskIDs = v.Kind() == tuple.Bool && !v.Bool()
		}
	}
	return m, m.Command != ""
}

// commandName allocates only for a command that the protocol does not have.
func commandName(v tuple.Value) string {
	for _, command := range commands {
		if v.Kind() == tuple.Text && string(v.Content()) == command {
			return command
		}
	}
	return v.String()
}

// Get returns the value of any key, or null.
func (m *Message) Get(name string) tuple.Value {
	items, n := m.Body.Items()
	for range n {
		if key, v := items.Next(), items.Next(); key.Kind() == tuple.Text && string(key.Content()) == name {
			return v
		}
	}
	return tuple.NullValue
}

// Text returns the value of a key as plain text.
func (m *Message) Text(name string) string {
	text, _ := tuple.AppendPlain(nil, m.Get(name)) // What could be spelt is all there is to show.
	return string(text)
}

// Receiver returns the task that an emit names, or 0 if it is not direct.
func (m *Message) Receiver() (int, error) {
	if m.Task == nil {
		return 0, nil
	}
	if m.Task.Kind() != tuple.Int {
		return 0, process.Violationf(`the "task" of an emit is a whole number, not %s`, m.Task)
	}
	id, _ := m.Task.Int()
	return int(id), nil
}

// EachAnchor yields the ids that an emit is anchored to, which may be one bare id.
func (m *Message) EachAnchor(yield func(id tuple.Value) bool) {
	if m.Anchors == nil {
		return
	}
	if m.Anchors.Kind() != tuple.List {
		yield(m.Anchors)
		return
	}
	for items, n := m.Anchors.Items(); n > 0 && yield(items.Next()); {
		n--
	}
}
