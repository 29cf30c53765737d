package syslog

import (
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/leodido/go-syslog/v4/rfc5424"

	"github.com/topohost/topohost/host/tuple"
)

var received = time.Date(2025, 1, 1, 0, 0, 5, 0, time.UTC)

// decode returns the fields as plain text.
func decode(t *testing.T, raw string) (fields []string, err error) {
	out := tuple.NewBuilder(len(Fields))
	if err := NewDecoder(time.FixedZone("", 3600)).Append(out, []byte(raw), "peer", received); err != nil {
		if out.EncodedSize() > 0 {
			t.Errorf("%q left values behind", raw)
		}
		return nil, err
	}
	out.End(tuple.Origin{})
	batch := out.Take()
	for field := range Fields {
		if err := batch.Value(0, field).Check(); err != nil {
			t.Fatalf("%q: %v", raw, err)
		}
		text, _ := tuple.AppendPlain(nil, batch.Value(0, field))
		fields = append(fields, string(text))
	}
	return fields, nil
}

const now = "2025-01-01T00:00:05Z"

var cases = map[string]string{
	"<34>Dec 31 23:59:58 web1 su[41]: no: luck\n":     "2024-12-31T22:59:58Z|web1|auth|crit|su|41|||no: luck",
	"<0>Jan  1 01:00:09 10.0.0.1 kernel: oops":        "2025-01-01T00:00:09Z|10.0.0.1|kern|emerg|kernel||||oops",
	"<13>Jan 1 01:00:09.25 postfix/smtpd[7]: no host": "2025-01-01T00:00:09.25Z|peer|user|notice|postfix/smtpd|7|||no host",
	"<13>Feb 29 01:00:00 web1 no tag here":            "2024-02-29T00:00:00Z|web1|user|notice|||||no tag here",
	"<13>Mar 05 2021 01:00:00: %ASA-6-302013: built":  "2021-03-05T00:00:00Z|peer|user|notice|%ASA-6-302013||||built",
	"<13>2024-03-01T08:00:00+08:00 web1 app: text":    "2024-03-01T00:00:00Z|web1|user|notice|app||||text",
	"Dec 31 23:59:58 web1 app: no priority":           "2024-12-31T22:59:58Z|web1|user|notice|app||||no priority",
	"<191>just words\x00":                             now + "|peer|local7|debug|||||just words",
	"<14>app[7]: no time":                             now + "|peer|user|info|app|7|||no time",
	`<14>{"a": 1}`:                                    now + `|peer|user|info|||||{"a": 1}`,
	"<14>1 file copied":                               now + "|peer|user|info|||||1 file copied",
	"<14>May 35 was no day":                           now + "|peer|user|info|||||May 35 was no day",
	"<b>bold</b> caf\xe9 \x80 é":                      now + "|peer|user|notice|||||<b>bold</b> café € é",
	"<14>":                                            now + "|peer|user|info|||||",
	"<14>1 - - - - - -":                               now + "|peer|user|info|||||",

	"<165>1 2024-03-01T08:00:00.123456789-07:00 web1 shop 41 ID7 - \uFEFFtwo\nlines": "2024-03-01T15:00:00.123456789Z|web1|local4|notice|shop|41|ID7||two\nlines",
	`<14>1 - - - - - [b ip="1" ip="2" q="\"\]\n"][a] text`:                           now + `|peer|user|info||||{"b":{"ip":["1","2"],"q":"\"]\\n"},"a":{}}|text`,

	"<192>fig":                             "error: priority",
	"<13 fig":                              "error: priority",
	"<99999999999999999999>fig":            "error: priority",
	"\x00\x01\x00\x00!\x12\xa4B":           "error: neither a syslog message nor text",
	"<14>1 - web1 shop":                    "error: ends within its header",
	"<14>1 2024-13-01T08:00:00Z a b c d -": "error: is not as in RFC 3339",
	"<14>1 - - - - - text":                 "error: structured data",
	`<14>1 - - - - - [a b="c] text`:        "error: structured data",
	`<14>1 - - - - - [a]text`:              "error: structured data",
}

func TestSloppyMessagesAreReadAndMalformedOnesRefused(t *testing.T) {
	for raw, want := range cases {
		fields, err := decode(t, raw)
		if cause, fails := strings.CutPrefix(want, "error: "); fails && (err == nil || !strings.Contains(err.Error(), cause)) || !fails && strings.Join(fields, "|") != want {
			t.Errorf("%q\n got %q, %v\nwant %q", raw, strings.Join(fields, "|"), err, want)
		}
	}
}

func TestAnyDamageToAMessageGivesASoundTupleOrAnError(t *testing.T) {
	for raw := range cases {
		for at := range len(raw) {
			_, _ = decode(t, raw[:at]) // It checks what comes out.
			for _, c := range []string{"", " ", "[", "]", `"`, `\`, ":", "\xc3"} {
				_, _ = decode(t, raw[:at]+c+raw[at+1:])
			}
		}
	}
}

func TestRFC5424AgreesWithAnotherParser(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	some := func(pieces ...string) (text string) {
		for range 1 + rng.IntN(4) {
			text += pieces[rng.IntN(len(pieces))]
		}
		return text
	}
	for range 300 {
		name, value := func() string { return some("a", "7", "@", ".", "[") }, func() string { return some("é", " ", "=", "[", `\"`, `\\`, `\]`) }
		raw := "<85>1 2024-03-01T08:00:00.5+02:00 " + name() + " " + name() + " " + name() + " " + name() +
			" [x" + name() + " p" + name() + `="` + value() + `" q="` + value() + `"][y] ` + some("é", " ", "[", "-")
		parsed, theirs := rfc5424.NewParser().Parse([]byte(raw))
		got, ours := decode(t, raw)
		if theirs != nil || ours != nil {
			t.Fatalf("%q: %v, %v", raw, theirs, ours)
		}
		m := parsed.(*rfc5424.SyslogMessage)
		var data map[string]map[string]string
		want := []string{m.Timestamp.UTC().Format(time.RFC3339Nano), *m.Hostname, "authpriv", *m.SeverityShortLevel(), *m.Appname, *m.ProcID, *m.MsgID, got[7], *m.Message}
		if json.Unmarshal([]byte(got[7]), &data) != nil || !reflect.DeepEqual(got, want) || !reflect.DeepEqual(data, *m.StructuredData) {
			t.Fatalf("%q\n got %q\nwant %q, %v", raw, got, want, *m.StructuredData)
		}
	}
}
