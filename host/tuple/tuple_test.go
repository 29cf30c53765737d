package tuple_test

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/vmihailenco/msgpack/v5"
	"pgregory.net/rapid"

	"github.com/topohost/topohost/host/tuple"
)

func anyValue(depth int) *rapid.Generator[any] {
	long := rapid.Map(rapid.SampledFrom([]int{31, 32, 255, 256, 65535, 65536}), func(n int) any { return strings.Repeat("x", n) })
	choices := []*rapid.Generator[any]{
		rapid.Just[any](nil), rapid.Bool().AsAny(), rapid.Int64().AsAny(), rapid.Uint64().AsAny(),
		rapid.Float64().AsAny(), rapid.Float32().AsAny(), rapid.String().AsAny(), long,
	}
	if depth > 0 {
		inner := anyValue(depth - 1)
		choices = append(choices, rapid.SliceOfN(inner, 0, 20).AsAny(), rapid.MapOfN(rapid.String(), inner, 0, 20).AsAny())
	}
	return rapid.OneOf(choices...)
}

// encode uses another implementation of msgpack, which writes numbers at full width and maps in any order.
func encode(t rapid.TB, value any) tuple.Value {
	encoded, err := msgpack.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

func keyOf(values ...tuple.Value) tuple.Key {
	builder, fields := tuple.NewBuilder(len(values)), []int{}
	for i, v := range values {
		builder.Value(v)
		fields = append(fields, i)
	}
	builder.End(tuple.Origin{})
	batch := builder.Take()
	return batch.Key(nil, 0, fields)
}

func fromJSON(t rapid.TB, text string) tuple.Value {
	v, err := tuple.AppendFromJSON(nil, []byte(text))
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return v
}

func TestAValueHasOneKeyInEitherCodec(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := anyValue(2).Draw(t, "value")
		text, err := tuple.AppendJSON(nil, encode(t, value), tuple.Strict)
		if err != nil || !json.Valid(text) {
			t.Fatalf("%s: %v", text, err)
		}
		if !bytes.Equal(keyOf(encode(t, value)), keyOf(fromJSON(t, string(text)))) {
			t.Fatalf("%s has another key after crossing in JSON", text)
		}
	})
}

// Stored state is filed under these bytes.
func TestKeysNeverChange(t *testing.T) {
	for text, want := range map[string]string{
		`"fig"`: "0051a3666967", `1`: "02eb01", `1.0`: "025ecb3ff0000000000000", `"1"`: "02eca131",
		`{"b": -0.0, "a": [null, -200]}`: "005b82a16192c0d1ff38a162cb0000000000000000",
	} {
		if got := hex.EncodeToString(keyOf(fromJSON(t, text))); got != want {
			t.Errorf("the key of %s is %s, want %s", text, got, want)
		}
	}
}

func TestBatchesKeepTheirValuesThroughSlicingAndJoining(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		width := rapid.IntRange(0, 3).Draw(t, "width")
		rows := rapid.SliceOfN(rapid.SliceOfN(anyValue(1), width, width), 1, 10).Draw(t, "rows")
		builder := tuple.NewBuilder(width)
		var want []tuple.Value
		for i, row := range rows {
			builder.Text([]byte("taken back"))
			builder.Truncate(i)
			var encoded []byte
			for _, value := range row {
				want = append(want, encode(t, value))
				encoded = append(encoded, want[len(want)-1]...)
			}
			reader := tuple.NewReader(encoded)
			if err := builder.Read(&reader, width); err != nil || reader.Len() != 0 {
				t.Fatalf("%v, with %d bytes left", err, reader.Len())
			}
			builder.End(tuple.Origin{Line: int64(i)})
		}
		whole, cut := builder.Take(), rapid.IntRange(0, len(rows)).Draw(t, "cut")
		joined := tuple.Join([]tuple.Batch{whole.Slice(0, cut), whole.Slice(cut, len(rows))})
		for i, v := range want {
			if !bytes.Equal(joined.Value(i/width, i%width), v) || joined.Origin(i/width).Line != int64(i/width) {
				t.Fatalf("value %d is %s, want %s", i, joined.Value(i/width, i%width), v)
			}
		}
	})
}

