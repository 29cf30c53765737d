package option

import (
	"cmp"
	"strings"
)

// Shaped says which values the option takes, where the method that declared it cannot know.
func (o *Option) Shaped(shape Shape) *Option { o.shape = shape; return o }

// Offer gives usual values of a text option, for an editor to complete.
func (o *Option) Offer(values ...string) *Option { o.shape.Offers = values; return o }

// More adds sentences to Doc in manuals and editors, but not in problems. They may have links in Markdown.
func (o *Option) More(text string) *Option { o.more = text; return o }

// Hint takes the place of Doc in problems.
func (o *Option) Hint(text string) *Option { o.hint = text; return o }

// Otherwise says in words what holds without the option, for a default that the component works out itself.
func (o *Option) Otherwise(words string) *Option { o.otherwise, o.preset = words, ""; return o }

// OpenExcept allows every undeclared key that does not start with prefix.
//
// Unstable: it is for the host itself.
func (s *Spec) OpenExcept(prefix string) {
	s.reserved, s.Open = prefix, func(key string) bool { return !strings.HasPrefix(key, prefix) }
}

// Reserved returns the prefix of OpenExcept, or "".
//
// Unstable: it is for the host itself.
func (s *Spec) Reserved() string { return s.reserved }

// A Description is all that has been declared of an option.
//
// Unstable: it is for the host itself.
type Description struct {
	Name, Doc string
	Shape     Shape
	Required  bool
	// Default is that of Option.Default, or else what the destination held when the option was declared. Nil if there is none.
	Default   *string
	Otherwise string
}

// Describe returns the options, in the order of their declaration.
//
// Unstable: it is for the host itself.
func (s *Spec) Describe() []Description {
	descriptions := make([]Description, len(s.options))
	for i, o := range s.options {
		d := Description{
			Name: o.Name, Doc: strings.TrimSpace(o.Doc + " " + o.more), Shape: o.shape,
			Required: o.required && o.fallback == nil, Otherwise: o.otherwise,
		}
		if o.choices != nil {
			d.Shape.Choices = o.choices
		}
		if o.fallback != nil {
			d.Default = new(o.fallback.Text)
		} else if o.preset != "" && !o.required {
			d.Default = new(o.preset)
		}
		descriptions[i] = d
	}
	return descriptions
}

func (o *Option) wayOut() string { return cmp.Or(o.hint, o.Doc) }

// presetTo notes what the destination holds, if that is a value which a file could give.
func (o *Option) presetTo(text string, valid bool) *Option {
	if valid {
		o.preset = text
	}
	return o
}
