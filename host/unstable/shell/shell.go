// Package shell writes the commands that messages show or suggest.
package shell

import (
	"regexp"
	"strings"
)

// Only an option may have a bare =, since a first word with one would set a variable.
var plainWord = regexp.MustCompile(`^([\pL\pN_./:@+,-]+|-[\pL\pN_./:@+,=-]+)$`)

// Quote returns text as one word of a POSIX shell.
func Quote(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// Join returns a command as it would be typed.
func Join(args []string) string {
	words := make([]string, len(args))
	for i, arg := range args {
		words[i] = Quote(arg)
	}
	return strings.Join(words, " ")
}
