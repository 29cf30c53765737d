package records

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
)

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
		for ; errors.Is(err, ErrOpenQuote) && end < len(lines); end++ {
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
			areNotes := i-at > 1 || found.numbers > 0 || bytes.HasSuffix(found.cells[0], []byte(":"))
			if areNotes && r.numbers == 0 && r.filled >= usual && next.numbers > 0 && next.start == r.end && i-at < len(rows)-i {
				return i
			}
			break
		}
	}
	return at
}

// guess goes by the shape of the rows alone.
func (d *Dialect) guess(lines [][]byte, from int, separators []byte) (best *Header) {
	var bestScore []int
	for _, separator := range separators {
		rows, at := firstRows(lines, from, separator), 0
		if len(rows) == 0 {
			continue
		} else if !d.Headless {
			at = guessHeader(rows)
		}
		if score := d.score(rows[at:]); slices.Compare(score, bestScore) > 0 {
			best, bestScore = headerOf(rows[at], separator, at), score
		}
	}
	return best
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
