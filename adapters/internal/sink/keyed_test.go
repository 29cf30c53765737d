package sink

import (
	"bytes"
	"cmp"
	"math"
	"math/big"
	"testing"

	"pgregory.net/rapid"

	"github.com/topohost/topohost/host/tuple"
)

func sortKey(values ...tuple.Value) []byte {
	b := tuple.NewBuilder(len(values))
	var fields []int
	for i, v := range values {
		b.Value(v)
		fields = append(fields, i)
	}
	b.End(tuple.Origin{})
	batch := b.Take()
	return AppendSortKey(nil, &batch, 0, fields)
}

func TestKeysSortByTheirValuesFieldByField(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var texts [2]string
		var numbers [2]*big.Float
		var keys [2][]byte
		for i := range keys {
			texts[i] = rapid.StringOfN(rapid.RuneFrom([]rune("\x00\x01a李")), 0, 2, -1).Draw(t, "text")
			var number tuple.Value
			switch rapid.IntRange(0, 2).Draw(t, "kind") {
			case 0:
				n := rapid.Int64().Draw(t, "int")
				number, numbers[i] = tuple.AppendInt(nil, n), new(big.Float).SetInt64(n)
			case 1:
				n := rapid.Uint64Range(math.MaxInt64-2, math.MaxUint64).Draw(t, "large")
				number, numbers[i] = tuple.AppendUint(nil, n), new(big.Float).SetUint64(n)
			default:
				f := float64(rapid.IntRange(-9, 9).Draw(t, "float")) + 0.5
				number, numbers[i] = tuple.AppendFloat(nil, f), big.NewFloat(f)
			}
			keys[i] = sortKey(tuple.AppendText(nil, texts[i]), number)
		}
		if got, want := bytes.Compare(keys[0], keys[1]), cmp.Or(cmp.Compare(texts[0], texts[1]), numbers[0].Cmp(numbers[1])); got != want {
			t.Fatalf("got %d, want %d", got, want)
		}
	})
}

func TestKeysOfAllKindsAreDistinctAndInOrder(t *testing.T) {
	var before []byte
	for _, text := range []string{"null", "false", "true", "-Infinity", "-1", "0", "0.0", "1", "1.0", "NaN", `""`, `"1"`, "[1]", `{"a":1}`} {
		v, err := tuple.AppendFromJSON(nil, []byte(text))
		key := sortKey(v)
		if err != nil || bytes.Compare(before, key) >= 0 {
			t.Errorf("%s is not after the one before it: %v", text, err)
		}
		before = key
	}
}
