package option

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// A Spec is the set of options that one object may have.
type Spec struct {
	options  []*Option
	reserved string
	// Open, if set, says which undeclared keys are allowed.
	Open func(key string) bool
}

// An Option is one declared key.
type Option struct {
	Name, Doc string

	decode    func(*Value) error
	fallback  *Value
	required  bool
	choices   []string
	tolerated bool
	unsound   *bool

	shape                         Shape
	more, hint, otherwise, preset string
}

// Required makes leaving the option out a problem.
func (o *Option) Required() *Option { o.required = true; return o }

// Default gives the value of an absent option, spelled as in a file.
func (o *Option) Default(text string) *Option {
	o.fallback = &Value{Kind: String, Text: text}
	return o
}

// OneOf limits the option to the given words.
func (o *Option) OneOf(choices ...string) *Option { o.choices = choices; return o }

// Tolerate lets checking go on if the option is wrong, misspelt or missing, so that other problems
// are found too; nothing is run. Its destination then has the default or is unset, even if it is
// required. unsound, unless nil, is set to say so, for keeping quiet about what only follows from that.
func (o *Option) Tolerate(unsound *bool) *Option { o.tolerated, o.unsound = true, unsound; return o }

// Note also keeps the option as the file gives it, to tell whether it does and to point at it.
func (o *Option) Note(to **Value) *Option {
	decode := o.decode
	o.decode = func(v *Value) error { *to = v; return decode(v) }
	return o
}

// Func declares an option that decode reads. Its error should complete "the option …".
func (s *Spec) Func(name, doc string, decode func(*Value) error) *Option {
	o := &Option{Name: name, Doc: doc, decode: decode}
	s.options = append(s.options, o)
	return o
}

// Any declares an option of any type, for its component to read.
func (s *Spec) Any(to **Value, name, doc string) *Option {
	return s.Func(name, doc, func(v *Value) error { *to = v; return nil })
}

// Object declares an option that holds an object.
func (s *Spec) Object(to **Value, name, doc string) *Option {
	return s.Func(name, doc, func(v *Value) error {
		if v.Kind != Object {
			return wrong("an object", v)
		}
		*to = v
		return nil
	}).Shaped(Shape{Kind: Object})
}

// Name declares text that is not empty, such as a field or a path, and keeps its place in the file.
func (s *Spec) Name(to **Value, name, doc string) *Option {
	return s.Func(name, doc, func(v *Value) error {
		if v.Kind != String || v.Text == "" {
			return wrong("text that is not empty", v)
		}
		*to = v
		return nil
	}).Shaped(AName())
}

// Names declares a list of distinct names.
func (s *Spec) Names(to *[]*Value, name, doc string) *Option {
	return s.Func(name, doc, func(v *Value) (err error) {
		*to, err = v.Names()
		return err
	}).Shaped(SomeNames())
}

// Names reads a list of distinct names. A lone name counts as a list of one.
func (v *Value) Names() ([]*Value, error) {
	names := []*Value{v}
	if v.Kind == List {
		names = append([]*Value{}, v.Items...)
	}
	seen := make(map[string]bool, len(names))
	for _, name := range names {
		if name.Kind != Broken && (name.Kind != String || name.Text == "") {
			return nil, wrong("a list of names", name)
		}
		if seen[name.Text] {
			return nil, fmt.Errorf("names %s twice", name)
		}
		seen[name.Text] = true
	}
	return names, nil
}

// String declares a text option.
func (s *Spec) String(to *string, name, doc string) *Option {
	return s.Func(name, doc, func(v *Value) error {
		if v.Kind != String {
			return wrong("text", v)
		}
		*to = v.Text
		return nil
	}).Shaped(Shape{Kind: String}).presetTo(*to, true)
}

// Int declares a whole number from least to most.
func (s *Spec) Int(to *int, least, most int, name, doc string) *Option {
	return s.Func(name, doc, func(v *Value) error {
		n, err := strconv.Atoi(strings.TrimSpace(v.Text))
		if err != nil || n < least || n > most {
			return wrong(fmt.Sprintf("a whole number from %d to %d", least, most), v)
		}
		*to = n
		return nil
	}).Shaped(WholeNumber(least, most)).presetTo(strconv.Itoa(*to), least <= *to && *to <= most)
}

// Bool declares an option that is true or false.
func (s *Spec) Bool(to *bool, name, doc string) *Option {
	return s.Func(name, doc, func(v *Value) (err error) {
		if *to, err = strconv.ParseBool(strings.TrimSpace(v.Text)); err != nil {
			return wrong("true or false", v)
		}
		return nil
	}).Shaped(Shape{Kind: Bool}).presetTo(strconv.FormatBool(*to), true)
}

