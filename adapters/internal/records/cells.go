package records

import (
	"bytes"
	"errors"

	"github.com/topohost/topohost/host/unstable/csvcell"
)

// The faults of quoting.
var (
	// ErrOpenQuote says that the text ends inside a quoted cell, which the next line may continue.
	ErrOpenQuote  = errors.New("a quote is opened and never closed")
	errStrayQuote = errors.New(`a quoted cell goes on after its closing quote; a quote inside one is written twice: ""`)
)

// A splitter cuts a row into cells. encoding/csv cannot serve: it either refuses every stray
// quote or lets one run on over later rows, and it makes a string of each row.
type splitter struct {
	separator byte
	trim      bool // Spaces around a cell that is not quoted are dropped.
	cells     [][]byte
	unescaped []byte
}

// split fills cells, which are valid until the next call.
func (s *splitter) split(row []byte) (err error) {
	cells, hasQuote := s.cells[:0], bytes.IndexByte(row, '"') >= 0
	s.unescaped = s.unescaped[:0]
	for more := true; more && err == nil && len(cells) <= MaxColumns; {
		var cell []byte
		end := -1
		if hasQuote {
			cell, end, err = s.quoted(row)
		}
		if end < 0 {
			if end = bytes.IndexByte(row, s.separator); end < 0 {
				end = len(row)
			}
			if cell = row[:end]; s.trim {
				cell = bytes.TrimSpace(cell)
			}
		}
		cells = append(cells, cell)
		if more = end < len(row); more {
			row = row[end+1:]
		}
	}
	s.cells = cells
	return err
}

// quoted reads the quoted cell that row starts with. end is where its separator is, or -1 if it is no such cell.
func (s *splitter) quoted(row []byte) (cell []byte, end int, err error) {
	start := skipSpaces(row, 0)
	if start == len(row) || row[start] != '"' {
		return nil, -1, nil
	}
	inner := row[start+1:]
	length, escapes := csvcell.ClosingQuote(inner)
	if length < 0 {
		return nil, -1, ErrOpenQuote
	}
	cell, end = inner[:length], skipSpaces(row, start+length+2)
	if end < len(row) && row[end] != s.separator {
		if bytes.IndexByte(cell, s.separator) >= 0 || bytes.IndexByte(cell, '\n') >= 0 {
			err = errStrayQuote
		}
		return nil, -1, err // Otherwise its quotes are part of the text: "Big" Joe.
	}
	if escapes {
		from := len(s.unescaped)
		for i := 0; i < len(cell); i++ {
			if s.unescaped = append(s.unescaped, cell[i]); cell[i] == '"' {
				i++
			}
		}
		cell = s.unescaped[from:]
	}
	return cell, end, nil
}

func skipSpaces(row []byte, at int) int {
	for at < len(row) && row[at] == ' ' {
		at++
	}
	return at
}

// Closes reports whether a line that starts inside a quoted cell ends that cell.
func Closes(line []byte) bool {
	at, _ := csvcell.ClosingQuote(line)
	return at >= 0
}

// reach returns the number of cells up to the last that is not blank.
func reach(cells [][]byte) int {
	n := len(cells)
	for n > 0 && len(bytes.TrimSpace(cells[n-1])) == 0 {
		n--
	}
	return n
}
