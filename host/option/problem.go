package option

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/agnivade/levenshtein"
)

// A Problem is something wrong with a topology.
type Problem struct {
	At      *Value // Nil if no text is to blame.
	Message string
	Hint    string // The way out, if there is one.
	Warning bool   // The topology may still run.
}

// A Reporter collects problems. It is safe for concurrent use, and its copies share one list.
type Reporter struct {
	subject string
	list    *problemList
}

type problemList struct {
	sync.Mutex
	problems []Problem
}

// NewReporter returns a Reporter with no problems.
func NewReporter() Reporter { return Reporter{list: new(problemList)} }

// About returns a Reporter whose messages start with subject.
func (r Reporter) About(subject string) Reporter { return Reporter{subject + ": ", r.list} }

// Problem reports a fault in the text at, with a hint that may be empty.
func (r Reporter) Problem(at *Value, hint, format string, args ...any) {
	r.add(Problem{At: at, Hint: hint, Message: fmt.Sprintf(format, args...)})
}

// Warn reports something that is allowed but probably not meant.
func (r Reporter) Warn(at *Value, hint, format string, args ...any) {
	r.add(Problem{At: at, Hint: hint, Message: fmt.Sprintf(format, args...), Warning: true})
}

func (r Reporter) add(p Problem) {
	if p.At != nil && p.At.Kind == Broken {
		return
	}
	p.Message = r.subject + p.Message
	r.list.Lock()
	defer r.list.Unlock()
	if !slices.Contains(r.list.problems, p) {
		r.list.problems = append(r.list.problems, p)
	}
}

// Problems returns what has been reported.
func (r Reporter) Problems() []Problem {
	r.list.Lock()
	defer r.list.Unlock()
	return slices.Clone(r.list.problems)
}

// Suggest returns a hint that lists the choices after lead and names the one nearest to wrong.
func Suggest(wrong, lead string, choices []string) string {
	const mostListed = 20
	var hint string
	switch {
	case len(choices) == 0:
		hint = lead + ": none."
	case len(choices) > mostListed:
		hint = fmt.Sprintf("%s: %s and %d more.", lead, strings.Join(choices[:mostListed], ", "), len(choices)-mostListed)
	default:
		hint = fmt.Sprintf("%s: %s.", lead, strings.Join(choices, ", "))
	}
	if nearest := Nearest(wrong, choices); nearest != "" {
		hint += fmt.Sprintf(" Did you mean %q?", nearest)
	}
	return hint
}

// synonyms has our word for each one that other tools, or other places in a topology, use for the same thing.
var synonyms = map[string]string{
	"boolean": "bool", "format": "time_format", "limit": "max_pending", "name": "topology", "server": "url", "side": "input",
	"time": "timestamp", "timestamp": "time", "warn": "warning",
}

// Nearest returns the choice that wrong is probably a slip or another word for, or "".
func Nearest(wrong string, choices []string) (nearest string) {
	const longestName = 200
	if len(wrong) > longestName {
		return ""
	}
	if ours, known := synonyms[wrong]; known && slices.Contains(choices, ours) && !slices.Contains(choices, wrong) {
		return ours
	}
	best := min(max(2, len(wrong)/3), len(wrong)-1) + 1
	for _, choice := range choices {
		if distance := levenshtein.ComputeDistance(strings.ToLower(wrong), strings.ToLower(choice)); distance < best {
			best, nearest = distance, choice
		}
	}
	return nearest
}
