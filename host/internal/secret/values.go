package secret

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/topohost/topohost/host/option"
)

// The keys under these are the names of fields and streams, and a field may well be called "token".
var (
	componentFields = []string{"inputs", "outputs", "keep", "args"}
	builtinFields   = []string{"set", "rename", "types", "columns", "counters", "totals", "results", "fields"}
)

// A walk copies values with their secrets masked, and passes each secret to found.
type walk struct{ found func(string) }

func (w walk) component(body *option.Value) *option.Value {
	return w.object(body, func(key string, v *option.Value) *option.Value {
		if slices.Contains(componentFields, key) {
			return w.fields(v)
		} else if key != "with" || body.Get("use") == nil {
			return w.value(v, suspect(key))
		}
		return w.object(v, func(key string, v *option.Value) *option.Value {
			if slices.Contains(builtinFields, key) {
				return w.fields(v)
			}
			return w.value(v, suspect(key))
		})
	})
}

func (w walk) fields(v *option.Value) *option.Value {
	return w.object(v, func(_ string, v *option.Value) *option.Value { return w.value(v, innocent) })
}

func (w walk) object(v *option.Value, member func(key string, v *option.Value) *option.Value) *option.Value {
	if v.Kind != option.Object {
		return w.value(v, innocent)
	}
	copied := &option.Value{Kind: option.Object}
	for _, m := range v.Members {
		copied.Members = append(copied.Members, option.Member{Key: m.Key, Value: member(m.Key.Text, m.Value)})
	}
	return copied
}

func (w walk) value(v *option.Value, s suspicion) *option.Value {
	switch v.Kind {
	case option.Null, option.Bool:
		return v
	case option.Object:
		return w.object(v, func(key string, v *option.Value) *option.Value {
			return w.value(v, inherit(s, key))
		})
	case option.List:
		return w.list(v, s)
	}
	return w.scalar(v, s)
}

// inherit takes all that is under "credentials" for secret, but for members such as "user".
func inherit(parent suspicion, key string) suspicion {
	if parent == certain && !describes(key) {
		return certain
	}
	return suspect(key)
}

// list also reads the items as a command's arguments, and two of them as a header's name and value.
func (w walk) list(v *option.Value, s suspicion) *option.Value {
	copied, flag := &option.Value{Kind: option.List}, ""
	for i, item := range v.Items {
		if i == 1 && len(v.Items) == 2 {
			s = max(s, min(suspect(v.Items[0].Text), doubtful)) // They may as well be two fields.
		}
		ofItem := s
		if _, password, _ := strings.Cut(item.Text, ":"); flag != "" && loginPattern.MatchString(flag+" "+item.Text) {
			w.found(password)
		} else if !strings.HasPrefix(item.Text, "--") {
			ofItem = max(s, suspect(flag))
		}
		copied.Items = append(copied.Items, w.value(item, ofItem))
		if flag = item.Text; !strings.HasPrefix(flag, "-") || strings.ContainsAny(flag, "= ") {
			flag = ""
		}
	}
	return copied
}

func (w walk) scalar(v *option.Value, s suspicion) *option.Value {
	spans := within(v.Text)
	if s.confirmedBy(v.Text) {
		spans = append(spans, span{0, len(v.Text)})
	}
	for _, s := range spans {
		w.found(v.Text[s.start:s.end])
	}
	if spans = append(spans, knownIn(v.Text)...); len(spans) == 0 {
		return v
	}
	return &option.Value{Kind: option.String, Text: mask(v.Text, spans)}
}

// Learn learns the secrets of a topology, which may have anything wrong with it.
func Learn(root *option.Value) {
	learnEnvironment()
	w := walk{found: Add}
	for _, member := range root.Entries() {
		if key := member.Key.Text; key != "spouts" && key != "bolts" {
			w.value(member.Value, suspect(key))
			continue
		}
		w.object(member.Value, func(_ string, body *option.Value) *option.Value { return w.component(body) })
	}
}

// LearnVariable learns the secrets in a variable's value, wherever the topology then puts it.
func LearnVariable(name, value string) {
	walk{found: Add}.scalar(&option.Value{Text: value}, suspect(name))
}

// learnEnvironment covers what subprocesses inherit. Nobody chose it for this topology, so a short value is likely no secret.
var learnEnvironment = sync.OnceFunc(func() {
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); len(value) >= 2*shortest && suspect(name).confirmedBy(value) {
			Add(value)
		}
	}
})

// JSON returns settings with their secrets masked. Nil is an empty object.
func JSON(settings *option.Value) json.RawMessage {
	if settings == nil {
		return json.RawMessage("{}")
	}
	return walk{found: func(string) {}}.value(settings, innocent).AppendJSON(nil)
}

// ComponentJSON is JSON for all that a file says of one component.
func ComponentJSON(body *option.Value) json.RawMessage {
	return walk{found: func(string) {}}.component(body).AppendJSON(nil)
}

// HideJSON is Hide for each string of a well-formed document, but for the names of its outermost members.
func HideJSON(document []byte) []byte {
	var hidden []byte
	for depth := 0; ; {
		start := bytes.IndexByte(document, '"')
		if start < 0 {
			return append(hidden, document...)
		}
		depth += bytes.Count(document[:start], []byte("{")) - bytes.Count(document[:start], []byte("}"))
		end := start + 1
		for ; end < len(document) && document[end] != '"'; end++ {
			if document[end] == '\\' {
				end++
			}
		}
		end = min(end+1, len(document))
		if depth <= 1 && bytes.HasPrefix(document[end:], []byte(":")) {
			hidden = append(hidden, document[:end]...)
		} else {
			text, _ := jsontext.AppendUnquote(nil, document[start:end]) // What is not UTF-8 is replaced.
			hidden, _ = jsontext.AppendQuote(append(hidden, document[:start]...), Hide(string(text)))
		}
		document = document[end:]
	}
}
