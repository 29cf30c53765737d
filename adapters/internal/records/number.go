package records

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/numeral"
)

const longestNumber = 400 // Enough for any float, written out.

// marks returns how many points and commas a cell has, and where the last is, if it has nothing else but digits and a sign.
func marks(cell []byte) (count, last int, plain bool) {
	for i, c := range cell {
		if c == '.' || c == ',' {
			count, last = count+1, i
		} else if (c < '0' || c > '9') && (i > 0 || c != '-' && c != '+') {
			return 0, 0, false
		}
	}
	return count, last, true
}

// withoutSign cuts a sign of any spelling from a short cell, such as those of 1.234- and (1.234).
func withoutSign(cell []byte) []byte {
	const longest = 32
	if cell = bytes.TrimSpace(cell); len(cell) > longest {
		return cell
	}
	text := string(cell)
	_, rest := numeral.CutSign(text)
	return cell[strings.Index(text, rest):][:len(rest)]
}

// readsBothWays reports whether the only mark of a plain number could be between thousands, as in 1.234.
func readsBothWays(cell []byte, mark int) bool {
	whole := bytes.TrimLeft(cell[:mark], "-+")
	return len(cell)-mark == 4 && len(whole) >= 1 && len(whole) <= 3 && whole[0] != '0'
}

// hasDecimalComma reports whether a cell with a comma is a number if that is its decimal mark.
func hasDecimalComma(cell []byte) bool {
	_, unsigned := numeral.CutSign(string(cell))
	_, err := numeral.Plain(unsigned, ',')
	return err == nil && !strings.HasSuffix(unsigned, ",")
}

// pointedColumns returns the columns between semicolons that have a number such as 12.5, and none such as 12,5.
func pointedColumns(lines [][]byte) (columns []int) {
	s, points, commas := splitter{separator: ';', trim: true}, map[int]bool{}, map[int]bool{}
	for _, line := range lines {
		if s.split(line) != nil {
			continue
		}
		for column, cell := range s.cells {
			cell = withoutSign(cell)
			if count, last, _ := marks(cell); count > 0 && cell[last] == ',' {
				commas[column] = true
			} else if count == 1 && last+1 < len(cell) && !readsBothWays(cell, last) {
				points[column] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(points)), func(column int) bool { return commas[column] })
}

// convert returns a cell as a value of the given kind, or null if it is blank. It is valid until the next call.
func (t *Table) convert(cell []byte, column int, kind tuple.Kind) (_ tuple.Value, err error) {
	if cell = bytes.TrimSpace(cell); len(cell) == 0 {
		t.scratch = tuple.AppendNull(t.scratch[:0])
		return t.scratch, nil
	}
	if t.scratch = t.scratch[:0]; kind == tuple.Bool {
		t.scratch = append(t.scratch, cell...)
	} else if t.scratch, err = t.appendPlain(t.scratch, cell, column); err != nil {
		return nil, err
	}
	if whole, zeros, _ := bytes.Cut(t.scratch, []byte(".")); kind == tuple.Int && len(whole) > 0 && len(bytes.Trim(zeros, "0")) == 0 {
		t.scratch = whole
	}
	plainEnd := len(t.scratch)
	t.scratch = tuple.AppendText(t.scratch, t.scratch)
	all, err := tuple.AppendParsed(t.scratch, t.scratch[plainEnd:], kind)
	if err != nil {
		return nil, fmt.Errorf("%.100q is not %s", cell, kind)
	}
	value := all[len(t.scratch):]
	t.scratch = all
	return value, nil
}

// appendPlain appends a number with a decimal point and no groups. What is no number is appended as it is.
func (t *Table) appendPlain(dst, cell []byte, column int) ([]byte, error) {
	count, last, plain := marks(cell)
	if plain && count == 0 || len(cell) > longestNumber {
		return append(dst, cell...), nil
	} else if plain && count == 1 {
		whole, fraction := cell[:last], cell[last+1:]
		if readsBothWays(cell, last) {
			switch mark, err := t.decimalMark(cell, cell[last], column); {
			case err != nil:
				return dst, err
			case mark != cell[last]:
				return append(append(dst, whole...), fraction...), nil
			}
		}
		return append(append(append(dst, whole...), '.'), fraction...), nil
	}
	text := string(cell)
	// The rest may be one that reads both ways. A word is left alone, or (inf) would be a number.
	if sign, rest := numeral.CutSign(text); sign != "" && strings.IndexAny(rest, "0123456789.,") == 0 {
		return t.appendPlain(append(dst, sign...), []byte(rest), column)
	}
	if number, err := numeral.Plain(text, 0); err == nil {
		return append(dst, number...), nil
	} else if number, err := numeral.Plain(text, ','); err == nil {
		return append(dst, number...), nil
	}
	return append(dst, cell...), nil
}

// decimalMark says what the decimal mark is, for a number that has only the given one and reads both ways.
func (t *Table) decimalMark(cell []byte, has byte, column int) (byte, error) {
	switch given := t.dialect.Decimal; {
	case has == '.' && slices.Contains(t.header.Pointed, column):
		return '.', nil
	case given == ',' && has == '.' && t.separator == ',':
		return 0, fmt.Errorf(`%s can be read in two ways: "decimal" is ",", but files with commas between their cells usually have a decimal point`, cell)
	case given != 0:
		return given, nil
	case has == '.' && t.separator != ';':
		return '.', nil
	}
	return 0, fmt.Errorf(`%s can be read in two ways; set "decimal" to "," or "."`, cell)
}
