package expression

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/expr-lang/expr/vm/runtime"

	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/timestamp"
)

func arithmetic(operator byte, a, b any) (any, error) {
	x, xOK := asNumber(a)
	y, yOK := asNumber(b)
	if xOK && yOK {
		return calculate(operator, x, y)
	}
	if isTemporal(a) || isTemporal(b) {
		return calculateTime(operator, a, b)
	}
	if xOK {
		a = b
	}
	_, err := needNumber(a)
	if _, isText := a.(string); isText && operator == '+' {
		return nil, fmt.Errorf("%w; to join text, write string(a) + b", err)
	}
	return nil, err
}

func isTemporal(x any) bool {
	switch x.(type) {
	case time.Time, time.Duration:
		return true
	}
	return false
}

func calculateTime(operator byte, a, b any) (any, error) {
	t, isTime := a.(time.Time)
	d, isLength := a.(time.Duration)
	length, byLength := b.(time.Duration)
	n, byNumber := asNumber(b)
	if byLength && operator == '-' {
		operator, length = '+', -length
	}
	switch other, byTime := b.(time.Time); {
	case isTime && byTime && operator == '-':
		return t.Sub(other), nil
	case isTime && byLength && operator == '+':
		return t.Add(length), nil
	case isLength && byLength && operator == '+':
		return d + length, nil
	case isLength && byLength && operator == '/':
		return calculate('/', whole(int(d)), whole(int(length)))
	case isLength && byNumber && operator == '*':
		product, err := toWhole(float64(d) * n.real)
		nanoseconds, _ := product.(int)
		return time.Duration(nanoseconds), err
	}
	return nil, fmt.Errorf("cannot calculate with %s and %s; write time(a) - time(b), or time(a) + duration('1h')", show(a), show(b))
}

func (e *Expression) concatenate(a, b any) (any, error) {
	x, xErr := e.text(a)
	y, yErr := e.text(b)
	if err := cmp.Or(xErr, yErr, e.spend(len(x)+len(y))); err != nil {
		return nil, err
	}
	return x + y, nil
}

// equal is ==. asText says that the expression itself makes one side text.
func (e *Expression) equal(a, b any, asText bool) (bool, error) {
	if a == nil || b == nil {
		return a == nil && b == nil, nil
	}
	x, xIsText := a.(string)
	y, yIsText := b.(string)
	switch {
	case xIsText && yIsText:
		if x == y || asText {
			return x == y, nil
		}
		if m, ok := asNumber(a); ok {
			if n, ok := asNumber(b); ok && m.compare(n) == 0 {
				return false, fmt.Errorf("%s and %s are the same number but different text; write number(a) == number(b), or string(a) == b", show(a), show(b))
			}
		}
		return false, nil
	case xIsText:
		return e.equalsText(b, x)
	case yIsText:
		return e.equalsText(a, y)
	}
	return e.equalOthers(a, b)
}

func (e *Expression) equalsText(x any, text string) (bool, error) {
	switch x := x.(type) {
	case int, float64:
		if _, ok := asNumber(text); !ok && !looksNumeric(text) {
			return false, nil
		}
		order, err := compare(x, text, false)
		return order == 0, err
	case bool:
		other, err := truth(text)
		return err == nil && other == x, nil
	case time.Time, time.Duration:
		order, err := compare(x, text, false)
		return order == 0, err
	case uint64, []byte, uint8:
		spelt, err := e.text(x)
		return spelt == text, err
	}
	return false, nil
}

func (e *Expression) equalOthers(a, b any) (bool, error) {
	if x, ok := asNumber(a); ok {
		y, ok := asNumber(b)
		return ok && x.compare(y) == 0, nil
	}
	if xs, ok := asList(a); ok {
		ys, ok := asList(b)
		if !ok || len(xs) != len(ys) {
			return false, nil
		}
		for i := range xs {
			if same, err := e.equal(xs[i], ys[i], false); !same || err != nil {
				return false, err
			}
			if err := e.step(); err != nil {
				return false, err
			}
		}
		return true, nil
	}
	if _, ok := a.(map[string]any); ok {
		x, xErr := encode(a)
		y, yErr := encode(b)
		return bytes.Equal(x, y), cmp.Or(xErr, yErr)
	}
	return runtime.Equal(a, b), nil
}

