package timestamp

import (
	"bytes"
	"errors"
	"time"
)

var (
	errNoSuchTime = errors.New("there is no such date or time of day")
	errAmbiguous  = errors.New(`it could be a date or an epoch time; say which with "time_format"`)
)

// parseISO reads a date that starts with its year, an optional time of day and
// an optional zone. It runs once a record, so it makes one pass and allocates nothing.
func parseISO(text []byte, zone *time.Location) (time.Time, error) {
	s := scanner{text: text}
	year := s.number(4, 4)
	var month, day, hour, minute, second, nanos int
	separated := s.take("-/.")
	if separated {
		month = s.number(1, 2)
		s.need("-/.")
		day = s.number(1, 2)
	} else {
		month, day = s.number(2, 2), s.number(2, 2)
		if len(text) == len("200601021504") && !s.failed && year >= 1900 && year <= 2199 && month <= 12 && day <= 31 &&
			len(bytes.Trim(text, "0123456789")) == 0 {
			return time.Time{}, errAmbiguous
		}
		// Other runs of digits are epoch times.
		if year < 1900 || year > 2199 || s.atDigit() && len(text) != len("20060102150405") {
			return time.Time{}, ErrSpelling
		}
	}
	if s.take("Tt _") || !separated && s.atDigit() {
		s.skipSpaces()
		hour = s.number(1, 2)
		if s.take(":") || s.atDigit() {
			minute = s.number(2, 2)
		}
		if s.take(":") || s.atDigit() {
			second = s.number(2, 2)
			if s.take(".,") {
				nanos = s.fraction()
			}
		}
	}
	s.skipSpaces()
	offset, zoned := s.offset()
	// Java follows an offset with the zone's name: +08:00[Asia/Shanghai].
	named := zoned && bytes.HasPrefix(s.text, []byte("[")) && bytes.HasSuffix(s.text, []byte("]"))
	if s.failed || len(s.text) > 0 && !named {
		return time.Time{}, ErrSpelling
	}
	endOfDay := hour == 24 && minute == 0 && second == 0 && nanos == 0
	if year < 1 || month < 1 || month > 12 || day < 1 || day > 28 && day > daysIn(year, month) ||
		hour > 23 && !endOfDay || minute > 59 || second > 60 {
		return time.Time{}, errNoSuchTime
	}
	if zoned {
		zone = time.UTC
		if offset != 0 {
			zone = time.FixedZone("", offset)
		}
	}
	// A leap second belongs to the minute that it ends.
	return time.Date(year, time.Month(month), day, hour, minute, min(second, 59), nanos, zone), nil
}

func daysIn(year, month int) int {
	return time.Date(year, time.Month(month)+1, 0, 0, 0, 0, 0, time.UTC).Day()
}

type scanner struct {
	text   []byte
	failed bool
}

func (s *scanner) atDigit() bool { return len(s.text) > 0 && s.text[0]-'0' <= 9 }

// take consumes the next byte if it is one of choices.
func (s *scanner) take(choices string) bool {
	for i := 0; i < len(choices) && len(s.text) > 0; i++ {
		if s.text[0] == choices[i] {
			s.text = s.text[1:]
			return true
		}
	}
	return false
}

func (s *scanner) need(choices string) {
	if !s.take(choices) {
		s.failed = true
	}
}

func (s *scanner) skipSpaces() {
	for len(s.text) > 0 && s.text[0] == ' ' {
		s.text = s.text[1:]
	}
}

func (s *scanner) number(fewest, most int) (n int) {
	text, digits := s.text, 0
	for ; digits < most && digits < len(text) && text[digits]-'0' <= 9; digits++ {
		n = n*10 + int(text[digits]-'0')
	}
	s.text = text[digits:]
	if digits < fewest {
		s.failed = true
	}
	return n
}

func (s *scanner) fraction() (nanos int) {
	if !s.atDigit() {
		s.failed = true
	}
	for scale := int(1e8); s.atDigit(); scale /= 10 {
		nanos += scale * int(s.text[0]-'0')
		s.text = s.text[1:]
	}
	return nanos
}

// offset reads Z, UTC or GMT, a signed offset, or both, and returns seconds east of UTC.
func (s *scanner) offset() (seconds int, found bool) {
	if len(s.text) == 0 {
		return 0, false
	}
	if len(s.text) >= 3 && (bytes.EqualFold(s.text[:3], []byte("UTC")) || bytes.EqualFold(s.text[:3], []byte("GMT"))) {
		s.text, found = s.text[3:], true
	} else if s.take("Zz") {
		return 0, true
	}
	sign := 1
	if s.take("-") {
		sign = -1
	} else if !s.take("+") {
		return 0, found
	}
	hours, minutes := s.number(1, 2), 0
	if s.take(":") || s.atDigit() {
		minutes = s.number(2, 2)
	}
	if hours > 23 || minutes > 59 {
		s.failed = true
	}
	return sign * (hours*3600 + minutes*60), !s.failed
}
