package wire

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/multilang/internal/process"
)

const testLimit = 1 << 20

func decode(s Serializer, from io.Reader) ([]Message, error) {
	d := &decoder{from: bufio.NewReaderSize(from, 64), limit: testLimit}
	err := d.run(s)
	return d.take(), err
}

func emitOf(text string) tuple.Value {
	message := tuple.AppendText(tuple.AppendText(tuple.AppendMapHeader(nil, 2), "command"), "emit")
	return tuple.AppendText(tuple.AppendListHeader(tuple.AppendText(message, "tuple"), 1), text)
}

func TestMessagesAreFoundAmongAnyStrayText(t *testing.T) {
	awkward := rapid.SampledFrom([]string{"\nend\n", "{", "}", `{"a": 1}`, "\n", "\r\n", "とで", `"`, "\xe4", "[4]"})
	pieces := rapid.SliceOfN(rapid.OneOf(awkward, rapid.StringN(0, 40, -1)), 0, 5)
	rapid.Check(t, func(t *rapid.T) {
		s := rapid.SampledFrom([]Serializer{JSON, Msgpack}).Draw(t, "serializer")
		var stream []byte
		var want, got []string
		for range rapid.IntRange(1, 5).Draw(t, "messages") {
			stream = append(stream, strings.Join(pieces.Draw(t, "stray"), "")...)
			text := strings.ToValidUTF8(strings.Join(pieces.Draw(t, "text"), ""), "")
			stream, want = s.Append(stream, emitOf(text)), append(want, text)
		}
		messages, err := decode(s, iotest.OneByteReader(bytes.NewReader(stream)))
		for _, m := range messages {
			if m.Command != Stray {
				values, _ := m.Tuple.Items()
				got = append(got, string(values.Next().Content()))
			}
		}
		if !errors.Is(err, io.EOF) || !slices.Equal(got, want) {
			t.Fatalf("got %q and %v from %q", got, err, stream)
		}
	})
}

func TestWhatCannotBeMendedIsAViolation(t *testing.T) {
	for name, c := range map[string]struct {
		serializer   Serializer
		stream, want string
	}{
		"text inside a message": {JSON, "{\"command\": \"emit\", oops\n\"tuple\": [1]}\nend\n", "written into the middle"},
		"two before one end":    {JSON, "{\"command\": \"emit\", \"tuple\": [1]}\n{\"command\": \"sync\"}\nend\nend\n", "malformed"},
		"no end":                {JSON, strings.Repeat("x", testLimit+1), "over the limit"},
		"endless stray text":    {Msgpack, strings.Repeat("x", testLimit+1), "over the limit"},
		"a huge string":         {Msgpack, "\x81\xa3msg\xdb\xff\xff\xff\xff", "over the limit"},
		"a huge list":           {Msgpack, "\x81\xa3msg\xdd\xff\xff\xff\xff", "over the limit"},
		"an unused code":        {Msgpack, "\x81\xa3msg\xc1", "does not use"},
		"no command":            {Msgpack, "\x81\xa3msg\x01", `no "command"`},
	} {
		_, err := decode(c.serializer, strings.NewReader(c.stream))
		if !errors.As(err, new(process.Violation)) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// FuzzDecoder holds that any bytes give the same messages however they are cut, and that those are safe to read.
func FuzzDecoder(f *testing.F) {
	for _, s := range []Serializer{JSON, Msgpack} {
		f.Add(s.Append([]byte("stray {"), emitOf("fig")), s == JSON)
		f.Add(s.AppendCommand(s.AppendHeartbeat(nil, -1), Ack, tuple.AppendInt(nil, 7)), s == JSON)
	}
	f.Add([]byte("{\"command\":\"emit\",\"id\":1e400,\"anchors\":[\"\\ud800\",{}],\"task\":99999999999999999999}\nend\n"), true)
	f.Fuzz(func(t *testing.T, stream []byte, isJSON bool) {
		s := map[bool]Serializer{true: JSON, false: Msgpack}[isJSON]
		whole, _ := decode(s, bytes.NewReader(stream))
		cut, _ := decode(s, iotest.OneByteReader(bytes.NewReader(stream)))
		if !slices.EqualFunc(whole, cut, func(a, b Message) bool { return a.Command == b.Command && bytes.Equal(a.Body, b.Body) }) {
			t.Fatalf("%v, but byte by byte %v", whole, cut)
		}
		for _, m := range whole {
			if m.Command == Stray {
				continue
			}
			_, _ = m.Receiver()
			_ = m.Text("msg") + m.Body.String()
			for id := range m.EachAnchor {
				s.AppendCommand(nil, Ack, id)
			}
		}
	})
}
