// Package syslog reads syslog messages into tuples.
//
// A message that claims to be RFC 5424 must have its shape, but not its limits of length. Anything else is read as
// RFC 3164, which few senders follow: each part may be missing, and what cannot be told apart stays in the message.
package syslog

import (
	"bytes"
	"cmp"
	"errors"
	"strconv"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/topohost/topohost/host/tuple"
)

// Fields are those of each tuple.
var Fields = []string{"time", "host", "facility", "severity", "app", "pid", "msgid", "data", "message"}

var (
	facilities = [...]string{
		"kern", "user", "mail", "daemon", "auth", "syslog", "lpr", "news", "uucp", "cron", "authpriv", "ftp", "ntp", "audit", "alert", "clock",
		"local0", "local1", "local2", "local3", "local4", "local5", "local6", "local7",
	}
	severities = [...]string{"emerg", "alert", "crit", "err", "warning", "notice", "info", "debug"}
)

// userNotice is the priority that RFC 3164 gives a message without one.
const userNotice = 13

// A message has nothing for each part that it lacks.
type message struct {
	time                  time.Time
	host, app, pid, msgid []byte
	data                  tuple.Value
	text                  []byte
}

// A Decoder is for one goroutine.
type Decoder struct {
	zone             *time.Location
	repaired, buffer []byte
}

// NewDecoder takes the zone of times that name none, or nil for UTC.
func NewDecoder(zone *time.Location) *Decoder { return &Decoder{zone: cmp.Or(zone, time.UTC)} }

// Append appends the Fields of a message to out, or nothing if it fails. sender and received stand in for a missing host and time.
func (d *Decoder) Append(out *tuple.Builder, raw []byte, sender string, received time.Time) error {
	priority, rest, err := cutPriority(d.asUTF8(bytes.TrimRight(raw, "\r\n\x00")))
	if err != nil {
		return err
	}
	var m message
	if header, is := bytes.CutPrefix(rest, []byte("1 ")); is && startsWithTime(header) {
		err = m.read5424(header, d.zone)
	} else {
		m.read3164(rest, d.zone, received)
	}
	if err != nil {
		return err
	}
	if m.time.IsZero() {
		m.time = received
	}
	if m.host == nil {
		m.host = []byte(sender)
	}
	d.buffer = m.time.UTC().AppendFormat(d.buffer[:0], time.RFC3339Nano)
	for _, text := range [...][]byte{d.buffer, m.host, []byte(facilities[priority/8]), []byte(severities[priority%8]), m.app, m.pid, m.msgid} {
		if len(text) == 0 {
			out.Null()
		} else {
			out.Text(text)
		}
	}
	if m.data == nil {
		out.Null()
	} else {
		out.Value(m.data)
	}
	out.Text(m.text)
	return nil
}

// asUTF8 takes each byte that is not part of UTF-8 to be Latin-1, as Windows extends it.
func (d *Decoder) asUTF8(raw []byte) []byte {
	if utf8.Valid(raw) {
		return raw
	}
	for d.repaired = d.repaired[:0]; len(raw) > 0; {
		r, size := utf8.DecodeRune(raw)
		if r == utf8.RuneError && size == 1 {
			r = charmap.Windows1252.DecodeByte(raw[0])
		}
		d.repaired, raw = utf8.AppendRune(d.repaired, r), raw[size:]
	}
	return d.repaired
}

func cutPriority(text []byte) (priority int, rest []byte, err error) {
	if len(text) > 1 && text[0] == '<' && isDigit(text[1]) {
		digits, rest, closed := bytes.Cut(text[1:], []byte(">"))
		if priority, err = strconv.Atoi(string(digits)); err != nil || !closed || priority >= 8*len(facilities) {
			return 0, nil, errors.New("the priority of the syslog message is not from <0> to <191>")
		}
		return priority, rest, nil
	} else if len(text) == 0 || bytes.ContainsFunc(text, func(r rune) bool { return r < '\t' }) {
		return 0, nil, errors.New("it is neither a syslog message nor text")
	}
	return userNotice, text, nil
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func cutWord(text []byte) (word, rest []byte) {
	word, rest, _ = bytes.Cut(text, []byte(" "))
	return word, rest
}

// parseISO reads a time of RFC 3339, or one that lacks the zone or the colon in it.
func parseISO(word []byte, zone *time.Location) (t time.Time, ok bool) {
	if len(word) < len("2006-01-02T15:04:05") || word[4] != '-' {
		return t, false
	}
	for _, layout := range [...]string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05"} {
		if t, err := time.ParseInLocation(layout, string(word), zone); err == nil {
			return t, true
		}
	}
	return t, false
}
