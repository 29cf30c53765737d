package sql

import (
	"strings"
	"testing"

	"github.com/topohost/topohost/adapters/internal/posted"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
)

func TestANewColumnTakesTheValuesThatChoseItsKind(t *testing.T) {
	long := strings.Repeat("x", 70_000)
	for _, c := range []struct {
		values string
		want   kind
	}{
		{`[null]`, textKind},
		{`["a", "` + long[:40] + `", "` + long + `"]`, textKind},
		{`[1, null, -5000000000]`, intKind},
		{`[1, 18446744073709551615]`, decimalKind},
		{`[1, 0.5, 18446744073709551615]`, floatKind},
		{`[true, null]`, boolKind},
		{`[[` + strings.Repeat("1,", 20) + `1], {"a": "` + long + `"}]`, jsonKind},
		{`["2024-03-01T08:00:00.123456789+02:00"]`, timeKind},
		{`["2024-03-01T08:00:00Z", "2024-13-45T08:00:00Z"]`, textKind},
		{`["2024-03-01T08:00:00Z", 1, true, [1]]`, textKind},
	} {
		list, err := tuple.AppendFromJSON(nil, []byte(c.values))
		if err != nil {
			t.Fatal(err)
		}
		heading := &posted.Heading{Stream: component.Stream{Fields: []string{"v"}}}
		var tuples []posted.Tuple
		for items, n := tuple.Value(list).Items(); n > 0; n-- {
			tuples = append(tuples, posted.Tuple{Heading: heading, Values: []tuple.Value{items.Next()}})
		}
		if got := inferKind(tuples, "v"); got != c.want {
			t.Errorf("%.80s is %s, want %s", c.values, kindNames[got-textKind], kindNames[c.want-textKind])
		}
		for _, each := range tuples {
			if _, err := postgresHabits.convert(c.want, each.Values[0]); err != nil {
				t.Errorf("%.80s: %v", c.values, err)
			}
			for k := range jsonKind + 1 { // Any other kind may refuse it, but must not panic.
				_, _ = sqLiteHabits.convert(k, each.Values[0])
			}
		}
	}
}
