package sql

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/timestamp"
)

// A kind is how the values of a column are converted.
type kind uint8

const (
	otherKind kind = iota // The database reads it from text, as with a UUID.
	anyKind               // It takes each value as it is.
	arrayKind
	textKind
	intKind
	floatKind
	decimalKind
	boolKind
	bytesKind
	timeKind
	dateKind
	jsonKind
)

// kindNames are those of the kinds from textKind on, which a new table can have.
var kindNames = []string{"text", "int", "float", "decimal", "bool", "bytes", "time", "date", "json"}

// argument returns v as a parameter for the column.
func (c *column) argument(h *habits, v tuple.Value) (any, error) {
	arg, err := h.convert(c.kind, v)
	if err != nil {
		return nil, fmt.Errorf("column %q is %s: %w", c.name, strings.ToLower(c.declared), err)
	}
	return arg, nil
}

func (h *habits) convert(k kind, v tuple.Value) (any, error) {
	given := v.Kind()
	switch {
	case given == tuple.Null:
		return nil, nil
	case k == anyKind:
		return h.convert(kindOf(given), v)
	case k == bytesKind && (given == tuple.Text || given == tuple.Bytes):
		return v.Content(), nil
	case k == bytesKind:
		return tuple.AppendPlain(nil, v)
	case given == tuple.Text && k != textKind && k != jsonKind && len(v.Content()) == 0:
		return nil, nil // As an empty cell of CSV means.
	case k == intKind:
		return h.whole(v)
	case k == floatKind:
		return h.float(v)
	case k == decimalKind:
		return decimal(v)
	case k == boolKind:
		return h.truth(v)
	case k == timeKind || k == dateKind:
		return h.moment(k, v)
	case k == jsonKind:
		return document(v)
	case k == arrayKind && given == tuple.List:
		literal, err := appendArray(nil, v)
		return string(literal), err
	}
	return plainText(v)
}

// kindOf returns the kind that keeps a value as it is.
func kindOf(k tuple.Kind) kind {
	return [...]kind{
		tuple.Bool: boolKind, tuple.Int: intKind, tuple.Float: floatKind, tuple.Text: textKind,
		tuple.Bytes: bytesKind, tuple.List: jsonKind, tuple.Map: jsonKind, tuple.Foreign: textKind,
	}[k]
}

func plainText(v tuple.Value) (string, error) {
	if v.Kind() == tuple.Text {
		return string(v.Content()), nil
	}
	text, err := tuple.AppendPlain(nil, v)
	if err == nil && !utf8.Valid(text) {
		err = errors.New("the bytes are not UTF-8")
	}
	return string(text), err
}

func (h *habits) number(n int64) any {
	if h.onlyText {
		return strconv.FormatInt(n, 10)
	}
	return n
}

// whole refuses a fraction, which MySQL would round and SQLite would keep.
func (h *habits) whole(given tuple.Value) (any, error) {
	v := given
	if v.Kind() == tuple.Text { // pandas writes 3.0 in a column that has gaps.
		digits, zeros, _ := bytes.Cut(bytes.TrimSpace(v.Content()), []byte("."))
		var err error
		if v, err = tuple.AppendParsed(nil, tuple.AppendText(nil, digits), tuple.Int); err != nil || len(bytes.Trim(zeros, "0")) > 0 {
			v = given
		}
	}
	switch v.Kind() {
	case tuple.Int:
		if n, fits := v.Int(); fits {
			return h.number(n), nil
		} else if h.unsigned {
			return strconv.FormatUint(uint64(n), 10), nil
		}
		return nil, fmt.Errorf("%s is too large for this database", given)
	case tuple.Float:
		if f := v.Float(); f == math.Trunc(f) && math.Abs(f) < 1<<63 {
			return h.number(int64(f)), nil
		}
	case tuple.Bool:
		return h.truth(v)
	}
	return nil, fmt.Errorf("%s is not a whole number of up to 64 bits", given)
}

func (h *habits) float(v tuple.Value) (_ any, err error) {
	if v.Kind() != tuple.Float {
		if v, err = parse(v, tuple.Float); err != nil {
			return nil, err
		}
	}
	f := v.Float()
	if math.IsNaN(f) && !h.nan || math.IsInf(f, 0) && !h.infinity {
		return nil, fmt.Errorf("this database has no %v", f)
	} else if h.onlyText {
		return strconv.FormatFloat(f, 'g', -1, 64), nil
	}
	return f, nil
}

// parse reads the text of any value as one of the given kind.
func parse(v tuple.Value, k tuple.Kind) (tuple.Value, error) {
	text, err := plainText(v)
	if err != nil {
		return nil, err
	}
	return tuple.AppendParsed(nil, tuple.AppendText(nil, text), k)
}

var decimalPattern = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,4})?$`)

func decimal(v tuple.Value) (any, error) {
	text, err := plainText(v)
	if text = strings.TrimSpace(text); err != nil || !decimalPattern.MatchString(text) {
		return nil, fmt.Errorf("%s is not a number such as 1234.5", v)
	}
	return text, nil
}

func (h *habits) truth(v tuple.Value) (_ any, err error) {
	if v.Kind() == tuple.Int { // In MySQL and SQLite such a column can hold other numbers too.
		return h.whole(v)
	} else if v.Kind() != tuple.Bool {
		if v, err = parse(v, tuple.Bool); err != nil {
			return nil, err
		}
	}
	if v.Bool() {
		return h.number(1), nil
	}
	return h.number(0), nil
}

func (h *habits) moment(k kind, v tuple.Value) (any, error) {
	t, err := timestamp.Parser{}.Parse(v)
	if err != nil {
		if at := strings.LastIndex(err.Error(), "; "); at >= 0 && strings.Contains(err.Error()[at:], `"time_format"`) { // These bolts have no such option.
			err = errors.New(err.Error()[:at] + "; give it as ISO 8601")
		}
		return nil, err
	} else if k == dateKind {
		return t.UTC().Format(time.DateOnly), nil
	}
	return t.UTC().Format("2006-01-02 15:04:05.999999") + h.zone, nil
}

// document takes text that spells a list or a map for that, and other text as a string.
func document(v tuple.Value) (any, error) {
	if v.Kind() == tuple.Text {
		if text := bytes.TrimSpace(v.Content()); len(text) > 0 && (text[0] == '{' || text[0] == '[') && json.Valid(text) {
			return string(text), nil
		}
	}
	text, err := tuple.AppendJSON(nil, v, tuple.Strict)
	return string(text), err
}

var arrayEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// appendArray spells a list as PostgreSQL reads an array.
func appendArray(dst []byte, v tuple.Value) (_ []byte, err error) {
	switch v.Kind() {
	case tuple.Null:
		return append(dst, "NULL"...), nil
	case tuple.Bytes:
		return fmt.Appendf(dst, `"\\x%x"`, v.Content()), nil
	case tuple.List:
		dst = append(dst, '{')
		items, n := v.Items()
		for i := 0; i < n && err == nil; i++ {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst, err = appendArray(dst, items.Next())
		}
		return append(dst, '}'), err
	}
	text, err := plainText(v)
	return fmt.Appendf(dst, `"%s"`, arrayEscapes.Replace(text)), err
}
