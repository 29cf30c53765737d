package email

import (
	"fmt"
	"net/mail"
	"slices"
	"strings"
	"unicode"

	gomail "github.com/wneessen/go-mail"

	"github.com/topohost/topohost/adapters/internal/posted"
	"github.com/topohost/topohost/adapters/internal/template"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/tuple"
)

const (
	maxSubject = 200     // Characters.
	maxText    = 1 << 20 // Bytes of one tuple's part of a message.
)

type composer struct {
	sender                *mail.Address
	recipients            []*mail.Address
	topology              string
	subjectText, bodyText *template.Template // Nil for the default.
}

func planText(plan *component.Plan, given *option.Value) *template.Template {
	if given == nil {
		return nil
	}
	t, _ := template.Read(plan, given)
	for _, input := range plan.Inputs {
		for _, path := range t.Fields {
			if !slices.Contains(input.Fields, path) {
				path, _, _ = strings.Cut(path, ".")
			}
			input.Positions(plan.Reporter, "it writes", []*option.Value{given.Part(path)})
		}
	}
	return &t
}

// lookUp follows dots into maps. It returns nil if there is no such value, since alerts of different policies have different ones.
func lookUp(t posted.Tuple, path string) tuple.Value {
	if at := slices.Index(t.Fields, path); at >= 0 {
		return t.Values[at]
	} else if dot := strings.LastIndexByte(path, '.'); dot >= 0 {
		if outer := lookUp(t, path[:dot]); outer != nil && outer.Kind() == tuple.Map {
			members, n := outer.Items()
			for range n {
				if key, member := members.Next(), members.Next(); plain(key) == path[dot+1:] {
					return member
				}
			}
		}
	}
	return nil
}

func plain(v tuple.Value) string {
	if v == nil || v.Kind() == tuple.Null {
		return ""
	} else if v.Kind() == tuple.Text {
		return string(v.Content())
	}
	text, _ := tuple.AppendJSON(nil, v, tuple.Display) // Display never fails.
	return string(text)
}

func fill(text *template.Template, t posted.Tuple) string {
	var filled strings.Builder
	for i, field := range text.Fields {
		filled.WriteString(text.Literals[i] + plain(lookUp(t, field)))
	}
	return filled.String() + text.Literals[len(text.Fields)]
}

func (c *composer) subjectOf(t posted.Tuple) string {
	subject := c.topology + ": " + t.From
	if severity, policy := lookUp(t, "severity"), lookUp(t, "policy"); c.subjectText != nil {
		subject = fill(c.subjectText, t)
	} else if severity != nil && policy != nil {
		subject = fmt.Sprintf("[%s] %s", plain(severity), plain(policy))
	}
	words := strings.FieldsFunc(subject, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	// A reader would decode what follows "=?", and might find line breaks there.
	letters := []rune(strings.ReplaceAll(strings.Join(words, " "), "=?", "= ?"))
	if len(letters) > maxSubject {
		letters = append(letters[:maxSubject-1], '…')
	}
	return string(letters)
}

func (c *composer) bodyOf(t posted.Tuple) string {
	var text strings.Builder
	if c.bodyText != nil {
		text.WriteString(fill(c.bodyText, t))
	} else {
		for i, field := range t.Fields {
			describe(&text, field, t.Values[i])
		}
	}
	if text.Len() > maxText {
		return strings.ToValidUTF8(text.String()[:maxText], "") + "…"
	}
	return text.String()
}

// describe gives each member of a map or a list a line of its own.
func describe(text *strings.Builder, field string, v tuple.Value) {
	if v.Kind() != tuple.Map && v.Kind() != tuple.List {
		fmt.Fprintf(text, "%s: %s\n", field, plain(v))
		return
	}
	fmt.Fprintf(text, "%s:\n", field)
	items, n := v.Items()
	for range n {
		label := "-"
		if v.Kind() == tuple.Map {
			label = plain(items.Next()) + ":"
		}
		fmt.Fprintf(text, "  %s %s\n", label, plain(items.Next()))
	}
}

func (c *composer) compose(id string, tuples []posted.Tuple) *gomail.Msg {
	subject, bodies := c.subjectOf(tuples[0]), []string{}
	if len(tuples) > 1 {
		subject += fmt.Sprintf(" (and %d more)", len(tuples)-1)
	}
	for _, t := range tuples {
		bodies = append(bodies, c.bodyOf(t))
	}
	message := gomail.NewMsg(gomail.WithNoDefaultUserAgent())
	message.FromMailAddress(c.sender)
	message.ToMailAddress(c.recipients...)
	message.Subject(subject)
	message.SetMessageIDWithValue(id + "@topohost.invalid")
	message.SetGenHeader("Auto-Submitted", "auto-generated") // So that nobody's absence note answers it.
	message.SetBodyString(gomail.TypeTextPlain, strings.Join(bodies, "\n\n"))
	return message
}
