package records

import (
	"bytes"
	"fmt"
	"slices"
)

// What spreadsheets put before a sum, in lower case.
var totalLabels = map[string]bool{
	"total": true, "totals": true, "grand total": true, "subtotal": true, "sum": true, "summe": true, "gesamt": true,
	"totale": true, "totaal": true, "合计": true, "总计": true, "合計": true,
}

var totalInitials = func() (initials [256]bool) {
	for label := range totalLabels {
		initials[label[0]], initials[bytes.ToUpper([]byte(label))[0]] = true, true
	}
	return initials
}()

// checkTotal keeps a row such as "Total,,1243" from doubling every sum. One with no blank cell is too like a record to hold back.
func (t *Table) checkTotal() error {
	const longestLabel = 12
	cells := t.cells
	for len(cells[0]) == 0 { // Some cell is not blank.
		cells = cells[1:]
	}
	first := cells[0]
	if !totalInitials[first[0]] || len(first) > longestLabel || t.dialect.Totals {
		return nil
	}
	var room [2 * longestLabel]byte
	label := append(room[:0], bytes.TrimRight(first, ": ")...)
	for i, c := range label {
		if 'A' <= c && c <= 'Z' {
			label[i] += 'a' - 'A'
		}
	}
	if !totalLabels[string(label)] {
		return nil
	}
	numbers := 0
	for _, cell := range cells[1:] {
		if numberOrDate.Match(cell) {
			numbers++
		} else if len(cell) > 0 {
			return nil
		}
	}
	if numbers > 0 && numbers+1 < len(t.header.Names) {
		return fmt.Errorf(`the row looks like a total of the others; if %q is a record, set "totals": true`, first)
	} else if numbers > 0 {
		t.warn(fmt.Sprintf(`its row %q is read as a record; remove it if it is a total of the others, or else set "totals": true`, first))
	}
	return nil
}

// A watch is on a field that is left as text.
type watch struct {
	field         int
	named, warned bool
}

// watchNumbers points out text that a bolt would refuse, and holds back text that it could read as another number.
func (t *Table) watchNumbers() error {
	const way = `add "types": {%q: "float"} and "decimal": "," or "."; to keep them as they are, give the type "text"`
	// Semicolons go with decimal commas. With other separators it takes one to raise the doubt, and it would come early.
	const mostWatched = 1000
	if t.rows++; t.separator != ';' && t.rows > mostWatched {
		t.watched = nil
	}
	for i := range t.watched {
		w := &t.watched[i]
		column := t.at[w.field]
		if column < 0 || column >= len(t.cells) || w.warned && !w.named {
			continue
		}
		cell, name, field := withoutSign(t.cells[column]), t.header.Names[column], t.dialect.Fields[w.field]
		count, last, _ := marks(cell)
		if count == 0 {
			continue
		}
		unsure := count == 1 && cell[last] == '.' && readsBothWays(cell, last) && t.separator == ';' && !slices.Contains(t.header.Pointed, column)
		if unsure && w.named {
			return fmt.Errorf("column %q: %s can be read in two ways. If these are numbers, "+way, name, t.cells[column], field)
		}
		if !w.warned && (unsure || cell[last] == ',' && hasDecimalComma(cell)) {
			w.warned = true
			t.warn(fmt.Sprintf(`its column %q seems to have numbers such as 12,5 or 1.234, which stay text. For bolts to read them, `+way, name, field))
		}
	}
	return nil
}
