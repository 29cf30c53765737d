package expression

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"strconv"
	"strings"
	"unicode"
)

// A number is whole, or else has a fraction.
type number struct {
	whole   int
	real    float64 // Always set.
	isWhole bool
}

func whole(n int) number { return number{n, float64(n), true} }

func (n number) value() any {
	if n.isWhole {
		return n.whole
	}
	return n.real
}

func (n number) compare(other number) int {
	if n.isWhole && other.isWhole {
		return cmp.Compare(n.whole, other.whole)
	}
	return cmp.Compare(n.real, other.real)
}

// asNumber returns a number, or the one that text spells.
func asNumber(x any) (number, bool) {
	switch x := x.(type) {
	case int:
		return whole(x), true
	case float64:
		return number{real: x}, !math.IsNaN(x)
	case string:
		return parseNumber(strings.TrimSpace(x))
	}
	return number{}, false
}

func parseNumber(text string) (number, bool) {
	isWhole := true
	for i := range len(text) {
		switch c := text[i]; {
		case c == '.' || c == 'e' || c == 'E':
			isWhole = false
		case (c < '0' || c > '9') && c != '-' && c != '+':
			return number{}, false // This leaves out Go's own spellings, and "nan".
		}
	}
	if isWhole {
		n, err := strconv.Atoi(text) // One that is too long is an ID, which must not be rounded.
		return whole(n), err == nil
	}
	f, err := strconv.ParseFloat(text, 64)
	return number{real: f}, err == nil
}

// looksNumeric reports whether text has a digit before any letter, as "1,5" and "$12" do.
func looksNumeric(text string) bool {
	for _, r := range text {
		if unicode.IsDigit(r) || unicode.IsLetter(r) {
			return unicode.IsDigit(r)
		}
	}
	return false
}

func needNumber(x any) (number, error) {
	if n, ok := asNumber(x); ok {
		return n, nil
	}
	text, isText := x.(string)
	_, isLarge := x.(uint64)
	switch {
	case isLarge || isText && text != "" && strings.Trim(text, "0123456789") == "":
		return number{}, fmt.Errorf("%s is too large to calculate with; compare it as text, with string(x)", show(x))
	case isText && looksNumeric(text):
		return number{}, fmt.Errorf("%s is not a number such as 1234.5; mend other spellings first, as in replace(x, ',', '.')", show(x))
	}
	return number{}, fmt.Errorf("%s is not a number; to give such values a default, write number(x, 0)", show(x))
}

var (
	errOverflow = errors.New("the result is too large for a number")
	errByZero   = errors.New("it divides by zero")
)

// calculate applies +, -, *, /, % or ^.
func calculate(operator byte, a, b number) (any, error) {
	if b.real == 0 && (operator == '/' || operator == '%') {
		return nil, errByZero
	}
	if a.isWhole && b.isWhole && operator != '/' && operator != '^' {
		return calculateWhole(operator, a.whole, b.whole)
	}
	result := calculateReal(operator, a.real, b.real)
	if math.IsNaN(result) {
		return nil, errors.New("the result is not a number")
	} else if math.IsInf(result, 0) {
		return nil, errOverflow
	}
	return result, nil
}

func calculateWhole(operator byte, a, b int) (any, error) {
	var result int
	var fits bool
	switch operator {
	case '+':
		result = a + b
		fits = result > a == (b > 0)
	case '-':
		result = a - b
		fits = result < a == (b > 0)
	case '*':
		high, low := bits.Mul64(uint64(max(a, -a)), uint64(max(b, -b)))
		result, fits = a*b, high == 0 && low <= math.MaxInt64
	default:
		return a % b, nil
	}
	if !fits {
		return nil, errOverflow
	}
	return result, nil
}

// calculateReal works on short decimals as whole numbers, so that 19.99 * 3 is 59.97 and not 59.96999999999999.
func calculateReal(operator byte, a, b float64) float64 {
	x, xScale := scaled(a)
	y, yScale := scaled(b)
	if operator == '*' {
		if math.Abs(x*y) >= exactBelow {
			return a * b
		}
		return x * y / (xScale * yScale)
	}
	scale := max(xScale, yScale)
	if x, y = x*(scale/xScale), y*(scale/yScale); max(math.Abs(x), math.Abs(y)) >= exactBelow {
		x, y, scale = a, b, 1
	}
	switch operator {
	case '+':
		return (x + y) / scale
	case '-':
		return (x - y) / scale
	case '/':
		return x / y
	case '%':
		return math.Mod(x, y) / scale
	}
	return math.Pow(a, b)
}

// exactBelow leaves room for the sum of two whole numbers in a float64.
const exactBelow = 1 << 51

// scaled returns f times the power of ten that makes it whole, or f and 1 if it has too many decimals.
func scaled(f float64) (digits, scale float64) {
	for scale = 1; scale <= 1e9; scale *= 10 {
		if digits = math.Round(f * scale); digits/scale == f {
			return digits, scale
		}
	}
	return f, 1
}

// toWhole returns f, which has no fraction, as a whole number.
func toWhole(f float64) (any, error) {
	if !(math.Abs(f) < math.MaxInt64) {
		return nil, errOverflow
	}
	return int(f), nil
}