// sortsAsText matches a time of day, and a month.
var sortsAsText = regexp.MustCompile(`^(\d\d:\d\d(:\d\d([.,]\d+)?)?|\d{4}-\d\d)$`)

// compare orders two values. asText says that the expression itself makes one side text.
func compare(a, b any, asText bool) (int, error) {
	x, xIsText := a.(string)
	y, yIsText := b.(string)
	if xIsText && yIsText && asText {
		return strings.Compare(x, y), nil
	}
	m, mOK := asNumber(a)
	n, nOK := asNumber(b)
	switch {
	case mOK && nOK:
		return m.compare(n), nil
	case isTemporal(a) || isTemporal(b):
		return compareTimes(a, b)
	case xIsText && yIsText && !mOK && !nOK:
		if !looksNumeric(x) && !looksNumeric(y) {
			return strings.Compare(x, y), nil
		} else if order, err := compareTimes(a, b); err == nil {
			return order, nil
		} else if sortsAsText.MatchString(x) && sortsAsText.MatchString(y) {
			return strings.Compare(x, y), nil
		}
		return 0, fmt.Errorf("it is unclear how %s and %s are ordered; write number(x), time(x, FORMAT) or string(x)", show(a), show(b))
	case mOK:
		a = b
	}
	_, err := needNumber(a)
	return 0, err
}

func compareTimes(a, b any) (int, error) {
	x, xIsLength := a.(time.Duration)
	y, yIsLength := b.(time.Duration)
	if xIsLength && yIsLength {
		return cmp.Compare(x, y), nil
	} else if xIsLength || yIsLength {
		return 0, errors.New("a length of time compares only with another, such as duration('90s')")
	}
	s, sErr := asTime(a, timestamp.Parser{})
	t, tErr := asTime(b, timestamp.Parser{})
	return s.Compare(t), cmp.Or(sErr, tErr)
}

func asTime(x any, parser timestamp.Parser) (time.Time, error) {
	if t, ok := x.(time.Time); ok {
		return t, nil
	}
	var buffer [48]byte
	v, err := appendValue(buffer[:0], x, maxBytes, 0)
	if err != nil {
		return time.Time{}, err
	}
	t, err := parser.Parse(tuple.Value(v))
	if errors.Is(err, timestamp.ErrSpelling) {
		err = fmt.Errorf("%w; for other spellings give a format, as in time(x, '%%d/%%m/%%Y')", err)
	}
	return t, err
}

// within is the operator in.
func (e *Expression) within(needle, haystack any, asText bool) (bool, error) {
	if list, ok := asList(haystack); ok {
		for _, item := range list {
			if same, err := e.equal(needle, item, asText); same || err != nil {
				return same, err
			}
			if err := e.step(); err != nil {
				return false, err
			}
		}
		return false, nil
	}
	members, ok := asMap(haystack)
	if !ok && haystack != nil {
		return false, fmt.Errorf("%s is not a list or a map; to search text, write text contains part", show(haystack))
	}
	key, err := e.text(needle)
	_, found := members[key]
	return found, err
}

// inRange is x in from..to, without the list.
func inRange(x, from, to any) (bool, error) {
	text, isText := x.(string)
	if x == nil || isText && !looksNumeric(text) {
		return false, nil
	}
	low, lowErr := compare(x, from, false)
	high, highErr := compare(x, to, false)
	return low >= 0 && high <= 0, cmp.Or(lowErr, highErr)
}

// slice is x[from:to]. It counts characters, where the library counts bytes.
func slice(x, from, to any) (any, error) {
	bounds := []int{0, maxBytes}
	for i, bound := range []any{from, to} {
		if bound == nil {
			continue
		}
		n, ok := asNumber(bound)
		if !ok || !n.isWhole {
			return nil, fmt.Errorf("%s is not a position", show(bound))
		}
		bounds[i] = n.whole
	}
	text, isText := x.(string)
	if _, isList := asList(x); !isText && !isList {
		return nil, fmt.Errorf("%s is not text or a list; for its digits, write string(x)", show(x))
	} else if isText && utf8.RuneCountInString(text) < len(text) {
		return string(runtime.Slice([]rune(text), bounds[0], bounds[1]).([]rune)), nil
	}
	return runtime.Slice(x, bounds[0], bounds[1]), nil
}
