package function

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/topohost/topohost/host/internal/siddhi/value"
)

// maxText is the longest string that str:concat and convert make. Nested calls and chained queries could otherwise double one without end.
const maxText = 1 << 20

// extensions are the functions of Siddhi's extensions that policies commonly need. Most give null for a null.
var extensions = map[string]Binder{
	"str:concat":           concat,
	"str:contains":         textTest(strings.Contains),
	"str:equalsIgnoreCase": textTest(strings.EqualFold),
	"str:lower":            textChange(strings.ToLower),
	"str:upper":            textChange(strings.ToUpper),
	"str:trim":             textChange(strings.TrimSpace),
	"str:length": strict(value.Int, func(v []value.Value) value.Value {
		return value.OfWhole(value.Int, int64(utf8.RuneCountInString(v[0].Text)))
	}, value.String),
	"str:regexp":    matcher(1, true),
	"regex:matches": matcher(0, true),
	"regex:find":    matcher(0, false),
	"math:abs":      arithmetic(math.Abs),
	"math:ceil":     arithmetic(math.Ceil),
	"math:floor":    arithmetic(math.Floor),
	"math:sqrt":     arithmetic(math.Sqrt),
	"math:exp":      arithmetic(math.Exp),
	"math:ln":       arithmetic(math.Log),
	"math:log10":    arithmetic(math.Log10),
	"math:power": strict(value.Double, func(v []value.Value) value.Value {
		return value.OfReal(value.Double, math.Pow(v[0].Real(), v[1].Real()))
	}, value.Double, value.Double),
}

func strict(result value.Type, body Body, wanted ...value.Type) Binder {
	return fixed(result, func(v []value.Value) value.Value {
		if slices.ContainsFunc(v, value.Value.IsNull) {
			return value.Value{}
		}
		return body(v)
	}, wanted...)
}

func textTest(test func(a, b string) bool) Binder {
	return strict(value.Bool, func(v []value.Value) value.Value { return value.OfBool(test(v[0].Text, v[1].Text)) }, value.String, value.String)
}

func textChange(change func(string) string) Binder {
	return strict(value.String, func(v []value.Value) value.Value { return value.OfString(change(v[0].Text)) }, value.String)
}

func arithmetic(compute func(float64) float64) Binder {
	return strict(value.Double, func(v []value.Value) value.Value { return value.OfReal(value.Double, compute(v[0].Real())) }, value.Double)
}

func concat([]Argument) (value.Type, Body, error) {
	return value.String, func(values []value.Value) value.Value {
		var text strings.Builder
		for _, v := range values {
			if !v.IsNull() {
				text.WriteString(v.String())
			}
			if text.Len() > maxText {
				return value.Value{}
			}
		}
		return value.OfString(text.String())
	}, nil
}

// matcher takes the pattern from one of two arguments.
func matcher(patternAt int, whole bool) Binder {
	return func(arguments []Argument) (value.Type, Body, error) {
		var pattern *regexp.Regexp
		t, body, err := strict(value.Bool, func(v []value.Value) value.Value {
			return value.OfBool(pattern.MatchString(v[1-patternAt].Text))
		}, value.String, value.String)(arguments)
		if err != nil {
			return 0, nil, err
		}
		source := arguments[patternAt].Constant
		if source.IsNull() {
			return 0, nil, errors.New("needs its pattern in quotes, as the " + []string{"first", "second"}[patternAt] + " argument")
		}
		if pattern, err = regexp.Compile(source.Text); err == nil && whole {
			pattern, err = regexp.Compile(`\A(?:` + source.Text + `)\z`)
		}
		if err != nil {
			return 0, nil, fmt.Errorf("cannot use its pattern: %w", err)
		}
		return t, body, nil
	}
}