// Seconds declares a positive number of seconds, as Storm's config keys have.
func (s *Spec) Seconds(to *time.Duration, name, doc string) *Option {
	return s.Func(name, doc, func(v *Value) error {
		seconds, err := strconv.ParseFloat(strings.TrimSpace(v.Text), 64)
		if err != nil || !(seconds >= 0.001 && seconds <= math.MaxInt32) {
			return wrong("a number of seconds, at least 0.001", v)
		}
		*to = time.Duration(seconds * float64(time.Second))
		return nil
	}).Shaped(Shape{Kind: Number, Noun: "seconds", Least: 0.001, Most: math.MaxInt32}).
		presetTo(strconv.FormatFloat(to.Seconds(), 'f', -1, 64), *to > 0)
}

// Size declares a number of bytes, which may have a unit.
func (s *Spec) Size(to *int64, name, doc string) *Option {
	return s.Func(name, doc, func(v *Value) error {
		size, err := humanize.ParseBytes(v.Text)
		if err != nil || size == 0 || size > math.MaxInt64 {
			return wrong(`a size such as "500KB", "100MB" or "1GiB"`, v)
		}
		*to = int64(size)
		return nil
	}).Shaped(Either(Shape{Kind: String, Offers: []string{"500KB", "100MB", "1GiB"}}, Shape{Kind: Number}).Called("size"))
}

// SizeBetween declares a Size from least to most.
func (s *Spec) SizeBetween(to *int, least, most int, name, doc string) *Option {
	spell := func(size int) string {
		return strings.NewReplacer(".0", "", " ", "").Replace(humanize.IBytes(uint64(size)))
	}
	bounds := fmt.Sprintf("size from %s to %s", spell(least), spell(most))
	return s.Func(name, doc, func(v *Value) error {
		size, err := humanize.ParseBytes(v.Text)
		if err != nil || size < uint64(least) || size > uint64(most) {
			return wrong("a "+bounds, v)
		}
		*to = int(size)
		return nil
	}).Shaped(Either(Shape{Kind: String}, Shape{Kind: Number, Least: float64(least), Most: float64(most)}).Called(bounds)).presetTo(spell(*to), *to > 0)
}

// Duration declares a length of time, with its unit, that is at least least.
func (s *Spec) Duration(to *time.Duration, least time.Duration, name, doc string) *Option {
	return s.Func(name, doc, func(v *Value) error {
		d, err := ParseDuration(v.Text)
		if err != nil {
			return wrong(err.Error(), v)
		}
		if d < least {
			return wrong("at least "+least.String(), v)
		}
		*to = d
		return nil
	}).Shaped(durationShape(least)).presetTo(to.String(), *to > 0)
}

func wrong(want string, v *Value) error { return fmt.Errorf("must be %s, not %s", want, v) }

// Keys returns the names of the declared options.
func (s *Spec) Keys() []string {
	keys := make([]string, len(s.options))
	for i, o := range s.options {
		keys[i] = o.Name
	}
	return keys
}

// Decode reads object, which may be nil, into the declared destinations, and
// reports whether every declared option was sound or is tolerated. A missing one is blamed on owner.
func (s *Spec) Decode(r Reporter, object, owner *Value) (ok bool) {
	keys := s.Keys()
	// Where other keys are allowed, a wrong one is compared only with those of its own kind.
	closed := slices.DeleteFunc(s.Keys(), func(key string) bool { return s.Open != nil && s.Open(key) })
	misspelt := map[string]bool{}
	for _, member := range object.Entries() {
		if key := member.Key.Text; !slices.Contains(keys, key) && (s.Open == nil || !s.Open(key)) {
			r.Problem(member.Key, Suggest(key, "The keys here are", closed), "unknown key %q", key)
			misspelt[Nearest(key, keys)] = true
		}
	}
	ok = true
	for _, o := range s.options {
		v := object.Get(o.Name)
		if v == nil || v.Kind == Null {
			v = o.fallback
		}
		sound := !o.required
		if v != nil {
			sound = o.read(r, v)
		} else if o.required && !misspelt[o.Name] {
			r.Problem(owner, o.wayOut(), "%q is missing", o.Name)
		}
		if o.unsound != nil {
			*o.unsound = !sound || misspelt[o.Name] && object.Get(o.Name) == nil
		}
		if !sound && o.tolerated && o.fallback != nil {
			o.read(r, o.fallback)
		}
		ok = ok && (sound || o.tolerated)
	}
	return ok
}

func (o *Option) read(r Reporter, v *Value) bool {
	if v.Kind == Broken {
		return false
	}
	if o.choices != nil && !slices.Contains(o.choices, v.Text) {
		r.Problem(v, Suggest(v.Text, "It can be", o.choices), "%q cannot be %s", o.Name, v)
		return false
	}
	if err := o.decode(v); err != nil {
		r.Problem(v, o.wayOut(), "%q %v", o.Name, err)
		return false
	}
	return true
}
