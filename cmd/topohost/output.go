package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"
	"unicode"
)

func printLines(lines []string) error {
	_, err := fmt.Println(strings.Join(lines, "\n"))
	return err
}

// printJSON prints one value a line.
func printJSON[T any](values ...T) error {
	var lines []string
	for _, value := range values {
		encoded, err := json.Marshal(value)
		if err != nil {
			return err
		}
		var line strings.Builder
		for _, r := range string(encoded) {
			if unicode.IsControl(r) { // JSON allows those from U+007F on, and a terminal obeys them.
				fmt.Fprintf(&line, `\u%04x`, r)
			} else {
				line.WriteRune(r)
			}
		}
		lines = append(lines, line.String())
	}
	return printLines(lines)
}

// oneLine is printable for text that must keep to its place in a line.
func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if r == '\n' || r == '\t' {
			return ' '
		} else if unicode.Is(unicode.Bidi_Control, r) {
			return unicode.ReplacementChar
		}
		return r
	}, printable(text))
}

// columns aligns cells, which may hold any text.
func columns(rows [][]string) []string {
	lines := make([]string, len(rows))
	for i, row := range rows {
		for _, cell := range row {
			lines[i] += oneLine(cell) + "\t"
		}
	}
	return align(lines)
}

func span(d time.Duration) string {
	const day = 24 * time.Hour
	if d >= day {
		return fmt.Sprintf("%dd%dh", d/day, d%day/time.Hour)
	}
	return d.Round(time.Second).String()
}

func seconds(n float64) time.Duration {
	const centuries = 9e9 // A Duration holds little more.
	return time.Duration(max(-centuries, min(n, centuries)) * float64(time.Second))
}
