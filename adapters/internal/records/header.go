package records

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/topohost/topohost/host/unstable/fieldname"
)

// HeaderLines is how many of a file's first lines are searched for its header.
const HeaderLines = 200

// A Header is what the start of a CSV or TSV file says about its rows. It is stored in checkpoints.
type Header struct {
	Separator byte     `msgpack:"separator"`
	Names     []string `msgpack:"names"`
	Width     int      `msgpack:"width"` // Its cells, with any blank ones at the end.
	Lines     int64    `msgpack:"lines"` // Up to its end.
	// Spaced says that the file has spaces around its separators.
	Spaced bool `msgpack:"spaced,omitempty"`
	// Pointed are the columns whose first numbers show a decimal point, where semicolons would suggest a comma.
	Pointed []int `msgpack:"pointed,omitempty"`
	// FirstWidth is the number of cells in the first record.
	FirstWidth int `msgpack:"first_width,omitempty"`

	Above   int      `msgpack:"-"` // The rows before it that are not blank.
	Doubled []string `msgpack:"-"` // The names that it has more than once.
}

// FindHeader looks in a file's first lines, and returns nil if they are all blank.
// A row that has most of the Fields comes before one that only looks like a header.
func (d *Dialect) FindHeader(lines [][]byte) *Header {
	h := d.findHeader(lines)
	if h != nil && h.Separator == ';' {
		h.Pointed = pointedColumns(lines[h.Lines:])
	}
	return h
}

func (d *Dialect) findHeader(lines [][]byte) *Header {
	separators, from := d.separators(lines)
	if d.Headless {
		return withoutNames(d.guess(lines, from, separators), from)
	}
	const usually = 8 // Enough lines for most files, of which there may be thousands.
	named, found := d.byNames(lines[:min(len(lines), usually)], from, separators)
	if !d.isMost(found) {
		named, found = d.byNames(lines, from, separators)
	}
	if d.isMost(found) {
		return named
	}
	guess := d.guess(lines, from, separators)
	if named != nil {
		if _, guessed := match(d.Fields, guess.Names); guessed < found {
			return named
		}
	}
	return guess
}

// isMost leaves out a lone name, which could be a title or a value.
func (d *Dialect) isMost(found int) bool { return found > 1 && 2*found > len(d.Fields) }

// separators returns those that the file may have, the likeliest first, and the line that its rows start from.
func (d *Dialect) separators(lines [][]byte) (separators []byte, from int) {
	if len(lines) > 0 {
		if said := separatorLine.FindSubmatch(lines[0]); said != nil {
			return said[1], 1
		}
	}
	if d.Separator != 0 {
		return []byte{d.Separator}, 0
	}
	separators = []byte{d.Usual}
	for _, other := range []byte(";\t,|") {
		if other != d.Usual && slices.ContainsFunc(lines, func(line []byte) bool { return bytes.IndexByte(line, other) >= 0 }) {
			separators = append(separators, other)
		}
	}
	return separators, 0
}

// byNames returns the first row that has most of the Fields, or else the one with the most, and how many it has.
func (d *Dialect) byNames(lines [][]byte, from int, separators []byte) (named *Header, most int) {
	if d.Fields == nil {
		return nil, 0
	}
	for _, separator := range separators {
		for i, r := range firstRows(lines, from, separator) {
			h := headerOf(r, separator, i)
			_, found := match(d.Fields, h.Names)
			if found > most || found > 0 && found == most && len(named.Names) == 1 && len(h.Names) > 1 {
				named, most = h, found
			}
			if d.isMost(most) {
				return named, most
			}
		}
	}
	return named, most
}

func withoutNames(h *Header, from int) *Header {
	if h == nil {
		return nil
	}
	names := make([]string, h.Width)
	for i := range names {
		names[i] = unnamed(i)
	}
	return &Header{Separator: h.Separator, Names: names, Width: h.Width, Lines: int64(from), Spaced: h.Spaced}
}

func unnamed(index int) string { return "column_" + strconv.Itoa(index+1) }

func headerOf(r row, separator byte, above int) *Header {
	h := &Header{Separator: separator, Width: len(r.cells), Lines: int64(r.end), Above: above}
	uses := map[string]int{}
	for i, cell := range r.cells[:r.reach] {
		name := fieldname.Tidy(string(cell))
		if h.Spaced = h.Spaced || len(bytes.TrimSpace(cell)) < len(cell); name == "" {
			name = unnamed(i)
		}
		if uses[name] > 0 {
			h.Doubled = append(h.Doubled, name)
		}
		for stem := name; uses[name] > 0; name = stem + "_" + strconv.Itoa(uses[stem]) {
			uses[stem]++
		}
		h.Names, uses[name] = append(h.Names, name), 1
	}
	return h
}

// LooksLikeData reports whether most of the names are numbers or dates, as in a file that has no header.
func LooksLikeData(names []string) bool {
	return 2*len(slices.DeleteFunc(slices.Clone(names), numberOrDate.MatchString)) <= len(names)
}
