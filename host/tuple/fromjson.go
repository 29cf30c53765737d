package tuple

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// maxJSONDepth only protects the stack. MaxDepth is applied later, value by
// value, so that one deep value does not cost the whole message around it.
const maxJSONDepth = 20_000

// AppendFromJSON appends the value that text spells in the Wire dialect, which
// JSON libraries refuse. A whole number beyond 64 bits, or a string that is not
// Unicode, becomes a Foreign value, which the Wire dialect spells as it was spelt.
func AppendFromJSON(dst, text []byte) ([]byte, error) {
	p := jsonParser{text: text, out: dst}
	if !p.value(0) || p.peek() != 0 || p.at < len(text) {
		return dst, fmt.Errorf("the data is not well-formed JSON at byte %d", p.at)
	}
	return p.out, nil
}

type jsonParser struct {
	text, out, scratch []byte
	at                 int
}

// peek skips white space and returns the next byte, or 0 at the end.
func (p *jsonParser) peek() byte {
	for ; p.at < len(p.text); p.at++ {
		if c := p.text[p.at]; c != ' ' && c != '\n' && c != '\r' && c != '\t' {
			return c
		}
	}
	return 0
}

func (p *jsonParser) take(c byte) bool {
	if p.peek() != c {
		return false
	}
	p.at++
	return true
}

func (p *jsonParser) value(depth int) bool {
	switch p.peek() {
	case '"':
		return p.string()
	case '[':
		return p.items(codeList16+1, ']', depth)
	case '{':
		return p.items(codeMap16+1, '}', depth)
	default:
		return p.word()
	}
}

// items writes a 32-bit header, because the count is known only at the end.
func (p *jsonParser) items(code, closer byte, depth int) bool {
	p.at++
	p.out = append(p.out, code, 0, 0, 0, 0)
	countAt := len(p.out) - 4
	for count := uint32(0); depth < maxJSONDepth; count++ {
		if p.take(closer) {
			binary.BigEndian.PutUint32(p.out[countAt:], count)
			return true
		}
		if count > 0 && !p.take(',') {
			return false
		}
		if closer == '}' && (p.peek() != '"' || !p.string() || !p.take(':')) {
			return false
		}
		if !p.value(depth + 1) {
			return false
		}
	}
	return false
}

func (p *jsonParser) string() bool {
	var escaped bool
	var union byte
	for end := p.at + 1; end < len(p.text); end++ {
		c := p.text[end]
		union |= c
		switch c {
		case '\\':
			escaped = true
			end++
		case '"':
			literal, content := p.text[p.at:end+1], p.text[p.at+1:end]
			var valid bool
			if escaped {
				var err error
				p.scratch, err = jsontext.AppendUnquote(p.scratch[:0], literal)
				content, valid = p.scratch, err == nil
			} else {
				valid = union < utf8.RuneSelf || utf8.Valid(content)
			}
			if p.at = end + 1; valid {
				p.out = AppendText(p.out, content)
			} else {
				p.out = appendLiteral(p.out, literal)
			}
			return true
		}
	}
	return false
}

// word reads a number or a named constant.
func (p *jsonParser) word() bool {
	word := p.text[p.at:]
	if end := bytes.IndexAny(word, ",]} \n\r\t"); end >= 0 {
		word = word[:end]
	}
	switch string(word) {
	case "null":
		p.out = AppendNull(p.out)
	case "true", "false":
		p.out = AppendBool(p.out, word[0] == 't')
	case "NaN":
		p.out = AppendFloat(p.out, math.NaN())
	case "Infinity":
		p.out = AppendFloat(p.out, math.Inf(1))
	case "-Infinity":
		p.out = AppendFloat(p.out, math.Inf(-1))
	default:
		if !p.number(word) {
			return false
		}
	}
	p.at += len(word)
	return true
}

func (p *jsonParser) number(word []byte) bool {
	digits := bytes.TrimPrefix(word, []byte("-"))
	if len(digits) == 0 || digits[0] < '0' || digits[0] > '9' {
		return false
	}
	if len(bytes.TrimLeft(digits, "0123456789")) > 0 {
		f, err := strconv.ParseFloat(string(word), 64)
		p.out = AppendFloat(p.out, f)
		return err == nil
	}
	if n, err := strconv.ParseInt(string(word), 10, 64); err == nil {
		p.out = AppendInt(p.out, n)
	} else if n, err := strconv.ParseUint(string(word), 10, 64); err == nil {
		p.out = AppendUint(p.out, n)
	} else {
		p.out = appendLiteral(p.out, word)
	}
	return true
}

// literalType is the msgpack extension that holds JSON for which there is no value.
const literalType = 'J'

func appendLiteral(dst, literal []byte) []byte {
	return append(append(appendWide(dst, codeExt8+1, len(literal)), literalType), literal...)
}
