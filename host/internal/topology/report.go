package topology

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/topohost/topohost/host/internal/secret"
	"github.com/topohost/topohost/host/option"
)

// An Error lists everything that is wrong with a topology, each under its place in the file.
type Error struct {
	Problems []string
	Warnings []string
	Outcome  string // What follows from the problems, if not that nothing was started.
}

// Errorf returns an Error with one problem, which has no place in the file.
func Errorf(format string, args ...any) error {
	return &Error{Problems: []string{fmt.Sprintf(format, args...)}}
}

func (e *Error) Error() string {
	noun := "problems"
	if len(e.Problems) == 1 {
		noun = "problem"
	}
	var warnings strings.Builder
	for _, warning := range e.Warnings {
		warnings.WriteString("warning: " + warning + "\n")
	}
	return fmt.Sprintf("%s%s\n%d %s; %s.",
		&warnings, strings.Join(e.Problems, "\n"), len(e.Problems), noun, cmp.Or(e.Outcome, "nothing was started"))
}

// render returns the errors and the warnings among problems, in the order of the files.
func render(files []File, problems []option.Problem) (errs, warnings []string) {
	start := func(p option.Problem) int {
		if p.At == nil {
			return -1
		}
		return p.At.Start
	}
	slices.SortStableFunc(problems, func(a, b option.Problem) int { return cmp.Compare(start(a), start(b)) })
	blotted := map[int][]byte{} // By the file's Start.
	for _, p := range problems {
		place, excerpt := files[0].Path, ""
		if p.At != nil {
			file := files[sort.Search(len(files), func(i int) bool { return files[i].Start > p.At.Start })-1]
			if blotted[file.Start] == nil {
				blotted[file.Start] = secret.Blot(file.Text)
			}
			place, excerpt = quote(file, blotted[file.Start], &option.Value{Start: p.At.Start - file.Start, End: p.At.End - file.Start})
		}
		rendered := place + ": " + secret.Hide(p.Message) + excerpt
		if p.Hint != "" {
			rendered += "\n  " + strings.ReplaceAll(secret.Hide(p.Hint), "\n", "\n  ")
		}
		if p.Warning {
			warnings = append(warnings, rendered)
		} else {
			errs = append(errs, rendered)
		}
	}
	return errs, warnings
}

// quote returns a value's line and column, and its line in text, the file's without secrets, with the value underlined.
func quote(file File, text []byte, at *option.Value) (place, excerpt string) {
	const context = 100 // Characters kept on each side, for files that are one long line.
	lineStart := bytes.LastIndexByte(text[:at.Start], '\n') + 1
	rest, _, _ := bytes.Cut(text[at.Start:], []byte("\n"))
	line := 1 + bytes.Count(text[:lineStart], []byte("\n"))
	column := 1 + utf8.RuneCount(file.Text[lineStart:at.Start])

	before := []rune(string(text[max(lineStart, at.Start-utf8.UTFMax*context):at.Start]))
	before = before[max(0, len(before)-context):]
	after := []rune(strings.TrimRight(string(rest[:min(len(rest), utf8.UTFMax*context)]), "\r"))
	after = after[:min(len(after), context)]
	marks := min(utf8.RuneCount(text[at.Start:at.End]), len(after))

	margin := fmt.Sprintf("  %d ", line)
	return fmt.Sprintf("%s:%d:%d", file.Path, line, column), fmt.Sprintf("\n%s| %s\n%*s| %*s%s",
		margin, strings.ReplaceAll(string(before)+string(after), "\t", " "),
		len(margin), "", len(before), "", strings.Repeat("^", max(marks, 1)))
}
