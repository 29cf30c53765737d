package redis

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/topohost/topohost/host/tuple"
)

func TestALargeDeliveryGoesInSmallParts(t *testing.T) {
	for _, size := range []int{1, 2000} {
		var data []byte
		want, got := map[string]string{}, map[string]string{}
		for i := range 12_000 {
			key, field, value := fmt.Sprint(i%2*i), fmt.Sprint(i%7000), fmt.Sprint(i, strings.Repeat("x", size))
			data = tuple.AppendListHeader(tuple.AppendText(data, key), 2)
			data, want[key+" "+field] = tuple.AppendText(tuple.AppendText(data, field), value), value
		}
		done, pairs := 0, 0
		for p := range parts(recipe{Type: hashType}.commands(data), false) {
			n, call := len(p.commands), p.call(new(mark), "marker")
			if p.before != done || n > maxPartCommands || len(call) > 2*maxArguments+3*maxPartCommands || p.size > 2*maxArgumentBytes+2*size {
				t.Fatalf("the part after %d commands says %d, and has %d commands, %d arguments and %d bytes", done, p.before, n, len(call), p.size)
			}
			for _, c := range p.commands {
				for i := 0; i < len(c.arguments); i += 2 {
					got[string(c.key)+" "+string(c.arguments[i])], pairs = string(c.arguments[i+1]), pairs+1
				}
			}
			done += n
		}
		if !maps.Equal(got, want) || pairs != len(want) {
			t.Errorf("%d pairs were written, want the latest of each of %d", pairs, len(want))
		}
	}
}
