package script

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/topohost/topohost/host/unstable/csvcell"
	"github.com/topohost/topohost/multilang/internal/process"
)

const (
	maxRecordBytes = 32 << 20
	readBytes      = 128 << 10
	// shownBytes is how much is kept of a record that is too long.
	shownBytes = 1 << 10
)

var errTooLong = fmt.Errorf("it is longer than the limit of %d MiB", maxRecordBytes>>20)

// A block is the records that one read completed.
type block struct {
	text    []byte
	quoted  bool            // A line break between quotes does not end a record.
	tooLong bool            // The text is the start of one record, whose rest is skipped.
	unended bool            // The text is what followed the last line break.
	arrival process.Arrival // Of a running child's.
}

// next removes the first record, and returns it without its line ending.
func (b *block) next() (record []byte) {
	if end := recordEnd(b.text, b.quoted); end >= 0 && !b.tooLong {
		record, b.text = b.text[:end], b.text[end+1:]
	} else {
		record, b.text = b.text, nil
	}
	if n := len(record); n > 0 && record[n-1] == '\r' {
		return record[:n-1]
	}
	return record
}

// recordEnd returns the index of the line break that ends the first record, or -1.
func recordEnd(text []byte, quoted bool) int {
	end := bytes.IndexByte(text, '\n')
	for at := 0; quoted && end >= 0; {
		quote := bytes.IndexByte(text[at:end], '"')
		if quote < 0 {
			break
		}
		// A quote in the middle of a field, as in 12" vinyl, is an ordinary character.
		if at += quote + 1; at > 1 && text[at-2] != ',' && string(text[:at-1]) != byteOrderMark {
			continue
		}
		length, _ := csvcell.ClosingQuote(text[at:])
		if length < 0 {
			return -1
		}
		if at += length + 1; at > end {
			if end = bytes.IndexByte(text[at:], '\n'); end >= 0 {
				end += at
			}
		}
	}
	return end
}

// A splitter cuts a program's output into blocks, in bounded memory.
type splitter struct {
	scanner  *bufio.Scanner
	block    block // Valid until the next scan.
	quoted   bool
	skipping bool
}

func newSplitter(from io.Reader, f format) *splitter {
	s := &splitter{scanner: bufio.NewScanner(from), quoted: f == csv}
	s.scanner.Buffer(make([]byte, readBytes), maxRecordBytes+1)
	s.scanner.Split(s.split)
	return s
}

// scan reads the next block, and reports whether there was one.
func (s *splitter) scan() bool { return s.scanner.Scan() }

// err returns what ended the output, unless that was its end or its program's.
func (s *splitter) err() error {
	if err := s.scanner.Err(); !errors.Is(err, os.ErrClosed) {
		return err
	}
	return nil
}

func (s *splitter) split(data []byte, atEnd bool) (taken int, token []byte, _ error) {
	if s.skipping {
		if taken = bytes.IndexByte(data, '\n') + 1; taken == 0 {
			return len(data), nil, nil
		}
		s.skipping, data = false, data[taken:]
	}
	s.block = block{text: data[:s.wholeRecords(data)], quoted: s.quoted}
	switch {
	case len(s.block.text) > 0:
	case len(data) > maxRecordBytes:
		s.block.text, s.block.tooLong, s.skipping = data[:shownBytes], true, true
		return taken + len(data), s.block.text, nil
	case atEnd && len(data) > 0:
		s.block.text, s.block.unended = data, true
	default:
		return taken, nil, nil
	}
	return taken + len(s.block.text), s.block.text, nil
}

// wholeRecords returns the length of the finished records that data starts with.
func (s *splitter) wholeRecords(data []byte) (length int) {
	for {
		end := recordEnd(data[length:], s.quoted)
		if end < 0 {
			return length
		} else if !s.quoted {
			return bytes.LastIndexByte(data, '\n') + 1
		}
		length += end + 1
	}
}
