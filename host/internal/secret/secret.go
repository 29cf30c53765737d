// Package secret keeps passwords and tokens out of what a host shows.
//
// It learns values from where they stand in a topology, and then hides them in any text. What it has
// learnt belongs to the process, since a secret can come out through any logger or error, and is
// still one after --watch has loaded a file without it. docs/secrets.md gives the rule.
package secret

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// cover stands in for a secret.
const cover = "***"

const (
	// shortest is the least that is searched for in text. Anything shorter turns up everywhere.
	shortest = 4
	// pieceBytes of a long secret are enough to find it, as when it is cut short or printed line by line.
	pieceBytes = 16
)

var known struct {
	sync.RWMutex
	short  []string
	pieces map[string]struct{}
}

// Add makes value a secret from now on.
func Add(value string) {
	value = strings.TrimSpace(value)
	if value = value[len(publicStartPattern.FindString(value)):]; len(value) < shortest {
		return
	}
	known.Lock()
	defer known.Unlock()
	if known.pieces == nil {
		known.pieces = map[string]struct{}{}
	}
	for _, form := range spellings(value) {
		if len(form) >= shortest && len(form) < pieceBytes && !slices.Contains(known.short, form) {
			known.short = append(known.short, form)
		}
		for end := pieceBytes; end <= len(form); end++ {
			if piece := form[end-pieceBytes : end]; strings.TrimSpace(piece) != "" { // Or all deep indentation would be masked.
				known.pieces[piece] = struct{}{}
			}
		}
	}
}

// spellings returns value as it is, and as messages quote it in Go, JSON, Python and URLs, or show it as bytes.
func spellings(value string) []string {
	inner := func(quoted string) string { return quoted[1 : len(quoted)-1] }
	asJSON, _ := json.Marshal(value) // Any text can be encoded.
	asGo := inner(strconv.Quote(value))
	asPython := strings.ReplaceAll(asGo, `\"`, `"`)
	unescaped, _ := url.PathUnescape(value) // It is empty if value is not escaped properly.
	return []string{
		value, asGo, inner(strconv.QuoteToASCII(value)), inner(string(asJSON)), asPython, strings.ReplaceAll(asPython, `'`, `\'`),
		url.QueryEscape(value), url.PathEscape(value), unescaped, base64.RawStdEncoding.EncodeToString([]byte(value)),
	}
}

// A span is where a secret stands in a text.
type span struct{ start, end int }

func knownIn(text string) (spans []span) {
	known.RLock()
	defer known.RUnlock()
	for _, value := range known.short {
		for from := 0; ; from++ {
			at := strings.Index(text[from:], value)
			if at < 0 {
				break
			}
			if from += at; !isPartOfWord(text, span{from, from + len(value)}) {
				spans = append(spans, span{from, from + len(value)})
			}
		}
	}
	for end := pieceBytes; end <= len(text) && len(known.pieces) > 0; end++ {
		if _, found := known.pieces[text[end-pieceBytes:end]]; found {
			spans = append(spans, span{end - pieceBytes, end})
		}
	}
	return spans
}

// isPartOfWord spares "latest" if the password is "test", and 112345 if it is 1234.
func isPartOfWord(text string, s span) bool {
	// What an escape ends in, as in \n or %20, is not part of the next word.
	escaped := strings.HasSuffix(text[:max(s.start-1, 0)], `\`) || strings.HasSuffix(text[:max(s.start-2, 0)], "%")
	for _, class := range [...]string{"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ", "0123456789"} {
		if strings.Trim(text[s.start:s.end], class) == "" {
			return s.start > 0 && !escaped && strings.IndexByte(class, text[s.start-1]) >= 0 || s.end < len(text) && strings.IndexByte(class, text[s.end]) >= 0
		}
	}
	return false
}

// Hide returns text with a cover for each known secret, and for the password of any URL.
func Hide(text string) string { return mask(text, append(knownIn(text), urlPasswords(text)...)) }

func mask(text string, spans []span) string {
	if len(spans) == 0 {
		return text
	}
	slices.SortFunc(spans, func(a, b span) int { return a.start - b.start })
	var masked strings.Builder
	done := 0
	for i, s := range spans {
		if i == 0 || s.start > done {
			masked.WriteString(text[done:s.start])
			masked.WriteString(cover)
		}
		done = max(done, s.end)
	}
	masked.WriteString(text[done:])
	return strings.ToValidUTF8(masked.String(), "") // A piece may end within a character.
}
