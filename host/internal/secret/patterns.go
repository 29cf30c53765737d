package secret

import (
	"bytes"
	"regexp"
	"strings"
)

const (
	namePart   = `([A-Za-z_][\w.-]*)`
	quotedPart = `"((?:[^"\\\n]|\\.)*)"?|'([^'\n]*)'?`
)

var (
	// publicStartPattern is the part of a secret that others have too.
	publicStartPattern = regexp.MustCompile(`^(?:(?i:bearer|basic|token) +|\w+://[^/@?]*(?:[/?]|$))`)
	// A password may hold "@" or "/" unescaped, so it runs to the last "@".
	urlPattern = regexp.MustCompile(`://[^\s/:"']*:([^\s"]+)@|://([\w-]{20,})@`)
	// portPattern is what urlPattern takes for a password in http://host:80/a@b.
	portPattern = regexp.MustCompile(`^\d+[/?,']`)

	// In each of these the first group is a name, and whichever of the others matched is its value.
	settingPatterns = []*regexp.Regexp{
		regexp.MustCompile(namePart + `=(?:` + quotedPart + `|([^\s=&;"'][^\s&;"']*))`),                              // --password=x, ?token=x
		regexp.MustCompile(`(?:^|[\s"'])--?` + namePart + ` +(?:` + quotedPart + `|([^\s"'-][^\s"']*))`),             // --password x
		regexp.MustCompile(`(?:^|["'])` + namePart + `["']?: *(?:` + quotedPart + `|([^\s"'{\[][^"'\n]*[^\s"'])) *`), // Authorization: x
	}
	// dsnPattern is MySQL's user:password@tcp(host).
	dsnPattern = regexp.MustCompile(`^[^\s:@]*:(\S+)@(?:tcp[46]?|unix)\(`)
	// loginPattern is curl's.
	loginPattern = regexp.MustCompile(`(?:^|\s)(?:-u|--user|--proxy-user)[ =]["']?[^\s:]*:([^\s"']+)`)

	// These find members and arguments in JSON or YAML that may not parse.
	sourcePatterns = []*regexp.Regexp{
		regexp.MustCompile(namePart + `["']?[ \t]*[:=][ \t]*(?:` + quotedPart + `|(\$\{[^}\n]*\}|[^\s"'{\[|>][^,}\n]*))`),
		regexp.MustCompile(namePart + `"[ \t]+(?:` + quotedPart + `)`), // The colon is missing.
		regexp.MustCompile(`[\s"'\[]--?` + namePart + `["']?(?:[ \t]*,\s*|\s+- )(?:` + quotedPart + `|([^\s"'-][^,\]\n]*))`),
	}
	variablePattern = regexp.MustCompile(`\$\{[^:}]*(?::-([^}]*))?\}?`)
)

// valueOf returns the first group that matched, from a group's number on.
func valueOf(match []int, group int) span {
	for match[2*group] < 0 {
		group++
	}
	return span{match[2*group], match[2*group+1]}
}

func urlPasswords(text string) (spans []span) {
	if !strings.Contains(text, "@") || !strings.Contains(text, "://") {
		return nil
	}
	for _, match := range urlPattern.FindAllStringSubmatchIndex(text, -1) {
		if s := valueOf(match, 1); !portPattern.MatchString(text[s.start:s.end]) {
			spans = append(spans, s)
		}
	}
	return spans
}

// named returns the values of the matches with secret names. It looks into the values of the others too.
func named(text string, patterns []*regexp.Regexp) (spans []span) {
	for _, pattern := range patterns {
		for from := 0; ; {
			const mostBytes = 8 << 10 // Or a long line would be read again for each name in it.
			part := text[from:min(len(text), from+mostBytes)]
			match := pattern.FindStringSubmatchIndex(part)
			if match == nil && from+len(part) == len(text) {
				break
			} else if match == nil {
				from += mostBytes / 2
				continue
			}
			if s := valueOf(match, 2); suspect(part[match[2]:match[3]]).confirmedBy(part[s.start:s.end]) {
				spans = append(spans, span{from + s.start, from + s.end})
			}
			from += match[3]
		}
	}
	return spans
}

// within returns the secrets in a value such as a URL, a connection string or a command line.
func within(text string) []span {
	spans := append(urlPasswords(text), named(text, settingPatterns)...)
	for _, pattern := range []*regexp.Regexp{loginPattern, dsnPattern} {
		for _, match := range pattern.FindAllStringSubmatchIndex(text, -1) {
			spans = append(spans, valueOf(match, 1))
		}
	}
	return spans
}

// inSource returns the secrets that are typed in a file. A variable's name is none, but its default is.
func inSource(text string) (spans []span) {
	for _, s := range append(within(text), named(text, sourcePatterns)...) {
		start := s.start
		for _, match := range variablePattern.FindAllStringSubmatchIndex(text[start:s.end], -1) {
			spans = append(spans, span{s.start, start + match[0]})
			if s.start = start + match[1]; match[2] >= 0 {
				spans = append(spans, span{start + match[2], start + match[3]})
			}
		}
		spans = append(spans, s)
	}
	return spans
}

// LearnSource learns what looks secret in the text of a file that cannot be parsed.
func LearnSource(source []byte) {
	text := string(source)
	for _, s := range inSource(text) {
		Add(text[s.start:s.end])
	}
}

// Blot returns lines of a file with a star for each byte of a secret, so that places in them stay the same.
func Blot(source []byte) []byte {
	text, blotted := string(source), bytes.Clone(source)
	for _, s := range append(knownIn(text), inSource(text)...) {
		for i := s.start; i < s.end; i++ {
			if blotted[i] != '\n' {
				blotted[i] = '*'
			}
		}
	}
	return blotted
}
