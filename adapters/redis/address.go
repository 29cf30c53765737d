package redis

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/topohost/topohost/adapters/internal/template"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/tuple"
)

// Redis's data types, as "type" spells them.
const (
	stringType      = "string"
	hashType        = "hash"
	listType        = "list"
	setType         = "set"
	sortedSetType   = "sorted-set"
	hyperLogLogType = "hyperloglog"
	geoType         = "geo"
	streamType      = "stream"
)

// readableTypes are those that a lookup and a filter take.
var readableTypes = []string{stringType, hashType, listType, setType, sortedSetType, hyperLogLogType, geoType}

// sizeCommands change nothing, and fail with WRONGTYPE for a key of another type.
var sizeCommands = map[string]string{
	stringType: "STRLEN", hashType: "HLEN", listType: "LLEN", setType: "SCARD",
	sortedSetType: "ZCARD", hyperLogLogType: "PFCOUNT", geoType: "ZCARD", streamType: "XLEN",
}

// maxKeyBytes is for members too.
const maxKeyBytes = 1 << 20

// An address is the options that say which value of Redis belongs to a tuple.
type address struct {
	server
	kind                *option.Value
	keyText, memberText *option.Value

	key, member template.Template
}

func (a *address) declareAddress(spec *option.Spec, types []string, memberIsFor string) {
	a.declareServer(spec)
	spec.Name(&a.kind, "type", "The data type of the key.").OneOf(types...).Default(stringType)
	spec.Name(&a.keyText, "key", `The key, with fields in braces, such as "user:{id}".`).Required().Tolerate(nil).
		More(`"{{" and "}}" are braces.`)
	spec.Name(&a.memberText, "member", `The member within the key, with fields in braces, such as "{word}".`).More(memberIsFor)
}

func (a *address) planAddress(plan *component.Plan) {
	if a.planServer(plan); a.keyText != nil {
		var parsed bool
		if a.key, parsed = template.Plan(plan, a.keyText, "its key has"); parsed {
			warnIfField(plan, a.keyText)
		}
	}
	if a.memberText != nil {
		var parsed bool
		if a.member, parsed = template.Plan(plan, a.memberText, "its member has"); parsed {
			warnIfField(plan, a.memberText)
		}
	}
}

// warnIfField catches "word" where "{word}" was meant.
func warnIfField(plan *component.Plan, text *option.Value) {
	if slices.ContainsFunc(plan.Inputs, func(in component.Input) bool { return slices.Contains(in.Fields, text.Text) }) {
		plan.Warn(text, fmt.Sprintf(`To use the field, put it in braces: "{%s}".`, text.Text), "%s is the same text for every tuple", text)
	}
}

func (a *address) is(types ...string) bool { return slices.Contains(types, a.kind.Text) }

// only reports an option that is given though the type is not one of types.
func (a *address) only(plan *component.Plan, name string, given *option.Value, types ...string) {
	if given != nil && !a.is(types...) {
		plan.Problem(given, "It is for: "+strings.Join(types, ", ")+".", "%q has no effect on the type %s", name, a.kind)
	}
}

// needs reports an option that is missing though the type is one of types.
func (a *address) needs(plan *component.Plan, name string, given *option.Value, types ...string) {
	if given == nil && a.is(types...) {
		plan.Problem(a.kind, "", "the type %s needs %q", a.kind, name)
	}
}

// fixedKey returns the key if it is the same for all tuples.
func (a *address) fixedKey() (key string, fixed bool) {
	return a.key.Literals[0], len(a.key.Fields) == 0
}

func (a *address) appendKey(dst []byte, in *tuple.Batch, row int) ([]byte, error) {
	key, err := appendFilled(dst, "key", &a.key, in, row)
	if err == nil && len(key) == len(dst) {
		err = errors.New("the key is empty")
	}
	return key, err
}

func (a *address) appendMember(dst []byte, in *tuple.Batch, row int) ([]byte, error) {
	return appendFilled(dst, "member", &a.member, in, row)
}

func appendFilled(dst []byte, noun string, t *template.Template, in *tuple.Batch, row int) ([]byte, error) {
	filled, err := t.Append(dst, in, row)
	if err != nil {
		return filled, fmt.Errorf("the %s cannot be made: %w", noun, err)
	} else if size := len(filled) - len(dst); size > maxKeyBytes {
		return filled, fmt.Errorf("the %s has %d bytes, over the limit of 1 MiB", noun, size)
	}
	return filled, nil
}

func wrongType[T string | []byte](key T, kind string) error {
	return fmt.Errorf("the key %.200q holds another type than %q", key, kind)
}

func forbidden[T string | []byte](key T) error {
	return fmt.Errorf("this user of Redis may not use the key %.200q", key)
}

func first(values []*option.Value) *option.Value { return cmp.Or(values...) }