func TestNestingIsLimited(t *testing.T) {
	nested := func(depth int) tuple.Value { return append(bytes.Repeat([]byte{0x91}, depth), 0) }
	if err := nested(tuple.MaxDepth).Check(); err != nil {
		t.Error(err)
	}
	for _, depth := range []int{tuple.MaxDepth + 1, 10_000_000} {
		reader := tuple.NewReader(nested(depth))
		if err := tuple.NewBuilder(1).Read(&reader, 1); err == nil || reader.Err() != nil {
			t.Errorf("depth %d: got %v and %v, want only the value refused", depth, err, reader.Err())
		}
	}
	if _, err := tuple.AppendFromJSON(nil, bytes.Repeat([]byte("["), 10_000_000)); err == nil {
		t.Error("endless nesting was accepted")
	}
}

func TestWhatJSONCannotCarry(t *testing.T) {
	infinity, numbered := encode(t, math.Inf(-1)), encode(t, []any{map[int]any{7: nil}})
	var got []string
	for _, dialect := range []tuple.Dialect{tuple.Strict, tuple.Wire, tuple.Display} {
		for _, v := range []tuple.Value{infinity, numbered} {
			text, err := tuple.AppendJSON(nil, v, dialect)
			if err != nil {
				text = []byte("refused")
			}
			got = append(got, string(text))
		}
	}
	if want := []string{"refused", "refused", "-Infinity", "refused", `"-Infinity"`, `[{"7":null}]`}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTextMustBeUTF8(t *testing.T) {
	for _, value := range []any{"\xff", strings.Repeat("x", 40) + "\xc3", []any{"\xff"}, map[string]any{"\xff": nil}} {
		reader := tuple.NewReader(encode(t, value))
		if err := tuple.NewBuilder(1).Read(&reader, 1); err == nil || reader.Err() != nil || reader.Len() != 0 {
			t.Errorf("%q: got %v and %v, want only the value refused", value, err, reader.Err())
		}
	}
}

func TestABadByteIsFoundAnywhereInShortText(t *testing.T) {
	for size := 1; size < 32; size++ {
		for at := range size {
			text := []byte(strings.Repeat("x", size))
			good := tuple.AppendText(nil, text)
			text[at] = 0xff
			bad := tuple.AppendText(nil, text)
			reader, builder := tuple.NewReader(slices.Concat(good, bad, bytes.Repeat(good, 32))), tuple.NewBuilder(1)
			if before, err := builder.Read(&reader, 1), builder.Read(&reader, 1); before != nil || err == nil {
				t.Fatalf("byte %d of %d: got %v for the text before it, and %v for its own", at, size, before, err)
			}
		}
	}
}

func FuzzWhatAChildSends(f *testing.F) {
	for _, seed := range []string{`[1, -2.5e3, "a\u00e9\n", {"k": NaN}]`, "\x93\x01\xa1a\x81\x01\xc0", "\xdd\xff\xff\xff\xff", "\xbf"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		transcoded, err := tuple.AppendFromJSON(nil, data)
		for i, encoded := range [][]byte{data, transcoded} {
			reader, builder := tuple.NewReader(encoded), tuple.NewBuilder(1)
			if builder.Read(&reader, 1) == nil {
				builder.End(tuple.Origin{})
				batch := builder.Take()
				batch.Key(nil, 0, []int{0})
				if text, err := tuple.AppendJSON(nil, batch.Value(0, 0), tuple.Display); err != nil || !json.Valid(text) {
					t.Fatalf("%x is shown as %s: %v", encoded, text, err)
				}
			} else if i == 1 && err == nil && reader.Err() != nil {
				t.Fatalf("%s became malformed msgpack", data)
			}
		}
	})
}
