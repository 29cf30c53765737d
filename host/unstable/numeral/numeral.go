// Package numeral reads numbers as people and spreadsheets write them: 1,234.50, 1 234,5 or (7.25).
//
// It only respells them. Which decimal mark is meant, and what type the number gets, is for its caller to say.
// The SDKs follow the same rules where they convert by themselves, on Storm.
package numeral

import (
	"errors"
	"regexp"
	"strings"
)

// The errors of Plain complete a sentence that starts with the text.
var (
	ErrNotNumber = errors.New("is not a number")
	ErrTwoWays   = errors.New("can be read in two ways")
)

const asInIndia = `[1-9]\d?(?:,\d\d)+,\d{3}`

var (
	withPoint = spelling(".", inThrees(","), asInIndia)
	withComma = spelling(",", inThrees(`\.`))
)

// spelling matches a whole part, a mark with its fraction, and an exponent. Thousands may be set apart in one way throughout.
func spelling(mark string, groupings ...string) *regexp.Regexp {
	groupings = append(groupings, inThrees(`['’]`), inThrees(`[ \x{a0}\x{202f}\x{2009}]`))
	return regexp.MustCompile(`^(\d*|` + strings.Join(groupings, "|") + `)([` + mark + `]\d*)?([eE][-+]?\d{1,3})?$`)
}

func inThrees(separator string) string { return `[1-9]\d{0,2}(?:` + separator + `\d{3})+` }

// Plain respells a number that has no sign, with a decimal point and no groups.
// mark is '.' or ',', or 0 if nobody has said. That is taken as a point, except that 1,234 is ErrTwoWays.
func Plain(unsigned string, mark byte) (string, error) {
	pattern := withPoint
	if mark == ',' {
		pattern = withComma
	}
	parts := pattern.FindStringSubmatch(unsigned)
	if parts == nil || parts[1] == "" && len(parts[2]) < 2 {
		return "", ErrNotNumber
	}
	whole, fraction, exponent := strings.Map(onlyDigits, parts[1]), parts[2], parts[3]
	if exponent != "" && whole != parts[1] { // Nobody groups there, so the mark of 1.234E+05 is a decimal one.
		return "", ErrNotNumber
	} else if fraction != "" {
		return whole + "." + fraction[1:] + exponent, nil
	} else if mark == 0 && strings.Count(unsigned, ",") == 1 {
		return "", ErrTwoWays
	}
	return whole + exponent, nil
}

func onlyDigits(r rune) rune {
	if r < '0' || r > '9' {
		return -1
	}
	return r
}

// CutSign returns "-", "+" or "", and the rest. It also takes a typographic minus, and the ways of accountants: (3) and 3-.
func CutSign(text string) (sign, rest string) {
	if strings.HasPrefix(text, "(") && strings.HasSuffix(text, ")") {
		return "-", text[1 : len(text)-1]
	}
	for _, minus := range []string{"-", "−"} {
		if rest, found := strings.CutPrefix(text, minus); found {
			return "-", rest
		} else if rest, found := strings.CutSuffix(text, minus); found {
			return "-", rest
		}
	}
	if rest, found := strings.CutPrefix(text, "+"); found {
		return "+", rest
	}
	return "", text
}
