package cell_test

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/cell"
)

func TestLayouts(t *testing.T) {
	const refused = "refused"
	for _, c := range []struct {
		kind        cell.Type
		value, want string
	}{
		{cell.Bool, `true`, "ff"}, {cell.Bool, `"off"`, "00"}, {cell.Bool, `1`, refused},
		{cell.Short, `-32768`, "8000"}, {cell.Short, `32768`, refused}, {cell.Int, `" 1 "`, "00000001"}, {cell.Int, `true`, refused},
		{cell.Long, `2.0`, "0000000000000002"}, {cell.Long, `9223372036854775808`, refused}, {cell.Long, `1e19`, refused}, {cell.Long, `NaN`, refused},
		{cell.Float, `1.5`, "3fc00000"}, {cell.Float, `1e39`, refused}, {cell.Double, `1`, "3ff0000000000000"},
		{cell.Double, `9007199254740993`, refused}, {cell.Double, `[1]`, refused},
		{cell.Decimal, `"0"`, "0000000000"}, {cell.Decimal, `"1.28"`, "000000020080"}, {cell.Decimal, `"-1.28"`, "0000000280"},
		{cell.Decimal, `"-1.29"`, "00000002ff7f"}, {cell.Decimal, `"1e3"`, "fffffffd01"}, {cell.Decimal, `0.1`, "0000000101"}, {cell.Decimal, `"1,5"`, refused},
	} {
		v, _ := tuple.AppendFromJSON(nil, []byte(c.value))
		content, err := c.kind.Append(nil, v)
		if got := map[bool]string{true: hex.EncodeToString(content), false: refused}[err == nil]; got != c.want {
			t.Errorf("%s as %s is %s (%v), want %s", c.value, c.kind, got, err, c.want)
		}
	}
}

func TestWhatIsReadIsWrittenBackAsAnEqualValue(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		kind := cell.Type(rapid.IntRange(0, len(cell.Names)-1).Draw(t, "type"))
		size := rapid.SampledFrom([]int{0, 1, 2, 4, 5, 8, 20}).Draw(t, "size")
		stored := rapid.SliceOfN(rapid.Byte(), size, size).Draw(t, "cell")
		if kind == cell.Decimal && size > 4 {
			binary.BigEndian.PutUint32(stored, uint32(rapid.Int32Range(-300, 300).Draw(t, "scale")))
		}
		v, err := kind.AppendValue(nil, stored)
		if err != nil || tuple.Value(v).Kind() == tuple.Float && math.IsNaN(tuple.Value(v).Float()) {
			return
		}
		content, err := kind.Append(nil, v)
		if again, _ := kind.AppendValue(nil, content); err != nil || !bytes.Equal(again, v) {
			t.Fatalf("%s became %x (%v)", tuple.Value(v), content, err)
		}
	})
}
