// Package policy is a SiddhiQL app as users meet it: a named text, its faults with their lines, and its alerts.
package policy

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/topohost/topohost/host/internal/siddhi/check"
	"github.com/topohost/topohost/host/internal/siddhi/syntax"
)

// Extension is that of a policy's file, in any case.
const Extension = ".siddhi"

// A Policy never changes.
type Policy struct {
	Name, Text string
	App        *check.App
	origin     string
}

// Fault returns an *Error at a place of the text.
func (p *Policy) Fault(at syntax.Position, format string, args ...any) error {
	return &Error{p.origin, p.Text, []*syntax.Error{syntax.Errorf(at, format, args...)}}
}

// Parse checks a text. Its error is an *Error, whose places start with origin.
func Parse(name, origin, text string) (*Policy, error) {
	app, faults := check.Text(text)
	if faults != nil {
		return nil, &Error{origin, text, faults}
	}
	return &Policy{name, text, app, origin}, nil
}

// NameOf returns the name of the policy in a file.
func NameOf(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }

// ReadText reads no more of a file than Parse needs to refuse it.
func ReadText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), syntax.MaxBytes+1))
	return string(text), errors.Join(err, file.Close())
}

// An Error has the faults of one text.
type Error struct {
	Origin, Text string
	Faults       []*syntax.Error
}

func (e *Error) Error() string {
	const most = 10
	var parts []string
	for _, fault := range e.Faults[:min(len(e.Faults), most)] {
		parts = append(parts, e.Origin+":"+fault.Error()+e.excerpt(fault.Pos))
	}
	if len(e.Faults) > most {
		parts = append(parts, fmt.Sprintf("and %d more faults", len(e.Faults)-most))
	}
	return strings.Join(parts, "\n")
}

// excerpt shows the part of a line around a place.
func (e *Error) excerpt(at syntax.Position) string {
	const margin = 60
	lineStart := strings.LastIndexByte(e.Text[:at.Offset], '\n') + 1
	rest, _, _ := strings.Cut(e.Text[at.Offset:], "\n")
	before, after := []rune(e.Text[lineStart:at.Offset]), []rune(strings.TrimRight(rest, "\r"))
	before, after = before[max(0, len(before)-margin):], after[:min(len(after), margin)]
	if len(before)+len(after) == 0 {
		return ""
	}
	line := strings.Map(func(r rune) rune { return max(r, ' ') }, string(before)+string(after))
	label := fmt.Sprintf("  %d | ", at.Line)
	return fmt.Sprintf("\n%s%s\n%*s%*s", label, line, len(label), "| ", len(before)+1, "^")
}
