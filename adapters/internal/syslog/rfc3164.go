package syslog

import (
	"bytes"
	"time"
)

func (m *message) read3164(rest []byte, zone *time.Location, received time.Time) {
	var dated bool
	if m.time, m.text, dated = cutTime(bytes.TrimLeft(rest, " "), zone, received); !dated {
		m.time, m.text = time.Time{}, rest
	}
	// Only after a time is a word taken for the host, or any message would lose its first.
	if word, after := cutWord(m.text); !m.cutTag() && dated && len(after) > 0 && isHost(word) {
		m.host, m.text = word, after
		m.cutTag()
	}
}

// cutTime reads "Jan  2 15:04:05", perhaps with a year after the day, a fraction or a colon; or else a time of RFC 3339.
func cutTime(text []byte, zone *time.Location, received time.Time) (t time.Time, rest []byte, ok bool) {
	month, rest := cutWord(text)
	if t, ok = parseISO(bytes.TrimSuffix(month, []byte(":")), zone); ok || len(month) != len("Jan") {
		return t, rest, ok
	}
	day, rest := cutWord(bytes.TrimPrefix(rest, []byte(" ")))
	clock, rest := cutWord(rest)
	if len(clock) == len("2006") {
		_, rest = cutWord(rest)
		t, err := time.ParseInLocation("Jan 2 2006 15:04:05", string(bytes.TrimRight(text[:len(text)-len(rest)], " :")), zone)
		return t, rest, err == nil
	}
	t, err := time.Parse("Jan 2 15:04:05", string(month)+" "+string(day)+" "+string(bytes.TrimSuffix(clock, []byte(":"))))
	return withYear(t, zone, received), rest, err == nil
}

// withYear chooses the latest year that does not put t far in the future, since messages are late more often than clocks are fast.
func withYear(t time.Time, zone *time.Location, received time.Time) time.Time {
	latest := received.AddDate(0, 1, 0)
	for year := latest.Year(); ; year-- {
		dated := time.Date(year, t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), zone)
		if dated.Month() == t.Month() && !dated.After(latest) { // Not every year has 29 February.
			return dated
		}
	}
}

// cutTag takes "app:" or "app[pid]:" off the start of the text, and reports whether there was one.
func (m *message) cutTag() bool {
	const longest = 128
	word, rest := cutWord(m.text)
	app, is := bytes.CutSuffix(word, []byte(":"))
	if !is || len(app) == 0 || len(app) > longest {
		return false
	}
	var pid []byte
	if open := bytes.IndexByte(app, '['); open > 0 && app[len(app)-1] == ']' {
		app, pid = app[:open], app[open+1:len(app)-1]
	}
	if bytes.ContainsAny(app, `[]{}"'=`) {
		return false
	}
	m.app, m.pid, m.text = app, pid, rest
	return true
}

func isHost(word []byte) bool {
	return len(word) > 0 && len(word) <= 255 && !bytes.ContainsFunc(word, func(r rune) bool {
		return r > 'z' || !isDigit(byte(r)) && (r|0x20 < 'a' || r|0x20 > 'z') && r != '.' && r != '-' && r != '_' && r != ':'
	})
}
