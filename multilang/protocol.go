// Package multilang runs components as subprocesses.
//
// It speaks the batch protocol of docs/protocol.md, which Storm's handshake offers
// to a child. It decides whose fault a failure is: the tuple's, the bolt's or the
// world's. A child that dies is restarted alone, and nothing upstream is repeated.
package multilang

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strconv"
	"sync"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/multilang/internal/process"
)

const (
	protocolVersion = 1
	// maxMessageBytes bounds what a child may send at once, and so all that one step may emit.
	maxMessageBytes = 128 << 20
	frameHeader     = 4
)

// A codec is how the messages after the handshake are encoded.
type codec string

const (
	msgpackCodec codec = "msgpack"
	jsonCodec    codec = "json"
)

// handshake returns Storm's first message, with the offer of the batch protocol.
func handshake(plan *component.Plan, taskID int, codecs []codec, watch bool) []byte {
	components := map[string]string{}
	for name, ids := range plan.TaskIDs {
		for _, id := range ids {
			components[strconv.Itoa(id)] = name
		}
	}
	conf := map[string]any{"topology.name": plan.Topology}
	for _, member := range plan.Config.Entries() {
		conf[member.Key.Text] = json.RawMessage(member.Value.AppendJSON(nil))
	}
	text, _ := json.Marshal(map[string]any{ // All of it is plain data.
		"conf":    conf,
		"context": map[string]any{"taskid": taskID, "componentid": plan.Name, "task->component": components},
		"batch":   map[string]any{"version": protocolVersion, "codecs": codecs, "max_message": maxMessageBytes, "watch": watch},
	})
	return append(text, "\nend\n"...)
}

// A choice is how a child takes up the offer.
type choice struct {
	Version      int
	Codec        codec
	StartsSlowly bool `json:"starts_slowly"` // Loading its function may take minutes.
}

// readAnswer reads the child's answer to the handshake, and returns what it chose.
func readAnswer(from *bufio.Reader, offered []codec) (choice, error) {
	var last []byte
	// Only the line before "end" counts, because a wrapper script may print before the SDK takes over.
	for lines := 0; ; lines++ {
		line, err := from.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) || lines == 1000 {
			return choice{}, process.Violationf("it does not answer the handshake")
		} else if err != nil {
			return choice{}, err
		} else if string(line) == "end\n" {
			break
		}
		last = append(last[:0], line...)
	}
	var answer struct{ Batch choice }
	if json.Unmarshal(last, &answer) != nil || answer.Batch.Version != protocolVersion || !slices.Contains(offered, answer.Batch.Codec) {
		return choice{}, process.Violationf("its answer to the handshake does not take up the batch protocol: %.200q", last)
	}
	return answer.Batch, nil
}

// A frame is a message's buffer. Frames are recycled, because one passes for every batch.
type frame struct{ data []byte }

var frames = sync.Pool{New: func() any { return new(frame) }}

// newFrame returns a frame with room kept for its length.
func newFrame() *frame {
	f := frames.Get().(*frame)
	f.data = append(f.data[:0], make([]byte, frameHeader)...)
	return f
}

func (f *frame) release() {
	if cap(f.data) <= 4<<20 {
		frames.Put(f)
	}
}

// encode returns a small message that is not a batch.
func (c codec) encode(message any) *frame {
	encoded, err := msgpack.Marshal(message)
	f := newFrame()
	if err == nil {
		f.data, err = c.appendValue(f.data, encoded)
	}
	if err != nil {
		panic(err) // Such messages hold only names, numbers and values that came from JSON.
	}
	return f
}

func (c codec) appendValue(dst []byte, v tuple.Value) ([]byte, error) {
	if c == msgpackCodec {
		return append(dst, v...), nil
	}
	return tuple.AppendJSON(dst, v, tuple.Wire)
}

// A message is one that a child sent, as msgpack whatever the codec.
type message struct {
	command string
	body    tuple.Value
	steps   []byte      // The list in a "steps" message.
	shared  int         // How many tuples its one step is for, if it says.
	took    tuple.Value // A list of the nanoseconds of calls, if it has one.
	arrival process.Arrival
	frame   *frame
}

func (c codec) read(from io.Reader) (message, error) {
	f := newFrame()
	if _, err := io.ReadFull(from, f.data); err != nil {
		return message{}, err
	}
	size := int(binary.BigEndian.Uint32(f.data))
	if size > maxMessageBytes {
		return message{}, process.Violationf("it announced a message of %d bytes, over the limit of %d MiB", size, maxMessageBytes>>20)
	}
	f.data = slices.Grow(f.data[:0], size)[:size]
	if _, err := io.ReadFull(from, f.data); err != nil {
		return message{}, err
	}
	if c == jsonCodec {
		text := f
		defer text.release()
		var err error
		f = newFrame()
		if f.data, err = tuple.AppendFromJSON(f.data[:0], text.data); err != nil {
			return message{}, process.Violationf("%w", err)
		}
	}
	return parseMessage(f)
}

func parseMessage(f *frame) (message, error) {
	m := message{body: f.data, frame: f}
	r := tuple.NewReader(f.data)
	for left := r.Open(tuple.Map); left > 0 && r.Err() == nil; left-- {
		switch key := text(r.Next()); {
		case key == "command":
			m.command = text(r.Next())
		case key == "shared" && r.Peek() == tuple.Int:
			n, _ := r.Next().Int()
			m.shared = int(n)
		case key == "took" && r.Peek() == tuple.List:
			m.took = r.Next()
		case key == "steps" && left == 1: // Finding its end would be a second pass over every tuple.
			m.steps = f.data[len(f.data)-r.Len():]
		case key == "steps":
			m.steps = r.Next()
		default:
			r.Next()
		}
	}
	if r.Err() != nil {
		return m, process.Violationf("%w", r.Err())
	}
	return m, nil
}

// decode reads a message that is not a batch of steps into a struct.
func (m message) decode(into any) error {
	if err := msgpack.Unmarshal(m.body, into); err != nil {
		return process.Violationf("its %q message is wrong: %w", m.command, err)
	}
	return nil
}

// text returns v if it is text, and otherwise "".
func text(v tuple.Value) string {
	if v.Kind() != tuple.Text {
		return ""
	}
	return string(v.Content())
}
