package timestamp_test

import (
	"testing"
	"time"

	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/timestamp"
)

func TestSpellings(t *testing.T) {
	const refused = ""
	for _, c := range []struct{ json, format, zone, want string }{
		{json: `"2014-01-09T08:55:01Z"`, want: "2014-01-09T08:55:01Z"},
		{json: `" 2014-01-09 08:55:01,25 "`, want: "2014-01-09T08:55:01.25Z"},
		{json: `"2014-01-09t08:55:01.123456789012z"`, want: "2014-01-09T08:55:01.123456789Z"},
		{json: `"2014-01-09 16:55:01+08:00"`, want: "2014-01-09T08:55:01Z"},
		{json: `"2014-01-09 03:25:01 -0530"`, want: "2014-01-09T08:55:01Z"},
		{json: `"2014-01-09T16:55+08"`, want: "2014-01-09T08:55:00Z"},
		{json: `"2014-01-09 08:55:01 UTC"`, zone: "Asia/Shanghai", want: "2014-01-09T08:55:01Z"},
		{json: `"2014-01-09 16:55:01"`, zone: "Asia/Shanghai", want: "2014-01-09T08:55:01Z"},
		{json: `"2014-01-09 16:55:01"`, zone: "+08:00", want: "2014-01-09T08:55:01Z"},
		{json: `"2014/1/9 8:55"`, want: "2014-01-09T08:55:00Z"},
		{json: `"2014-01-09"`, want: "2014-01-09T00:00:00Z"},
		{json: `"20140109"`, want: "2014-01-09T00:00:00Z"},
		{json: `"20140109T085501Z"`, want: "2014-01-09T08:55:01Z"},
		{json: `"20140109085501"`, want: "2014-01-09T08:55:01Z"},
		{json: `"2014-01-08T24:00:00"`, want: "2014-01-09T00:00:00Z"},
		{json: `"2016-12-31T23:59:60Z"`, want: "2016-12-31T23:59:59Z"},
		{json: `"2016-02-29"`, want: "2016-02-29T00:00:00Z"},
		{json: `1389257701`, want: "2014-01-09T08:55:01Z"},
		{json: `1389257701.5`, want: "2014-01-09T08:55:01.5Z"},
		{json: `"1389257701250"`, want: "2014-01-09T08:55:01.25Z"},
		{json: `"1389257701.5"`, want: "2014-01-09T08:55:01.5Z"},
		{json: `"3600.5"`, want: "1970-01-01T01:00:00.5Z"},
		{json: `"2014010908"`, want: "2033-10-27T07:28:28Z"},
		{json: `-1`, want: "1969-12-31T23:59:59Z"},
		{json: `1500`, format: "milliseconds", want: "1970-01-01T00:00:01.5Z"},
		{json: `"081109 203615"`, format: "%y%m%d %H%M%S", want: "2008-11-09T20:36:15Z"},
		{json: `"09/Jan/2014:16:55:01 +0800"`, format: "%d/%b/%Y:%H:%M:%S %z", want: "2014-01-09T08:55:01Z"},
		{json: `"2/3/2014 1:05 PM"`, format: "%d/%m/%Y %I:%M %p", zone: "Europe/Berlin", want: "2014-03-02T12:05:00Z"},
		{json: `"2014-03-02 10:00:00.1200"`, format: "%F %T.%f", want: "2014-03-02T10:00:00.12Z"},
		{json: `20140109`, format: "%Y%m%d", want: "2014-01-09T00:00:00Z"},
		{json: `20140109`, format: "seconds", want: "1970-08-22T02:28:29Z"},
		{json: `20000000`, want: "1970-08-20T11:33:20Z"},
		{json: `20140109085501`, want: "2014-01-09T08:55:01Z"},
		{json: `"2014-01-09T16:55:01+08:00[Asia/Shanghai]"`, want: "2014-01-09T08:55:01Z"},
		{json: `"Jan  9 08:55:01 2014"`, format: "%b %d %T %Y", want: "2014-01-09T08:55:01Z"},
		{json: `"45352.33333333"`, format: "spreadsheet", zone: "Europe/Berlin", want: "2024-03-01T07:00:00Z"},
		{json: `45352`, format: "spreadsheet", want: "2024-03-01T00:00:00Z"},
		{json: `"45352.5"`, format: "seconds", want: "1970-01-01T12:35:52.5Z"},

		{json: `"45352.34"`, want: refused},
		{json: `1389257701`, format: "spreadsheet", want: refused},
		{json: `"30/02/2014"`, format: "%d/%m/%Y", want: refused},
		{json: `"2014-01-09"`, format: "%d/%m/%Y", want: refused},
		{json: `"2014-01-09"`, format: "seconds", want: refused},
		{json: `"01/02/2014"`, want: refused},
		{json: `"2014-02-29"`, want: refused},
		{json: `"2014-13-01"`, want: refused},
		{json: `"2014-01-09 25:00"`, want: refused},
		{json: `"2014-01-09 08:55 PM"`, want: refused},
		{json: `"2014-01-09 08:55 CST"`, want: refused},
		{json: `"201401090855"`, want: refused},
		{json: `201401090855`, want: refused},
		{json: `20140109`, want: refused},
		{json: `"081109"`, want: refused},
		{json: `"0x1p30"`, want: refused},
		{json: `"1_000"`, want: refused},
		{json: `1389257701000000`, want: refused},
		{json: `"nan"`, want: refused},
		{json: `""`, want: refused},
		{json: `null`, want: refused},
		{json: `true`, want: refused},
	} {
		parser := timestamp.Parser{Format: c.format}
		v, err := tuple.AppendFromJSON(nil, []byte(c.json))
		if err == nil && c.zone != "" {
			parser.Zone, err = timestamp.LoadZone(c.zone)
		}
		if err != nil {
			t.Fatal(err)
		}
		got := refused
		moment, err := parser.Parse(v)
		if err == nil {
			got = moment.UTC().Format(time.RFC3339Nano)
		}
		if got != c.want {
			t.Errorf("%s: got %q (%v), want %q", c.json, got, err, c.want)
		}
	}
}

func TestAFormatOfAnotherStyleIsRefused(t *testing.T) {
	for _, format := range []string{"yyyy-MM-dd", "2006-01-02", "%Q"} {
		if timestamp.CheckFormat(format) == nil {
			t.Errorf("%q was accepted", format)
		}
	}
}
