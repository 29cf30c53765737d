package numeral_test

import (
	"testing"

	"github.com/topohost/topohost/host/unstable/numeral"
)

func TestANumberIsRespeltByItsMark(t *testing.T) {
	no, twoWays := numeral.ErrNotNumber.Error(), numeral.ErrTwoWays.Error()
	for text, want := range map[string][3]string{ // With no mark given, with a point, and with a comma.
		"1,234":        {twoWays, "1234", "1.234"},
		"1.234":        {"1.234", "1.234", "1234"},
		"(1,234.50)":   {"-1234.50", "-1234.50", no},
		"1.234,5-":     {no, no, "-1234.5"},
		"−1\u2009234":  {"-1234", "-1234", "-1234"},
		"+1'234,5":     {no, no, "+1234.5"},
		"1.234E+05":    {"1.234E+05", "1.234E+05", no},
		"1,234E+05":    {no, no, "1.234E+05"},
		"12,34,567":    {"1234567", "1234567", no},
		"1.23.456":     {no, no, no},
		"12 34 567":    {no, no, no},
		"1,234 567.5":  {no, no, no},
		"0,234":        {no, no, "0.234"},
		"(-3)":         {no, no, no},
		".":            {no, no, no},
		"1e9999999999": {no, no, no},
	} {
		for i, mark := range []byte{0, '.', ','} {
			sign, unsigned := numeral.CutSign(text)
			got, err := numeral.Plain(unsigned, mark)
			if got = sign + got; err != nil {
				got = err.Error()
			}
			if got != want[i] {
				t.Errorf("%q with the mark %q: got %q, want %q", text, mark, got, want[i])
			}
		}
	}
}
