package files

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/topohost/topohost/adapters/internal/records"
)

// A textEncoding cuts raw bytes into lines and decodes each alone, so that bad
// bytes spoil one line and a position is a plain byte offset.
type textEncoding struct {
	name     string
	encoding encoding.Encoding // Nil for UTF-8.
	newline  []byte
}

// Python's names for encodings, where the web's differ.
var encodingAliases = map[string]string{
	"latin-1": "latin1", "cp936": "gbk", "cp932": "shift_jis", "cp949": "euc-kr", "cp950": "big5",
	"utf-8-sig": "utf-8", "utf-16-le": "utf-16le", "utf-16-be": "utf-16be",
}

func findEncoding(name string) (textEncoding, error) {
	hyphenated := strings.ToLower(strings.ReplaceAll(name, "_", "-"))
	found, err := htmlindex.Get(name)
	if err != nil {
		found, err = htmlindex.Get(cmp.Or(encodingAliases[hyphenated], hyphenated))
	}
	if err != nil || found == encoding.Replacement {
		return textEncoding{}, fmt.Errorf("there is no encoding %q", name)
	}
	e := textEncoding{encoding: found}
	if e.name, _ = htmlindex.Name(found); e.name == "utf-8" {
		e.encoding = nil
	}
	e.newline, err = found.NewEncoder().Bytes([]byte("\n"))
	return e, err
}

var byteOrderMarks = map[string]string{"\xef\xbb\xbf": "utf-8", "\xff\xfe": "utf-16le", "\xfe\xff": "utf-16be"}

// A layout is what the start of a file says about the rest.
type layout struct {
	Encoding string `msgpack:"encoding,omitempty"` // From a byte order mark.
	// ReturnsOnly says that lines end in a lone carriage return, as spreadsheets on a Mac can save them.
	ReturnsOnly bool `msgpack:"returns_only,omitempty"`
}

func layoutOf(start []byte) (l layout) {
	for mark, name := range byteOrderMarks {
		if bytes.HasPrefix(start, []byte(mark)) {
			l.Encoding = name
		}
	}
	l.ReturnsOnly = records.EndsLinesInReturns(start)
	return l
}

// under returns the encoding of a file with layout l.
func (e textEncoding) under(l layout) textEncoding {
	if l.Encoding != "" {
		e, _ = findEncoding(l.Encoding) // The marks name only encodings that exist.
	}
	if l.ReturnsOnly {
		e.newline = bytes.ReplaceAll(e.newline, []byte("\n"), []byte("\r"))
	}
	return e
}

// indexNewline returns where the first line of data ends, or -1. It looks from the given offset on.
func (e *textEncoding) indexNewline(data []byte, from int) int {
	for {
		i := bytes.Index(data[from:], e.newline)
		if i < 0 {
			return -1
		}
		if from += i; len(e.newline) == 1 || from%2 == 0 {
			return from
		}
		from++ // That was half of one UTF-16 character and half of the next.
	}
}

// decode returns a line as UTF-8, without a byte order mark or a carriage return at its ends.
// With an error it returns the best that it can.
func (e *textEncoding) decode(raw []byte) (_ []byte, err error) {
	line, valid := raw, false
	if e.encoding == nil {
		valid = utf8.Valid(raw)
	} else {
		// Decoders put U+FFFD for bad bytes. One that was really there encodes back to the same bytes.
		line, _ = e.encoding.NewDecoder().Bytes(raw)
		if valid = !bytes.Contains(line, []byte("\uFFFD")); !valid {
			again, _ := e.encoding.NewEncoder().Bytes(line)
			valid = bytes.Equal(again, raw)
		}
	}
	if !valid {
		at := bytes.IndexRune(line, utf8.RuneError)
		err = fmt.Errorf(`the line is not valid %s at character %d; if the file has another encoding, set "encoding"`,
			e.name, 1+utf8.RuneCount(line[:max(at, 0)]))
	}
	for len(line) > 0 && line[len(line)-1] == '\r' {
		line = line[:len(line)-1]
	}
	return bytes.TrimPrefix(line, []byte("\uFEFF")), err
}
