package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// plainly returns the argv that runs a function as a plain multilang component.
func (s sdk) plainly(function string, settings ...string) string {
	argv, _ := json.Marshal(slices.Concat(s.runner, []string{"it" + s.extension + ":" + function}, settings))
	return string(argv)
}

func sortedLines(text string) []string { return slices.Sorted(strings.Lines(text)) }

func linesNotIn(other, text string) []string {
	return slices.DeleteFunc(sortedLines(text), func(line string) bool { return strings.Contains(other, line) })
}

var flakySources = map[string]string{
	"python": `
failed = set()

def numbers(below: int):
    yield from range(below)

def double(n):
    if n % 100 == 0 and n not in failed:
        failed.add(n)
        raise OSError("only the first time")
    return 2 * n
`,
	"ruby": `
FAILED = []

def numbers(below:) = below.times

def double(n)
  raise IOError, "only the first time" if n % 100 == 0 && FAILED.push(n).count(n) == 1

  2 * n
end
`,
}

func TestFunctionsRunAsCommands(t *testing.T) {
	for i, serializer := range codecs {
		t.Run(serializer, func(t *testing.T) {
			t.Parallel()
			p, spout, bolt := projectWithSDKs(t), sdks[i], sdks[1-i]
			for _, s := range sdks {
				p.write("it"+s.extension, flakySources[s.name])
			}
			p.write("topology.json", fmt.Sprintf(`{"name": "plain",
			 "spouts": {"numbers": {"command": %[1]s, "serializer": %[3]q, "outputs": ["n"]}},
			 "bolts": {"double": {"command": %[2]s, "serializer": %[3]q, "outputs": ["n", "twice"], "inputs": ["numbers"]},
			           "print": {"use": "write", "inputs": ["double"], "with": {"path": "-"}}}}`,
				spout.plainly("numbers", `{"with": {"below": 500}}`), bolt.plainly("double", `{"keep": ["n"]}`), serializer))
			var want strings.Builder
			for n := range 500 {
				fmt.Fprintf(&want, `{"n":%d,"twice":%d}`+"\n", n, 2*n)
			}
			if got := sortedLines(p.run(0, "run", "--once")); !slices.Equal(got, sortedLines(want.String())) {
				t.Errorf("got %d lines, want each of 500 once", len(got))
			}
		})
	}
}

var declaredSources = map[string]string{
	"python": `
import topohost

@topohost.bolt(emits=["text", "length"])
def bolt(text):
    return text, len(text)

@topohost.spout(emits=["n"])
def spout():
    yield from range(9)
`,
	"ruby": `
Topohost.bolt :bolt, emits: %w[text length]
def bolt(text) = [text, text.length]

Topohost.spout :spout, emits: "n"
def spout = 9.times
`,
}

func TestCheckPassesTheSDKs(t *testing.T) {
	forEachSDK(t, []string{"json"}, func(t *testing.T, s sdk, _ string) {
		p := projectWithSDKs(t)
		p.write("it"+s.extension, declaredSources[s.name])
		for _, role := range []string{"bolt", "spout"} {
			for flag, want := range map[string]string{"--batch=false": "it emits", "--batch": "the batch protocol"} {
				report := p.run(0, slices.Concat([]string{"check", flag, "--"}, s.runner, []string{"it" + s.extension + ":" + role})...)
				if !strings.Contains(report, want) || !strings.Contains(report, "It is a "+role) || strings.Contains(report, "warning") {
					t.Errorf("%s with %s:\n%s", role, flag, report)
				}
			}
		}
	})
}

