package main

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"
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

func align(rows []string) []string {
	var aligned strings.Builder
	table := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, strings.Join(rows, "\n"))
	_ = table.Flush() // A strings.Builder takes anything.
	lines := strings.Split(aligned.String(), "\n")
	for i := range lines {
		lines[i] = strings.TrimRight(lines[i], " ")
	}
	return lines
}

func plural(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(n) + " " + noun
}

// indent keeps the later lines of a message from passing for messages of their own.
func indent(text string) string { return strings.ReplaceAll(text, "\n", "\n    ") }

// printable keeps text from records and subprocesses from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

func firstLine(text string) string {
	const longest = 200
	line, _, _ := strings.Cut(text, "\n")
	if runes := []rune(line); len(runes) > longest {
		return string(runes[:longest]) + "…"
	}
	return line
}

func amount(n float64) string {
	if n >= 10 {
		return humanize.Commaf(math.Round(n))
	}
	return humanize.Ftoa(math.Round(n*100) / 100)
}

func percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }
