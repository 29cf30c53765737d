// Package option decodes the settings in a topology file.
//
// A component declares each option once, in a Spec. Decoding never stops at the
// first fault: each becomes a Problem that points at the text to blame.
package option

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Kind is the JSON type of a Value.
type Kind uint8

// The kinds of Value. A Broken one has had its problem reported, and causes no further ones.
const (
	Null Kind = iota
	Bool
	Number
	String
	List
	Object
	Broken
)

// A Value is a piece of a topology file, with its variables filled in.
type Value struct {
	Kind    Kind
	Text    string // A string's content, or another literal as written.
	Items   []*Value
	Members []Member

	Start, End int    // Byte offsets in the file.
	Base       string // The folder that the value starts from, if it is a relative path.
}

// A Member is one entry of an object.
type Member struct{ Key, Value *Value }

// Get returns the member of an object with the given key, or nil. A nil Value is an empty object.
func (v *Value) Get(key string) *Value {
	for _, member := range v.Entries() {
		if member.Key.Text == key {
			return member.Value
		}
	}
	return nil
}

// Entries returns the members of an object. A nil Value has none.
func (v *Value) Entries() []Member {
	if v == nil {
		return nil
	}
	return v.Members
}

// Path returns a string as an absolute path. A leading "~/" is the home folder, since no shell has seen it.
func (v *Value) Path() string {
	if rest, inHome := strings.CutPrefix(v.Text, "~/"); inHome {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	if filepath.IsAbs(v.Text) {
		return filepath.Clean(v.Text)
	}
	return filepath.Join(v.Base, v.Text)
}

// AppendJSON appends v as plain JSON.
func (v *Value) AppendJSON(dst []byte) []byte {
	switch v.Kind {
	case String, Broken:
		dst, _ = jsontext.AppendQuote(dst, v.Text) // Invalid UTF-8 is replaced, which is the most JSON allows.
		return dst
	case List:
		dst = append(dst, '[')
		for i, item := range v.Items {
			dst = item.AppendJSON(appendComma(dst, i))
		}
		return append(dst, ']')
	case Object:
		dst = append(dst, '{')
		for i, member := range v.Members {
			dst = member.Value.AppendJSON(append(member.Key.AppendJSON(appendComma(dst, i)), ':'))
		}
		return append(dst, '}')
	default:
		return append(dst, v.Text...)
	}
}

func appendComma(dst []byte, index int) []byte {
	if index == 0 {
		return dst
	}
	return append(dst, ',')
}

// String shows the value in a message.
func (v *Value) String() string {
	switch v.Kind {
	case String:
		return fmt.Sprintf("%q", v.Text)
	case List:
		return "a list"
	case Object:
		return "an object"
	default:
		return v.Text
	}
}

// Texts returns the text of each value.
func Texts(values []*Value) []string {
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = v.Text
	}
	return texts
}

// Part returns a name that v implies or contains, placed where v is.
func (v *Value) Part(name string) *Value {
	return &Value{Kind: String, Text: name, Start: v.Start, End: v.End}
}