const spellings = `
def spellings():
    yield from [
        "", " ", "12", " +007 ", "-0", "1_000", "0x1f", "１２", "1.0", "1.", ".5", "-.5e1", "1.e2", "1e999", "1,5", "NaN", "-inf",
        "Infinity", "-9223372036854775808", "-9223372036854775809", "18446744073709551615", "18446744073709551616", "Yes", " off",
        "maybe", "2014-01-09T08:55:00Z", "2014-01-09 08:55:00,120", "2014-01-09T16:55+08:00", "2014/1/9", "2014.1.9 8", "2014-01",
        "2014-01-09t0855 gmt-3", "2014-01-09T08:55:00.123456789 UTC", "2014-01-09T16:55+08:00[Asia/Shanghai]", "2014-01-09[x]",
        "20140109", "20140109T085500", "20140109085500", "201401090855", "20141309", "081109", "2014-02-30", "2016-02-29",
        "2014-01-09 24:00", "2014-01-09 24:01", "2016-12-31T23:59:60Z", "2014-01-09 08:61", "2014-01-09T08:55+24:00", "0000-01-01",
        "1582-10-10", "01/02/2024", "1389257700", "1389257700.5", "1389257700000", "-1", "99999999999999", "45352.34",
        "8.00", "8.000", "-0.0", "1,234", "1,234.00", " -1,234.50 ", "+1,234,567", "01,234.5", "1,23,456.7", "1.234,5", "1,234.", "99,999,999,999,999,999,999",
        "1 234.5", "1\u202f234", "1'234", "1\u2019234\u2019567.0", "1,234 567.5", "12 34 567", "1,234e3", "1,234.5E-3", "(7.25)", "(1,234)", "8-",
        "\u22128", "8.0\u2212", "(-3)", "-3-", "+3-", "+-3", "(inf)", "()", "-", "+", ".0", "-.0", "e5",
        0, 1389257700, 1389257700.25, 1389257700123, 20140109, 201401090855, 20140109085500, 2**63, True, [1], (None,),
    ]
`

var showSources = map[string]string{
	"python": `
from datetime import datetime as time

def shower(kind):
    def show(value: kind | None):
        return repr(value)
    return show

show_int, show_float, show_bool, show_time = map(shower, [int, float, bool, time])
`,
	"ruby": `
{ int: Integer, float: Float, bool: :bool, time: Time }.each do |name, type|
  Topohost.bolt Object.define_method("show_#{name}") { |value| value.inspect }, types: { value: [type, nil] }
end
`,
}

// On Storm the SDKs convert by themselves, and must take and refuse just what the host does.
func TestTheSDKsConvertAsTheHostDoes(t *testing.T) {
	forEachSDK(t, []string{"json"}, func(t *testing.T, s sdk, _ string) {
		p := projectWithSDKs(t)
		p.write("spellings.py", spellings)
		p.write("it"+s.extension, showSources[s.name])
		kinds, bolts := []string{"int", "float", "bool", "time"}, []string{}
		for _, kind := range kinds {
			bolts = append(bolts, fmt.Sprintf(`
			 "host_%[1]s": {%[2]q: "it%[3]s:show_%[1]s", "keep": "*", "outputs": ["shown"], "inputs": ["in"]},
			 "sdk_%[1]s": {"command": %[4]s, "outputs": ["value", "shown"], "inputs": ["in"]},
			 "save_host_%[1]s": {"use": "write", "inputs": ["host_%[1]s"], "with": {"path": "host_%[1]s"}},
			 "save_sdk_%[1]s": {"use": "write", "inputs": ["sdk_%[1]s"], "with": {"path": "sdk_%[1]s"}}`,
				kind, s.name, s.extension, s.plainly("show_"+kind, `{"keep": "*"}`)))
		}
		p.write("topology.json", `{"name": "conversions", "spouts": {"in": {"python": "spellings.py:spellings", "outputs": ["value"]}},
			"bolts": {`+strings.Join(bolts, ",")+`}}`)
		p.run(exitDeadLetters, "run", "--once")
		for _, kind := range kinds {
			if host, own := p.read("host_"+kind), p.read("sdk_"+kind); host == "" || host != own {
				t.Errorf("as %s, only the host gives %q, and only the SDK %q", kind, linesNotIn(own, host), linesNotIn(host, own))
			}
		}
	})
}
