// Package timestamp reads the times that records carry.
//
// Without a format it takes ISO 8601 in its usual spellings, and epoch seconds or
// milliseconds. It never guesses at a spelling that people read in two ways, such
// as 01/02/2024: that is an error which asks for a format.
package timestamp

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // Zone names must work on machines without a zone database.

	"github.com/itchyny/timefmt-go"

	"github.com/topohost/topohost/host/tuple"
)

// The formats that name a kind of number instead of a pattern.
const (
	Seconds      = "seconds"
	Milliseconds = "milliseconds"
	Spreadsheet  = "spreadsheet" // Days since 30 December 1899, on the clock of the zone.
)

// An epoch time below firstMilliseconds (the year 5138 in seconds, 1973 in
// milliseconds) is in seconds. One from endMilliseconds on is neither.
const (
	firstMilliseconds = 1e11
	endMilliseconds   = 1e13
)

// A Parser reads times. The zero Parser has no format and takes times without a zone as UTC.
type Parser struct {
	Format string         // A strftime pattern, Seconds, Milliseconds or Spreadsheet.
	Zone   *time.Location // For times that name none.
}

// ErrSpelling says that a time is not written in any way that is known without a format.
var ErrSpelling = errors.New("it is not ISO 8601, such as 2014-01-09 08:55:00, or epoch seconds or milliseconds")

// Parse returns the time that v holds.
func (p Parser) Parse(v tuple.Value) (time.Time, error) {
	t, err := p.parse(v)
	if err != nil {
		return t, fmt.Errorf("%s is not a time: %w", v, err)
	}
	return t, nil
}

func (p Parser) parse(v tuple.Value) (time.Time, error) {
	patterned := p.Format != "" && !isNumeric(p.Format)
	switch kind := v.Kind(); {
	case kind != tuple.Text && kind != tuple.Int && kind != tuple.Float:
		return time.Time{}, fmt.Errorf("it is %s", kind)
	case patterned:
		text, _ := tuple.AppendPlain(nil, v)
		return p.parsePattern(string(bytes.TrimSpace(text)))
	case kind == tuple.Float:
		return p.epoch(v.Float())
	case kind == tuple.Int:
		if n, fits := v.Int(); fits {
			return p.parseWhole(n)
		}
		return p.epoch(math.Inf(1))
	}
	text := bytes.TrimSpace(v.Content())
	if p.Format == "" {
		if t, err := parseISO(text, p.location()); !errors.Is(err, ErrSpelling) {
			return t, err
		}
	}
	number, err := strconv.ParseFloat(string(text), 64)
	switch {
	case err == nil && p.Format == "" && number >= 30_000 && number < 60_000 && bytes.IndexByte(text, '.') == 5:
		return time.Time{}, fmt.Errorf(`it could be a spreadsheet's date or an epoch time; set "time_format" to %q or %q`, Spreadsheet, Seconds)
	case err == nil && isPlainNumber(text):
		return p.epoch(number)
	case p.Format != "":
		return time.Time{}, fmt.Errorf("it is not a number, as the format %q needs", p.Format)
	}
	return time.Time{}, ErrSpelling
}

func isNumeric(format string) bool {
	return format == Seconds || format == Milliseconds || format == Spreadsheet
}

// isPlainNumber leaves out what ParseFloat takes but no clock writes: 081109 is a date, and not a day of 1970.
func isPlainNumber(text []byte) bool {
	padded := len(text) > 1 && text[0] == '0' && text[1] != '.'
	return !padded && len(bytes.Trim(text, "0123456789.eE+-")) == 0
}

// parseWhole reads epoch time, unless the digits spell a date, as 20140109 does.
func (p Parser) parseWhole(n int64) (time.Time, error) {
	const firstOf13Digits, firstOf14 = 1e12, 1e13 // No date is written with 13.
	if p.Format == "" && (n < firstOf13Digits || n >= firstOf14) {
		var digits [20]byte
		t, err := parseISO(strconv.AppendInt(digits[:0], n, 10), p.location())
		if err == nil && n >= endMilliseconds {
			return t, nil
		} else if err == nil || errors.Is(err, errAmbiguous) {
			return time.Time{}, errAmbiguous
		}
	}
	return p.epoch(float64(n))
}

func (p Parser) location() *time.Location {
	if p.Zone == nil {
		return time.UTC
	}
	return p.Zone
}

func (p Parser) epoch(number float64) (time.Time, error) {
	if p.Format == Spreadsheet {
		return p.fromDays(number)
	} else if p.Format == Seconds || p.Format == "" && math.Abs(number) < firstMilliseconds {
		number *= 1e3
	} else if !(math.Abs(number) < endMilliseconds) {
		return time.Time{}, errors.New("it is too large for epoch seconds or milliseconds")
	}
	const firstOfYear1, firstOfYear10000 = -62135596800e3, 253402300800e3
	if !(number >= firstOfYear1 && number < firstOfYear10000) {
		return time.Time{}, errors.New("it is outside the years 1 to 9999")
	}
	return time.UnixMicro(int64(math.Round(number * 1e3))).UTC(), nil
}

// fromDays rounds to a second, because a cell's digits leave 08:00 a little before it.
func (p Parser) fromDays(days float64) (time.Time, error) {
	const firstOfMarch1900, firstOfYear10000 = 61, 2958466 // Before that, spreadsheets disagree by a day.
	if !(days >= firstOfMarch1900 && days < firstOfYear10000) {
		return time.Time{}, errors.New("it is not a spreadsheet's date from March 1900 to the year 9999")
	}
	whole, fraction := math.Modf(days)
	return time.Date(1899, time.December, 30+int(whole), 0, 0, int(math.Round(fraction*86400)), 0, p.location()), nil
}

func (p Parser) parsePattern(text string) (time.Time, error) {
	t, err := timefmt.ParseInLocation(text, p.Format, p.location())
	if err != nil && strings.Contains(text, "  ") { // Columns are padded, as in syslog's "Jan  9".
		t, err = timefmt.ParseInLocation(strings.Join(strings.Fields(text), " "), p.Format, p.location())
	}
	if err != nil {
		return t, fmt.Errorf("it does not match the format %q", p.Format)
	}
	// The library rolls 30 February over into March, which writes back with other digits.
	if t.Day() <= 3 && nonZeroDigits(timefmt.Format(t, p.Format)) != nonZeroDigits(text) {
		return t, errNoSuchTime
	}
	return t, nil
}

func nonZeroDigits(text string) string {
	return strings.Map(func(r rune) rune {
		if r < '1' || r > '9' {
			return -1
		}
		return r
	}, text)
}

// CheckFormat reports why format cannot be used, if it cannot.
func CheckFormat(format string) error {
	if isNumeric(format) {
		return nil
	}
	sample := timefmt.Format(time.Date(2014, time.January, 29, 8, 55, 0, 0, time.UTC), format)
	if _, err := timefmt.Parse(sample, format); err != nil || sample == format {
		return fmt.Errorf(`%q is not a strftime pattern such as "%%d/%%m/%%Y %%H:%%M:%%S", nor %q, %q or %q`,
			format, Seconds, Milliseconds, Spreadsheet)
	}
	return nil
}

// LoadZone returns the zone with an IANA name, such as Asia/Shanghai, or a fixed offset, such as +08:00.
func LoadZone(name string) (*time.Location, error) {
	s := scanner{text: []byte(name)}
	if offset, ok := s.offset(); ok && len(s.text) == 0 {
		return time.FixedZone(name, offset), nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, fmt.Errorf(`%q is not a zone name such as "Asia/Shanghai" or an offset such as "+08:00"`, name)
	}
	return zone, nil
}
