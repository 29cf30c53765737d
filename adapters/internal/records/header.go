package records

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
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
	// FirstWidth is the number of cells in the first record.
	FirstWidth int `msgpack:"first_width,omitempty"`

	Above   int      `msgpack:"-"` // The rows before it that are not blank.
	Doubled []string `msgpack:"-"` // The names that it has more than once.
}

// A row is one that is not blank, among a file's first.
type row struct {
	cells                  [][]byte
	reach, filled, numbers int
	start, end             int // Its lines.
}

var (
	separatorLine = regexp.MustCompile(`(?i)^"?sep=([[:punct:]\t ])"?[,;\t]*$`)
	numberOrDate  = regexp.MustCompile(`^\s*[-+]?\d[\d.,:/ TZ+-]*$`)
)

// firstRows splits lines from the given one on, passing over rows that cannot be split.
func firstRows(lines [][]byte, from int, separator byte) (rows []row) {
	for start := from; start < len(lines); start++ {
		s, end := splitter{separator: separator}, start+1
		err := s.split(lines[start])
		for ; err == ErrOpenQuote && end < len(lines); end++ { //nolint:errorlint // It is never wrapped.
			if Closes(lines[end]) {
				err = s.split(bytes.Join(lines[start:end+1], []byte("\n")))
			}
		}
		r := row{cells: s.cells, reach: reach(s.cells), start: start, end: end}
		if err != nil || r.reach == 0 {
			continue
		}
		for _, cell := range r.cells {
			if len(bytes.TrimSpace(cell)) > 0 {
				r.filled++
			}
			if numberOrDate.Match(cell) {
				r.numbers++
			}
		}
		rows, start = append(rows, r), end-1
	}
	return rows
}

// guessHeader returns which row looks like the header: the first that is as wide as most, unlike a title.
func guessHeader(rows []row) int {
	tally, usual := map[int]int{}, 0
	for _, r := range rows {
		if tally[r.reach]++; tally[r.reach] >= tally[usual] {
			usual = r.reach
		}
	}
	at := max(0, slices.IndexFunc(rows, func(r row) bool {
		return r.reach >= usual && 2*r.filled >= r.reach && !bytes.HasPrefix(r.cells[0], []byte("# "))
	}))
	found := rows[at]
	if at > 0 && found.numbers > 0 { // It may be a record with more cells than there are names.
		if above := rows[at-1]; above.numbers == 0 && above.end == found.start && (above.filled > 1 || found.numbers == found.filled) {
			return at - 1
		}
	}
	// Notes such as "Account,1234" can be as wide as the table. They end at a blank line, before names above numbers.
	for i := at + 1; i+1 < len(rows); i++ {
		if r, next := rows[i], rows[i+1]; r.start > rows[i-1].end {
			if r.numbers == 0 && r.filled >= usual && next.numbers > 0 && next.start == r.end && i-at < len(rows)-i {
				return i
			}
			break
		}
	}
	return at
}

// FindHeader looks in a file's first lines, and returns nil if they are all blank. Where
// there are Fields, a row that has them comes before one that only looks like a header.
func (d *Dialect) FindHeader(lines [][]byte) *Header {
	separators, from := []byte{d.Usual, ';', '\t', ',', '|'}, 0
	if len(lines) > 0 {
		if said := separatorLine.FindSubmatch(lines[0]); said != nil {
			separators, from = said[1], 1
		}
	}
	if d.Separator != 0 && from == 0 {
		separators = []byte{d.Separator}
	}
	var guess, named *Header
	var guessScore, namedScore []int
	for _, separator := range separators {
		rows := firstRows(lines, from, separator)
		if len(rows) == 0 {
			continue
		}
		at := 0
		if !d.Headless {
			at = guessHeader(rows)
		}
		if score := d.score(rows[at:]); slices.Compare(score, guessScore) > 0 {
			guess, guessScore = headerOf(rows[at], separator, at), score
		}
		for i := 0; i < len(rows) && d.Fields != nil && !d.Headless; i++ {
			h := headerOf(rows[i], separator, i)
			_, found := match(d.Fields, h.Names)
			if score := []int{found, min(2, len(h.Names))}; found > 0 && slices.Compare(score, namedScore) > 0 {
				named, namedScore = h, score
			}
			if found == len(d.Fields) && len(h.Names) > 1 {
				break
			}
		}
	}
	if guess != nil && d.Headless {
		return d.withoutNames(guess, from)
	} else if named != nil {
		if _, found := match(d.Fields, guess.Names); found < namedScore[0] {
			return named
		}
	}
	return guess
}

// score says how well a separator explains the rows from the header on. Greater is better.
func (d *Dialect) score(rows []row) []int {
	first, alike, fits := rows[0], 0, 0
	for _, r := range rows {
		if len(r.cells) >= first.reach && r.reach <= len(first.cells) && first.reach > 1 {
			alike++
		}
	}
	// Without names to go by, 1,5;2,5 has more commas than semicolons.
	if d.Headless && (len(d.Fields) == len(first.cells) || d.Fields == nil && first.reach > 1 && !bytes.Contains(bytes.Join(first.cells, nil), []byte(";"))) {
		fits = 1
	}
	return []int{fits, alike, first.reach - first.numbers}
}

func (d *Dialect) withoutNames(h *Header, from int) *Header {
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
		name := tidy(string(cell))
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
