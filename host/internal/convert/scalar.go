package convert

import (
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"github.com/topohost/topohost/host/option"
)

// Flux reads YAML 1.1, in which "no" is false, 010 is 8 and 1:30 is 90.
var (
	truePattern    = regexp.MustCompile(`^(yes|Yes|YES|true|True|TRUE|on|On|ON)$`)
	falsePattern   = regexp.MustCompile(`^(no|No|NO|false|False|FALSE|off|Off|OFF)$`)
	integerPattern = regexp.MustCompile(`^[-+]?(0b[01_]+|0[0-7_]*|[1-9][0-9_]*|0x[0-9a-fA-F_]+)$`)
	base60Pattern  = regexp.MustCompile(`^[-+]?[1-9][0-9_]*(:[0-5]?[0-9])+$`)
	floatPattern   = regexp.MustCompile(`^[-+]?(([0-9][0-9_]*\.[0-9_]*|\.[0-9][0-9_]*)([eE][-+]?[0-9]+)?|[0-9][0-9_]*[eE][-+]?[0-9]+)$`)
	endlessPattern = regexp.MustCompile(`^([-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$`)
)

const longestNumber = 1000

// typed returns v with the types that Flux gives to a value of no declared type, such as one in config.
func (c *converter) typed(v *option.Value) *option.Value {
	if v == nil {
		return nil
	}
	if v.Kind == option.String && c.unquoted[v] && len(v.Text) <= longestNumber {
		return c.typedScalar(v)
	}
	result := literal(v, v.Kind, v.Text)
	for _, item := range v.Items {
		result.Items = append(result.Items, c.typed(item))
	}
	for _, m := range v.Members {
		result.Members = append(result.Members, option.Member{Key: m.Key, Value: c.typed(m.Value)})
	}
	return result
}

func (c *converter) typedScalar(v *option.Value) *option.Value {
	digits := strings.ReplaceAll(v.Text, "_", "")
	switch {
	case truePattern.MatchString(v.Text):
		return literal(v, option.Bool, "true")
	case falsePattern.MatchString(v.Text):
		return literal(v, option.Bool, "false")
	case integerPattern.MatchString(v.Text):
		if n, ok := new(big.Int).SetString(digits, 0); ok {
			return literal(v, option.Number, n.String())
		}
	case base60Pattern.MatchString(v.Text):
		return literal(v, option.Number, fromBase60(digits))
	case floatPattern.MatchString(v.Text), endlessPattern.MatchString(v.Text):
		f, err := strconv.ParseFloat(digits, 64)
		if err != nil {
			c.Problem(v, "Write a finite number, or quote it to make it text.", "JSON has no number %s", v.Text)
			return broken(v)
		}
		text := strconv.FormatFloat(f, 'g', -1, 64)
		if !strings.ContainsAny(text, ".e") {
			text += ".0" // A script can tell it from a whole number.
		}
		return literal(v, option.Number, text)
	}
	return literal(v, option.String, v.Text)
}

func fromBase60(text string) string {
	total := new(big.Int)
	for part := range strings.SplitSeq(strings.TrimLeft(text, "+-"), ":") {
		digit, _ := new(big.Int).SetString(part, 10) // The pattern has checked it.
		total.Add(total.Mul(total, big.NewInt(60)), digit)
	}
	if text[0] == '-' {
		total.Neg(total)
	}
	return total.String()
}

// declareSwitch declares an option that is true or false, in any of YAML's spellings.
func declareSwitch(spec *option.Spec, to *bool, name, doc string) {
	spec.Func(name, doc, func(v *option.Value) (err error) {
		*to, err = readSwitch(v)
		return err
	})
}

func readSwitch(v *option.Value) (bool, error) {
	if !truePattern.MatchString(v.Text) && !falsePattern.MatchString(v.Text) {
		return false, fmt.Errorf("must be true or false, not %s", v)
	}
	return truePattern.MatchString(v.Text), nil
}
