package cep

import "testing"

func TestAnAttributeFindsItsFieldAsSpeltInAFile(t *testing.T) {
	for _, c := range []struct {
		fields []string
		name   string
		want   int
	}{
		{[]string{"id", " Order  Date"}, "order_date", 1},
		{[]string{"\uFEFFID"}, "id", 0},
		{[]string{"Cafe\u0301"}, "café", 0},
		{[]string{"ID", "id"}, "id", 1},
		{[]string{"ID", "Id"}, "id", -1},
		{[]string{"orderdate"}, "order_date", -1},
	} {
		if got := findField(c.fields, c.name); got != c.want {
			t.Errorf("%q is at %d of %q, want %d", c.name, got, c.fields, c.want)
		}
	}
}
