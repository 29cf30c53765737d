package collect

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/topohost/topohost/adapters/internal/message"
)

func TestABodyIsCutByItsLooks(t *testing.T) {
	for _, test := range []struct {
		format, contentType, body string
		want                      []string
	}{
		{body: " \n"},
		{body: "[ ]"},
		{body: "\uFEFF{\"a\": 1}\n", want: []string{`{"a": 1}`}},
		{body: "{\n \"a\": [1,\n2]\n}\n", want: []string{"{\n \"a\": [1,\n2]\n}"}},
		{body: "{\"a\": 1,\n \"b\": 2}", want: []string{"{\"a\": 1,\n \"b\": 2}"}},
		{body: `[{"a": [1, 2]}, "x,\"]", NaN, oops]`, want: []string{`{"a": [1, 2]}`, `"x,\"]"`, "NaN", "oops"}},
		{body: "[\n1,\n2\n]\n", want: []string{"1", "2"}},
		{body: "{}\r\n\n{}\n", want: []string{"{}", "{}"}},
		{body: "[1, 2]\n[3]", want: []string{"[1, 2]", "[3]"}},
		{body: "[1, 2]\n", contentType: "application/x-ndjson", want: []string{"[1, 2]"}},
		{body: "{}\r{\"a\": 1}\r", want: []string{"{}", `{"a": 1}`}},
		{body: "1\n2", want: []string{"1", "2"}},
		{body: "{\"a\": \"cut\n{}\n{}", want: []string{`{"a": "cut`, "{}", "{}"}},
		{body: "{\"a\": 1\n{}\n{}", want: []string{`{"a": 1`, "{}", "{}"}},
		{body: "[\n{},\n{}\n", want: []string{"[\n{},\n{}"}},
		{body: "{\n\"a\":\n{}\n", want: []string{"{\n\"a\":\n{}"}},
		{format: message.Text, body: "[1,\n 2]\n", want: []string{"[1,", " 2]"}},
		{format: message.Bytes, body: "a\n\n\xff", want: []string{"a\n\n\xff"}},
	} {
		if test.format == "" {
			test.format = message.JSON
		}
		var got []string
		for event := range eventsIn([]byte(test.body), test.format, test.contentType) {
			got = append(got, string(event))
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%q: got %q, want %q", test.body, got, test.want)
		}
	}
}

// choppy gives its data in pieces of random size.
type choppy struct {
	io.Reader
	rng *rand.Rand
}

func (c choppy) Read(into []byte) (int, error) {
	return c.Reader.Read(into[:min(len(into), 1+c.rng.IntN(1<<c.rng.IntN(14)))])
}

const testLimit = 4 * keptBytes

// cutStream returns the events, with "fault" for each dead letter.
func cutStream(t *testing.T, from io.Reader, frame framing) (events []string, err error) {
	borrowed := 0
	err = (&stream{
		from: from, frame: frame, usual: make([]byte, 1024), vet: vetStream,
		borrow: func() ([]byte, func()) { borrowed++; return make([]byte, testLimit), func() { borrowed-- } },
		push: func(p parcel) {
			for l, rest := p.open(); len(rest) > 0; {
				var event []byte
				if event, rest = rest.cut(); l.fault != "" {
					event = []byte("fault")
				}
				events = append(events, strings.TrimSuffix(string(event), "\r"))
			}
		},
	}).read()
	if borrowed != 0 {
		t.Errorf("%d buffers were not given back", borrowed)
	}
	return events, err
}

func TestAStreamGivesTheSameEventsHoweverItArrives(t *testing.T) {
	for seed := range uint64(20) {
		rng := rand.New(rand.NewPCG(seed, 0))
		var sent bytes.Buffer
		var want []string
		frame, ways := anyLines, 2
		if seed%2 == 1 {
			frame, ways = syslogFraming, 4
		}
		for i := range 20 {
			event := fmt.Sprintf("<13>%d %s", i, strings.Repeat("7 <", []int{1, 340, 2000, testLimit / 2}[rng.IntN(4)]+rng.IntN(5)))
			switch rng.IntN(ways) {
			case 0:
				sent.WriteString(event + "\n")
			case 1:
				sent.WriteString(event + "\r\n\n")
			case 2:
				sent.WriteString(event + "\x00")
			case 3:
				event += "\nmore"
				fmt.Fprintf(&sent, "%d %s", len(event), event)
			}
			if len(event) > testLimit {
				event = "fault"
			}
			want = append(want, event)
		}
		if got, err := cutStream(t, choppy{&sent, rng}, frame); err != nil || !slices.Equal(got, want) {
			t.Fatalf("seed %d: %v\ngot  %.12q\nwant %.12q", seed, err, got, want)
		}
	}
}

func TestLinesMayAllEndInCarriageReturns(t *testing.T) {
	for sent, want := range map[string][]string{
		"\uFEFFfig\r\rplum":                  {"fig", "plum"},
		"fig\r":                              {"fig"},
		"10%\r100%\nfig\rplum":               {"10%\r100%", "fig\rplum"},
		strings.Repeat("fig\r", 2*testLimit): slices.Repeat([]string{"fig"}, 2*testLimit),
	} {
		for _, from := range []io.Reader{strings.NewReader(sent), iotest.OneByteReader(strings.NewReader(sent))} {
			if got, err := cutStream(t, from, anyLines); err != nil || !slices.Equal(got, want) {
				t.Errorf("%.20q gave %.20q, %v", sent, got[:min(len(got), 5)], err)
			}
		}
	}
}

func TestOnlyAnEventThatIsKnownToBeCutOffIsADeadLetter(t *testing.T) {
	broken := io.MultiReader(strings.NewReader("<13>fig\n<13>pl"), iotest.ErrReader(io.ErrUnexpectedEOF))
	for from, want := range map[io.Reader]string{strings.NewReader("<13>fig\n<13>plum"): "<13>plum", strings.NewReader("<13>fig\n9 <13>pl"): "fault", broken: "fault"} {
		if got, _ := cutStream(t, from, syslogFraming); !slices.Equal(got, []string{"<13>fig", want}) {
			t.Errorf("got %q, want %q last", got, want)
		}
	}
}

func TestASenderThatRanOutOfTimeIsNamedAsTheCause(t *testing.T) {
	var got label
	s := &stream{frame: anyLines, push: func(p parcel) { got, _ = p.open() }}
	if err := s.finish([]byte("fi"), os.ErrDeadlineExceeded); err == nil || !strings.Contains(got.fault, "within 30s") {
		t.Errorf("got %v and %q", err, got.fault)
	}
}

func TestARequestIsRefusedWhateverTheLengthOfItsPath(t *testing.T) {
	for _, length := range []int{0, 999, 1000, 1010, 1018, testLimit - 10} {
		request := "POST /" + strings.Repeat("x", length) + " HTTP/1.1\r\nHost: localhost\r\n\r\nfig\n"
		for _, from := range []io.Reader{strings.NewReader(request), io.MultiReader(strings.NewReader(request[:3]), strings.NewReader(request[3:]))} {
			if got, err := cutStream(t, from, anyLines); !errors.Is(err, errForeign) || got != nil {
				t.Errorf("a path of %d: %v, %.12q", length, err, got)
			}
		}
	}
}
