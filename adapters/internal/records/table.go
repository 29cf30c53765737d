package records

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize/english"

	"github.com/topohost/topohost/host/tuple"
)

// A Dialect is how a topology wants CSV and TSV files read.
type Dialect struct {
	Wanted
	Separator byte // 0 means each file's own, which is Usual where its rows do not tell.
	Usual     byte
	Headless  bool
	Ragged    bool         // Rows may lack blank cells at their ends, or have more.
	Totals    bool         // Rows that look like totals are records.
	Types     []tuple.Kind // By field.
	Decimal   byte         // 0 if it was not given.
}

// ErrNoRecord is returned for a row that is rightly passed over.
var ErrNoRecord = errors.New("the row is blank or a header")

// A NewHeader is the error for a header in the middle of a file, under which the rest cannot be read.
type NewHeader struct{ error }

// A Table reads the rows of one CSV or TSV file.
type Table struct {
	dialect *Dialect
	header  *Header
	warn    func(note string)
	splitter
	at      []int     // By field.
	initial [256]bool // What a name can start with.
	watched []watch
	rows    int // Counted while any are watched.
	scratch []byte
}

// NewTable fails if the file lacks a column that is needed. The Table keeps h up to date.
func (d *Dialect) NewTable(h *Header, warn func(note string)) (*Table, error) {
	t := &Table{dialect: d, header: h, warn: warn}
	if d.Headless {
		h.Names, h.Width = d.Fields, len(d.Fields)
	}
	for field, kind := range d.Types {
		if kind == tuple.Null && h.Separator != ',' && d.Decimal != '.' {
			t.watched = append(t.watched, watch{field: field, named: d.Named[d.Fields[field]]})
		}
	}
	return t, t.adopt(*h)
}

func (t *Table) adopt(h Header) error {
	at, notes, err := t.dialect.bind(h.Names)
	if err != nil {
		return err
	}
	if h.Above > 0 {
		notes = append(notes, fmt.Sprintf("passing over %s above its header, which ends at line %d", english.Plural(h.Above, "row", ""), h.Lines))
	}
	if h.Doubled != nil {
		notes = append(notes, fmt.Sprintf(`it has more than one column %s; the name stands for the first, and the next ends in "_2"`, list(h.Doubled)))
	}
	for _, note := range notes {
		t.warn(note)
	}
	h.Above, h.Doubled = 0, nil
	*t.header, t.at, t.separator, t.trim = h, at, h.Separator, h.Spaced
	t.initial[' '], t.initial[0xc2] = true, true // A space, or one that does not break.
	for _, name := range h.Names {
		first, _ := utf8.DecodeRuneInString(name)
		t.initial[string(unicode.ToLower(first))[0]], t.initial[string(unicode.ToUpper(first))[0]] = true, true
	}
	return nil
}

// Split takes a row, which must stay unchanged until Append. It returns ErrOpenQuote if the row needs its next line too.
func (t *Table) Split(text []byte) error {
	err := t.split(text)
	if err != nil && len(t.cells) > t.header.Width && bytes.IndexByte(text, '\n') >= 0 {
		return errStrayQuote
	}
	return err
}

// Fits reports whether the row has a cell for each column, and no others.
func (t *Table) Fits() bool {
	return (len(t.cells) >= len(t.header.Names) || t.dialect.Ragged) && reach(t.cells) <= t.header.Width
}

// LooksLikeRows reports whether each line of a row could be one by itself, as between two stray quotes.
func (t *Table) LooksLikeRows(text []byte) bool {
	for line := range bytes.Lines(text) {
		if bytes.Count(line, []byte{t.separator})+1 != t.header.Width {
			return false
		}
	}
	return t.header.Width > 1
}

// Append appends the row's values to out. After an error, some of them may have been.
func (t *Table) Append(out *tuple.Builder) error {
	cells, h := t.cells, t.header
	if reach(cells) == 0 {
		return ErrNoRecord
	}
	if len(cells) != h.Width || len(cells) > 1 && t.mayBeName(cells[0]) && t.mayBeName(cells[1]) {
		if err := t.checkUnusual(); err != nil {
			return err
		}
	}
	if err := t.checkTotal(); err != nil {
		return err
	}
	if h.FirstWidth == 0 {
		h.FirstWidth = len(cells)
	}
	for field, column := range t.at {
		var cell []byte
		if column >= 0 && column < len(cells) {
			cell = cells[column]
		}
		if kind := t.dialect.Types[field]; column < 0 {
			out.Null()
		} else if kind == tuple.Null || kind == tuple.Text {
			out.Text(cell)
		} else if value, err := t.convert(cell, column, kind); err == nil {
			out.Value(value)
		} else {
			return fmt.Errorf("column %q: %w", h.Names[column], err)
		}
	}
	if len(t.watched) > 0 {
		return t.watchNumbers()
	}
	return nil
}

func (t *Table) mayBeName(cell []byte) bool { return len(cell) == 0 || t.initial[cell[0]] }

// checkUnusual looks closely at a row that has an odd width, or may be a header.
func (t *Table) checkUnusual() error {
	cells, h := t.cells, t.header
	if err := t.checkHeader(); err != nil {
		return err
	}
	// In "fig,12,5," a comma may have pushed a blank last cell out, unless the file's rows all end so.
	spare := len(cells) > h.Width && reach(cells) <= len(h.Names)
	switch {
	case len(cells) >= len(h.Names) && len(cells) <= h.Width:
		return nil
	case t.dialect.Ragged && (spare || len(cells) < h.Width), spare && (h.FirstWidth == 0 || h.FirstWidth > h.Width):
		return nil
	case len(cells) == 1 && separatorLine.Match(cells[0]), len(cells) == 2 && string(cells[0]) == "sep=", string(cells[0]) == "\x1a":
		return ErrNoRecord
	}
	way := fmt.Sprintf("a cell that holds %q must be in quotes", string(rune(h.Separator)))
	if spare || len(cells) < h.Width {
		way = `if only blank cells at its end make the difference, set "ragged": true`
	}
	return fmt.Errorf("the row has %s, but the file has %s; %s", english.Plural(len(cells), "cell", ""), english.Plural(len(h.Names), "column", ""), way)
}

// checkHeader adopts the row if it is a header, as where exports were joined into one file.
func (t *Table) checkHeader() error {
	h, names := t.header, 0
	// Nearly all rows are told from a header by their first letters, or by the spelling of two cells.
	for _, cell := range t.cells {
		if len(cell) > 0 && t.initial[cell[0]] {
			names++
		}
	}
	if t.dialect.Headless || names < 2 || 2*names <= len(h.Names) || !slices.ContainsFunc(t.cells[:min(len(t.cells), 3)], t.isName) {
		return nil
	}
	again := headerOf(row{cells: t.cells, reach: reach(t.cells)}, h.Separator, 0)
	_, found := match(h.Names, again.Names)
	if found < 2 || 2*found <= len(h.Names) {
		return nil
	}
	again.Lines, again.Spaced, again.Doubled = h.Lines, again.Spaced || h.Spaced, nil
	if slices.Equal(again.Names, h.Names) {
		again.Pointed = h.Pointed
	}
	if err := t.adopt(*again); err != nil {
		return NewHeader{fmt.Errorf("another header starts here, and under it %w", err)}
	}
	return ErrNoRecord
}

func (t *Table) isName(cell []byte) bool {
	cell = bytes.TrimSpace(cell)
	return slices.ContainsFunc(t.header.Names, func(name string) bool { return len(name) == len(cell) && bytes.EqualFold([]byte(name), cell) })
}
