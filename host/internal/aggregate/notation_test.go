package aggregate

import (
	"math"
	"strings"
	"testing"

	"github.com/topohost/topohost/host/tuple"
)

func TestNumbersAreReadRightlyOrRefusedWithTheCause(t *testing.T) {
	point, comma, dollars := notation{point: "."}, notation{point: ","}, notation{unit: "$"}
	for _, c := range []struct {
		notation
		text, want string // The value as it is emitted, or a part of the error.
	}{
		{text: " 12 ", want: "12"},
		{text: "+12.50", want: "12.5"},
		{text: "−.5", want: "-0.5"},
		{text: "007", want: "7"},
		{text: "1.5E+3", want: "1500.0"},
		{text: "18446744073709551615", want: "18446744073709551615"},
		{text: "1,234.50", want: "1234.5"},
		{text: "1,234,567", want: "1234567"},
		{text: "12,34,567.5", want: "1234567.5"},
		{text: "1'234.5", want: "1234.5"},
		{text: "1,234", want: "in two ways"},
		{text: "1 234,567", want: `set "decimal"`},
		{text: "1234 567,890", want: "not a number"},
		{text: "0,234", want: `set "decimal": ","`},
		{text: "12,5", want: `set "decimal": ","`},
		{text: "1.234,50", want: `set "decimal": ","`},
		{text: "$3", want: `set "unit": "$"`},
		{text: "-3.5 ms", want: `set "unit": "ms"`},
		{point, "1,234", "1234"},
		{point, "1 234,567", `set "decimal": ","`},
		{comma, "1,234", "1.234"},
		{comma, "1.234", "1234"},
		{comma, "-1\u00a0234,5", "-1234.5"},
		{comma, "12.5", `set "decimal": "."`},
		{dollars, "-$1,200.10", "-1200.1"},
		{dollars, "$ -3", "-3"},
		{dollars, "3 $", "3"},
		{dollars, "3", "3"},
		{dollars, "€3", `"€"`},
		{dollars, "$", "not a number"},
		{text: "-", want: "not a number"},
		{text: ".", want: "not a number"},
		{text: "--3", want: "not a number"},
		{text: "(3)", want: "-3"},
		{text: "3.5-", want: "-3.5"},
		{text: "(-3)", want: "not a number"},
		{text: "-3-", want: "not a number"},
		{dollars, "($3)", "-3"},
		{text: "1.2.3", want: "not a number"},
		{text: "NaN", want: "not a number"},
		{text: "0x10", want: "not a number"},
		{text: "1e999", want: "too large"},
		{text: "1e999999999", want: "not a number"},
		{text: strings.Repeat("1", 1001), want: "longer than"},
	} {
		n, _, err := c.read(tuple.AppendText(nil, c.text))
		wantsError := strings.ContainsAny(c.want, ` "`)
		if err != nil && (!wantsError || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%q: %v, want %s", c.text, err, c.want)
		} else if got := tuple.Value(n.appendValue(nil)).String(); err == nil && got != c.want {
			t.Errorf("%q: got %s, want %s", c.text, got, c.want)
		}
	}
}

func TestAPartialSumLosesNoDigits(t *testing.T) {
	for want, terms := range map[string][]tuple.Value{
		`0.3`:                    {tuple.AppendFloat(nil, 0.1), tuple.AppendFloat(nil, 0.2)},
		`"1000000000000000.001"`: {tuple.AppendInt(nil, 1e15), tuple.AppendFloat(nil, 0.001)},
		`"-9223372036854775809"`: {tuple.AppendInt(nil, math.MinInt64), tuple.AppendInt(nil, -1)},
	} {
		var total number
		for _, term := range terms {
			n, _, _ := notation{}.read(term)
			total = total.plus(n)
		}
		if got := tuple.Value(total.appendExact(nil)).String(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
