package wire

import (
	"bufio"
	"bytes"
	"errors"
	"regexp"
	"slices"

	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/multilang/internal/process"
)

const (
	// maxMessageBytes bounds one message from a subprocess, with any stray text in front of it.
	maxMessageBytes = 128 << 20
	// maxGuesses bounds the places where a message is looked for among stray text.
	maxGuesses = 200
)

// A decoder turns a subprocess's output into messages. Text that is no part of one becomes a Stray message.
type decoder struct {
	from     *bufio.Reader
	limit    int
	messages []Message
	values   []byte // What messages point into. It is only appended to.
	text     []byte // Read, and not yet known to be a message or stray.
}

// run decodes until the output ends or cannot be understood.
func (d *decoder) run(s Serializer) (err error) {
	for err == nil {
		if s == JSON {
			err = d.nextJSON()
		} else {
			err = d.nextMsgpack()
		}
	}
	d.stray(d.text)
	return err
}

// take hands over the messages so far.
func (d *decoder) take() (messages []Message) {
	messages, d.messages = d.messages, make([]Message, 0, min(len(d.messages), 1024))
	return messages
}

// room returns the end of values, with space for a message of the usual size.
func (d *decoder) room() []byte {
	const usual, block = 1 << 10, 64 << 10
	if d.values = d.values[len(d.values):]; cap(d.values) < usual {
		d.values = make([]byte, 0, block)
	}
	return d.values
}

func (d *decoder) stray(text []byte) {
	const mostKept = 64 << 10
	if text = bytes.TrimSpace(text); len(text) > 0 {
		d.messages = append(d.messages, Message{Command: Stray, Body: bytes.Clone(text[:min(len(text), mostKept)])})
	}
}

func (d *decoder) nextJSON() error {
	d.text = d.text[:0]
	for line := 0; ; {
		piece, err := d.from.ReadSlice('\n')
		if d.text = append(d.text, piece...); len(d.text) > d.limit {
			return process.Violationf(`it wrote over the limit of %d MiB without a line that reads "end"`, d.limit>>20)
		}
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		} else if err != nil {
			return err
		}
		if last := string(d.text[line:min(len(d.text), line+len("end\r\n"))]); last == "end\n" || last == "end\r\n" {
			text := d.text[:line]
			d.text = d.text[:0]
			return d.findJSON(text)
		}
		line = len(d.text)
	}
}

// findJSON takes the message in text: all of it, or else the last object that ends a line or spans the last lines.
func (d *decoder) findJSON(text []byte) error {
	if m, ok := d.parseJSON(text); ok {
		d.messages = append(d.messages, m)
		return nil
	}
	guesses := 0
	for end := len(text); end > 0 && guesses < maxGuesses; {
		start := bytes.LastIndexByte(text[:end-1], '\n') + 1
		for at := start; at < end && guesses < maxGuesses; at++ {
			if text[at] != '{' {
				continue
			}
			guesses++
			for _, until := range []int{end, len(text)} {
				if m, ok := d.parseJSON(text[at:until]); ok {
					rest := slices.Concat(text[:at], text[until:])
					if commandInJSON.Match(rest) {
						return brokenMessage(text)
					}
					d.stray(rest)
					d.messages = append(d.messages, m)
					return nil
				}
			}
		}
		end = start
	}
	return d.strayUnlessBroken(text, `"command"`)
}

func (d *decoder) parseJSON(text []byte) (m Message, ok bool) {
	body, err := tuple.AppendFromJSON(d.room(), text)
	if err == nil {
		d.values = body
		m, ok = parse(body)
	}
	return m, ok
}

// strayUnlessBroken fails if text seems to hold part of a message, because a lost emit would go unnoticed.
func (d *decoder) strayUnlessBroken(text []byte, commandKey string) error {
	if bytes.Contains(text, []byte(commandKey)) {
		return brokenMessage(text)
	}
	d.stray(text)
	return nil
}

// commandInJSON finds a message that has lost its "end", as when two threads write at once.
var commandInJSON = regexp.MustCompile(`"command"\s*:\s*"(emit|ack|fail|sync)"`)

func brokenMessage(text []byte) error {
	return process.Violationf("a message is malformed, or other output was written into the middle of it: %.300q", text)
}

func (d *decoder) nextMsgpack() error {
	for d.text = d.text[:0]; ; {
		if starts, err := d.startsMessage(); err != nil {
			return err
		} else if starts {
			break
		}
		c, _ := d.from.ReadByte() // It was just peeked at.
		if d.text = append(d.text, c); len(d.text) > d.limit {
			return process.Violationf("it wrote over the limit of %d MiB without a message", d.limit>>20)
		}
	}
	text := d.text
	d.text = d.text[:0]
	if err := d.strayUnlessBroken(text, "\xa7command"); err != nil {
		return err
	}
	body, err := tuple.AppendFromStream(d.room(), d.from, d.limit)
	if errors.Is(err, tuple.ErrBadStream) {
		return process.Violationf("%w", err)
	} else if err != nil {
		return err
	}
	d.values = body
	m, ok := parse(body)
	if !ok {
		return process.Violationf(`it sent a message with no "command": %s`, tuple.Value(body))
	}
	d.messages = append(d.messages, m)
	return nil
}

var keys = []string{"command", "pid", "id", "tuple", "stream", "task", "anchors", "need_task_ids", "msg", "level", "name", "params"}

// startsMessage reports whether a map with a short text key comes next. UTF-8 never starts
// like that, but it can go on like that, so after stray text the key must be one of the protocol's.
func (d *decoder) startsMessage() (bool, error) {
	const fixMap, map16, map32, fixText = 0x80, 0xde, 0xdf, 0xa0
	next, err := d.from.Peek(1)
	if err != nil {
		return false, err
	}
	var head int
	switch c := next[0]; {
	case c&0xf0 == fixMap && c != fixMap:
		head = 1
	case c == map16:
		head = 3
	case c == map32:
		head = 5
	default:
		return false, nil
	}
	// A peek that fails leaves the bytes to be read as stray, and the failure to be met after them.
	if next, _ = d.from.Peek(head + 1); len(next) <= head || next[head]&0xe0 != fixText || head > 1 && next[1] != 0 {
		return false, nil
	}
	if len(d.text) == 0 {
		return true, nil
	}
	size := int(next[head] - fixText)
	if size > len("need_task_ids") {
		return false, nil
	}
	next, _ = d.from.Peek(head + 1 + size)
	return slices.Contains(keys, string(next[head+1:])), nil
}
