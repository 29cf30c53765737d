package collect

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/topohost/topohost/adapters/internal/records"
	"github.com/topohost/topohost/host/unstable/listen"
)

// keptBytes is what a dead letter has of an event that is too long.
const keptBytes = 4 << 10

// A framing says where the events of a stream end.
type framing struct {
	find finder
	// mayEndInReturns has the stream go by lone carriage returns instead, if its first buffer does.
	mayEndInReturns bool
}

// A finder finds the event that data starts with. size includes its frame, and is 0 if no end is in
// sight. It is beyond data if the frame tells the length, and event is then as much as there is.
type finder func(data []byte) (event []byte, size int)

var anyLines = framing{find: linesEndingIn('\n'), mayEndInReturns: true}

func linesEndingIn(ending byte) finder {
	return func(data []byte) (event []byte, size int) {
		size = bytes.IndexByte(data, ending) + 1
		return trimEnding(data[:size]), size
	}
}

// A stream cuts one sender's bytes into parcels.
type stream struct {
	from   io.Reader
	sender string
	frame  framing
	push   func(parcel)
	usual  []byte // The buffer, unless an event is longer.
	// borrow returns a buffer for that, whose size is the limit.
	borrow func() (buffer []byte, giveBack func())
	// vet, unless nil, is shown the start of the stream until that has an event, and may refuse it all.
	vet func(start []byte) error

	// These pass over the rest of an event that is too long: so many bytes, or up to its end.
	skipBytes int
	skipping  bool
}

// read returns nil at the end of the input.
func (s *stream) read() error {
	buffer, filled, giveBack := s.usual, 0, func() {}
	defer func() { giveBack() }()
	for first := true; ; {
		// With reads no larger than usual, a borrowed buffer can be given back as soon as its event has ended.
		n, err := s.from.Read(buffer[filled:min(len(buffer), filled+len(s.usual))])
		data := buffer[:filled+n]
		if first && len(data) > 0 {
			if s.vet != nil {
				if err := s.vet(data); err != nil {
					return err
				}
			}
			data = bytes.TrimPrefix(data, byteOrderMark)
		}
		// Sooner, a return could be one within a line whose end has yet to arrive.
		if s.frame.mayEndInReturns && (err != nil || filled+n == len(buffer) || bytes.IndexByte(data, '\n') >= 0) {
			if s.frame.mayEndInReturns = false; records.EndsLinesInReturns(data) {
				s.frame.find = linesEndingIn('\r')
			}
		}
		rest := s.cut(data)
		first = first && len(rest) == filled+n && len(rest) < len(buffer)
		switch isUsual := len(buffer) == len(s.usual); {
		case err != nil:
			return s.finish(rest, err)
		case len(rest) == len(buffer) && isUsual:
			buffer, giveBack = s.borrow()
		case len(rest) == len(buffer):
			s.skip(rest)
			rest = nil
			fallthrough
		case !isUsual && len(rest) < len(s.usual):
			buffer, rest = s.usual, s.usual[:copy(s.usual, rest)]
			giveBack()
			giveBack = func() {}
		}
		filled = copy(buffer, rest)
	}
}

// cut pushes the whole events in data, and returns what is left.
func (s *stream) cut(data []byte) (rest []byte) {
	passed := min(s.skipBytes, len(data))
	data, s.skipBytes = data[passed:], s.skipBytes-passed
	if s.skipping {
		_, size := s.frame.find(append([]byte{' '}, data...)) // With that in front, nothing looks like a length.
		if s.skipping = size == 0; s.skipping {
			return nil
		}
		data = data[size-1:]
	}
	var p parcel
	for {
		event, size := s.frame.find(data)
		if size == 0 || size > len(data) {
			break
		} else if !isBlank(event) {
			if p == nil {
				p = newParcel(s.sender, "", len(data))
			}
			p = p.with(event)
		}
		data = data[size:]
	}
	if p != nil {
		s.push(p)
	}
	return data
}

func (s *stream) skip(start []byte) {
	_, size := s.frame.find(start)
	s.skipBytes, s.skipping = max(0, size-len(start)), size == 0
	s.pushOne(start[:keptBytes], fmt.Sprintf("the event is longer than the limit of %d MiB, and only its start is kept here", len(start)>>20))
}

func (s *stream) finish(rest []byte, err error) error {
	ended := errors.Is(err, io.EOF)
	switch _, size := s.frame.find(rest); {
	case isBlank(rest):
	case errors.Is(err, os.ErrDeadlineExceeded):
		s.pushOne(rest, fmt.Sprintf("the sender did not finish this long event within %v, so its connection was reset", listen.RequestTimeout))
	case !ended || size > 0:
		s.pushOne(rest, "the input ended in the middle of the event")
	default:
		s.pushOne(trimEnding(rest), "")
	}
	if ended {
		return nil
	}
	return err
}

func (s *stream) pushOne(event []byte, fault string) {
	s.push(newParcel(s.sender, fault, len(event)).with(event))
}
