package script

import (
	"regexp"
	"slices"
	"strings"

	"github.com/topohost/topohost/multilang/internal/process"
)

// flushFlags says how each well-known program is made to print a line at a time.
var flushFlags = []struct{ program, how string }{
	{"[gmn]?awk", "call fflush() after each print in awk, and give mawk -W interactive"},
	{"sed", "give sed -u"},
	{"jq", "give jq --unbuffered"},
	{"grep", "give grep --line-buffered"},
	{"perl", "set $| = 1 in Perl"},
	{"python[0-9.]*", "give Python -u"},
	{"ruby", "set $stdout.sync = true in Ruby"},
	{"Rscript", "call flush(stdout()) after each line in R"},
}

// bufferingFix returns a sentence that says how to make c answer each line at once.
func bufferingFix(c process.Command) string {
	var ways []string
	for _, known := range flushFlags {
		if mentions(c, known.program) {
			ways = append(ways, known.how)
		}
	}
	if len(ways) == 0 || mentions(c, "cut|tr") {
		ways = append(ways, "put stdbuf -oL before a program that has no way to")
	}
	return "Make it flush each line: " + strings.Join(ways, "; ") + `. Or use "per": "batch", which needs no flushing and is faster`
}

// mentions reports whether a pattern matches a word of the command, which may be a shell pipeline.
func mentions(c process.Command, program string) bool {
	return slices.ContainsFunc(c.Args, regexp.MustCompile(`\b(`+program+`)\b`).MatchString)
}
