package split

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/tuple"
)

// delimited cuts at a separator, or with none at runs of white space.
type delimited struct {
	separator []byte
	quote     string
	trim      bool
	columns   []int // Of each field. Nil for a tuple from each piece.
	needed    int
	exact     bool // No more columns than needed are allowed.

	pieces   [][]byte
	unquoted []byte
}

func (d *definition) planDelimited(plan *component.Plan) {
	c := d.delimited
	if d.separator != nil {
		c.separator = []byte(d.separator.Text)
	}
	if d.quote == nil && d.fields != nil && !bytes.Contains(c.separator, []byte(`"`)) {
		c.quote = `"`
	}
	if len(c.quote) > 1 || c.quote != "" && (strings.TrimSpace(c.quote) == "" || bytes.Contains(c.separator, []byte(c.quote))) {
		plan.Problem(d.quote, "", `"quote" must be one ASCII character that does not separate pieces, or ""`)
	}
	if d.eachGiven != nil && d.each != (d.fields == nil) {
		plan.Problem(d.eachGiven, `With "fields" a text makes one tuple, and without it each piece does.`, `"each" cannot be %s here`, d.eachGiven)
	}
	if d.fields != nil {
		const hint = `List a name for each column, or give each name its column, counted from 0: {"url": 30}.`
		c.exact = d.fields.Kind != option.Object
		for column, place := range d.planFields(plan, hint) {
			if !c.exact {
				n, err := strconv.ParseUint(place.Text, 10, 31)
				if column = int(n); err != nil {
					plan.Problem(place, hint, "%s is not the number of a column", place)
				}
			}
			c.columns, c.needed = append(c.columns, column), max(c.needed, column+1)
		}
	}
	d.newCutter = func() cutter { own := c; return &own }
}

func (c *delimited) cut(v tuple.Value, to *emitter) error {
	text, err := textOf(v)
	if err != nil {
		return err
	}
	if c.columns != nil {
		return c.cutFields(text, to)
	}
	if c.separator == nil && c.quote == "" {
		for word := range bytes.FieldsSeq(text) {
			if err := to.piece(word); err != nil {
				return err
			}
		}
		return nil
	}
	for more := true; more && err == nil; {
		var piece []byte
		c.unquoted = c.unquoted[:0]
		if piece, text, more, err = c.next(text); err == nil && len(piece) > 0 {
			err = to.piece(piece)
		}
	}
	return err
}

func (c *delimited) cutFields(text []byte, to *emitter) (err error) {
	c.pieces, c.unquoted = c.pieces[:0], c.unquoted[:0]
	found := 0
	for rest, more := text, true; more && (c.exact || found < c.needed); found++ {
		var piece []byte
		if piece, rest, more, err = c.next(rest); err != nil {
			return fmt.Errorf("column %d (from 0): %w", found, err)
		} else if found < c.needed {
			c.pieces = append(c.pieces, piece)
		}
	}
	if found != c.needed {
		return c.misfit(text, found)
	}
	to.begin()
	for _, column := range c.columns {
		to.Text(c.pieces[column])
	}
	return to.end()
}

func (c *delimited) misfit(text []byte, found int) error {
	separator := "white space"
	if c.separator != nil {
		separator = strconv.Quote(string(c.separator))
	}
	cause := fmt.Sprintf(`the text has %s separated by %s, but "fields" needs %d`, plural(found, "column"), separator, c.needed)
	others := []string{",", ";", "\t", "|"}
	if i := slices.IndexFunc(others, func(other string) bool { return bytes.Count(text, []byte(other)) >= c.needed-1 }); i >= 0 && found == 1 {
		return fmt.Errorf(`%s; its "separator" seems to be %q`, cause, others[i])
	}
	return errors.New(cause)
}

// next returns the first piece of text. A quote counts only at the start of one.
func (c *delimited) next(text []byte) (piece, rest []byte, more bool, err error) {
	start := text
	if c.separator == nil {
		text = bytes.TrimLeftFunc(text, unicode.IsSpace)
		start = text
	} else if len(text) > 0 && text[0] == ' ' && c.separator[0] != ' ' {
		start = bytes.TrimLeft(text, " ") // As people type: a, "b, c".
	}
	if c.quote == "" || len(start) == 0 || start[0] != c.quote[0] {
		if piece, rest, more = c.cutPlain(text); c.trim {
			piece = bytes.TrimSpace(piece)
		}
		return piece, rest, more, nil
	}
	if piece, rest, err = c.unquote(start[1:]); err != nil {
		return nil, nil, false, err
	}
	after, rest, more := c.cutPlain(rest)
	if len(bytes.TrimSpace(after)) > 0 {
		return nil, nil, false, fmt.Errorf(`%.40q follows a closing quote; if quotes mean nothing here, set "quote" to ""`, after)
	}
	return piece, rest, more, nil
}

func (c *delimited) cutPlain(text []byte) (piece, rest []byte, more bool) {
	if c.separator != nil {
		return bytes.Cut(text, c.separator)
	}
	end := bytes.IndexFunc(text, unicode.IsSpace)
	if end < 0 {
		return text, nil, false
	}
	rest = bytes.TrimLeftFunc(text[end:], unicode.IsSpace)
	return text[:end], rest, len(rest) > 0
}

// unquote reads up to the closing quote. Two quotes together stand for one.
func (c *delimited) unquote(text []byte) (piece, rest []byte, err error) {
	quote, start := c.quote[0], len(c.unquoted)
	for {
		end := bytes.IndexByte(text, quote)
		if end < 0 {
			return nil, nil, errOpenQuote
		}
		c.unquoted, text = append(c.unquoted, text[:end]...), text[end+1:]
		if len(text) == 0 || text[0] != quote {
			return c.unquoted[start:], text, nil
		}
		c.unquoted, text = append(c.unquoted, quote), text[1:]
	}
}

var errOpenQuote = errors.New(`a quote is not closed; if quotes mean nothing here, set "quote" to ""`)
