package aggregate

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/numeral"
)

// maxNumberBytes, and the range of a float, bound the digits of a sum.
const maxNumberBytes = 1000

// A notation is how numbers are written in text.
type notation struct {
	point string // "." or ",", or "" if the topology does not say.
	unit  string
}

// read returns false for null and for empty text.
func (f notation) read(v tuple.Value) (n number, present bool, err error) {
	switch v.Kind() {
	case tuple.Null:
		return n, false, nil
	case tuple.Int:
		whole, fits := v.Int()
		if !fits {
			return largeNumber(decimal.NewFromUint64(uint64(whole)), false), true, nil
		}
		return number{units: whole}, true, nil
	case tuple.Float:
		if n, present = fromFloat(v.Float()); present {
			return n, true, nil
		}
	case tuple.Text:
		text := bytes.TrimSpace(v.Content())
		if len(text) == 0 {
			return n, false, nil
		}
		if n, present = readPlain(text, f.mark()); present {
			return n, true, nil
		}
		if n, err = f.readDressed(string(text)); err != nil {
			return n, false, fmt.Errorf("%s %w", v, err)
		}
		return n, true, nil
	}
	return n, false, fmt.Errorf("%s %w", v, numeral.ErrNotNumber)
}

// given returns the decimal mark that the topology names, or 0.
func (f notation) given() byte {
	if f.point == "" {
		return 0
	}
	return f.point[0]
}

func (f notation) mark() byte {
	if f.point == "," {
		return ','
	}
	return '.'
}

// fromFloat takes a float to be its shortest spelling, so 0.1 is a tenth.
func fromFloat(f float64) (n number, finite bool) {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return n, false
	}
	var buffer [32]byte
	n, fits := readPlain(strconv.AppendFloat(buffer[:0], f, 'f', -1, 64), '.')
	if !fits {
		return largeNumber(decimal.NewFromFloat(f), true), true
	}
	n.float = true
	return n, true
}

// readPlain reads digits with a minus and a decimal mark, if they surely fit in 64 bits.
func readPlain(text []byte, mark byte) (n number, ok bool) {
	negative, digits := text[0] == '-', 0
	if negative {
		text = text[1:]
	}
	for _, c := range text {
		switch {
		case c-'0' <= 9:
			if n.units, digits = 10*n.units+int64(c-'0'), digits+1; n.float {
				n.scale++
			}
		case c == mark && !n.float:
			n.float = true
		default:
			return n, false
		}
	}
	if negative {
		n.units = -n.units
	}
	return n, 0 < digits && digits <= maxScale
}

var withUnit = regexp.MustCompile(`^(\p{Sc}|[A-Z]{1,2}\$|[A-Z]{3})?[\s\x{a0}+−-]*\d(?:[\d.,' ]*\d)?[\s\x{a0}]*([^\d\s.,()+−-]*)$`)

// readDressed reads what readPlain does not. Its error follows the text.
func (f notation) readDressed(text string) (number, error) {
	if len(text) > maxNumberBytes {
		return number{}, fmt.Errorf("is longer than a number may be, %d bytes", maxNumberBytes)
	}
	sign, bare := numeral.CutSign(text)
	if rest, found := strings.CutPrefix(bare, f.unit); found && f.unit != "" {
		if bare = strings.TrimSpace(rest); sign == "" {
			sign, bare = numeral.CutSign(bare)
		}
	} else {
		bare = strings.TrimSpace(strings.TrimSuffix(bare, f.unit))
	}
	plain, err := numeral.Plain(bare, f.given())
	if errors.Is(err, numeral.ErrTwoWays) {
		return number{}, fmt.Errorf(`%w; set "decimal" to "." or ",", whichever comes before a fraction`, err)
	} else if err != nil {
		return number{}, f.explain(bare)
	}
	plain = sign + "0" + plain
	if n, fits := readPlain([]byte(plain), '.'); fits {
		return n, nil
	}
	n := largeNumber(decimal.RequireFromString(plain), strings.ContainsAny(plain, ".eE"))
	if math.IsInf(n.over(1), 0) {
		return n, errors.New("is too large")
	}
	return n, nil
}

func (f notation) explain(text string) error {
	other := '.' + ',' - f.mark()
	if _, err := numeral.Plain(text, other); err == nil {
		return fmt.Errorf(`is not a number with "%c" before its fraction; if "%c" is meant, set "decimal": "%[2]c"`, f.mark(), other)
	}
	if parts := withUnit.FindStringSubmatch(text); parts != nil && (parts[1] == "") != (parts[2] == "") {
		return fmt.Errorf(`is not a number; if %q is the unit of all, set "unit": %[1]q`, parts[1]+parts[2])
	}
	return numeral.ErrNotNumber
}
