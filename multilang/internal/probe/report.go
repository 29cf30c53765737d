package probe

import (
	"fmt"
	"slices"
	"strings"
)

// A Report is what a check found, in order.
type Report struct {
	Subject  string // Such as "a bolt that speaks json".
	lines    []string
	Problems int
}

func (r *Report) add(label, format string, args ...any) (isNew bool) {
	const mostLines = 50
	line := fmt.Sprintf("%-8s %s", label, strings.ReplaceAll(fmt.Sprintf(format, args...), "\n", "\n         "))
	if isNew = !slices.Contains(r.lines, line) && len(r.lines) < mostLines; isNew {
		r.lines = append(r.lines, line)
	}
	return isNew
}

// Passf notes something that the program does right.
func (r *Report) Passf(format string, args ...any) { r.add("ok", format, args...) }

// Warnf notes something that may be meant, or that the host does not mind.
func (r *Report) Warnf(format string, args ...any) { r.add("warning", format, args...) }

// Failf notes something that breaks the protocol.
func (r *Report) Failf(format string, args ...any) {
	if r.add("WRONG", format, args...) || r.Problems == 0 {
		r.Problems++
	}
}

func (r *Report) String() string {
	return fmt.Sprintf("%s\nIt is %s, with %d problem(s).", strings.Join(r.lines, "\n"), r.Subject, r.Problems)
}
