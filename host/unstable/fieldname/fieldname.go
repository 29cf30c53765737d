// Package fieldname decides when two spellings are the name of one field, for names that people type and files hold.
package fieldname

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Tidy returns a name as it looks, without stray, doubled or invisible spaces.
func Tidy(name string) string {
	visible := strings.Map(func(r rune) rune {
		if r == '\uFEFF' || r == '\u200B' {
			return -1
		}
		return r
	}, name)
	return norm.NFC.String(strings.Join(strings.Fields(visible), " "))
}

// Fold returns the same text for the ways in which people spell one name: "Order Date", "order_date".
func Fold(name string) string {
	words := strings.FieldsFunc(strings.ToLower(Tidy(name)), func(r rune) bool { return r == '_' || unicode.IsSpace(r) })
	return strings.Join(words, " ")
}
