// Package value has SiddhiQL's types and values, which behave as Java's do.
package value

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/topohost/topohost/host/tuple"
)

// A Type is that of an attribute or a value. Stored state holds these numbers.
type Type uint8

// Arithmetic yields the later of two numeric types.
const (
	Null Type = iota
	Bool
	Int
	Long
	Float
	Double
	String
	Object
)

var typeNames = []string{"null", "bool", "int", "long", "float", "double", "string", "object"}

// TypeNames lists what TypeNamed takes.
var TypeNames = typeNames[Bool:]

// TypeNamed returns the type with a name in any case, or Null.
func TypeNamed(name string) Type { return Type(max(0, slices.Index(typeNames, strings.ToLower(name)))) }

func (t Type) String() string { return typeNames[t] }

// Numeric reports whether t is Int, Long, Float or Double.
func (t Type) Numeric() bool { return t >= Int && t <= Double }

// Whole reports whether t is Int or Long.
func (t Type) Whole() bool { return t == Int || t == Long }

// A Value is null by default. An attribute of type Object may hold one of any type.
type Value struct {
	Type Type
	Bits int64  // A whole number, a truth, or the bits of a float64. A Float is kept widened.
	Text string // A String, or the msgpack of an Object.
}

// OfBool returns a Bool.
func OfBool(b bool) Value {
	if b {
		return Value{Type: Bool, Bits: 1}
	}
	return Value{Type: Bool}
}

// OfWhole returns an Int, which wraps, or a Long.
func OfWhole(t Type, n int64) Value {
	if t == Int {
		n = int64(int32(n))
	}
	return Value{Type: t, Bits: n}
}

// OfReal returns a Float, which is rounded, or a Double.
func OfReal(t Type, f float64) Value {
	if t == Float {
		f = float64(float32(f))
	}
	return Value{Type: t, Bits: int64(math.Float64bits(f))}
}

// OfString returns a String.
func OfString(text string) Value { return Value{Type: String, Text: text} }

// OfList returns an Object.
func OfList(items []Value) Value {
	list := tuple.AppendListHeader(nil, len(items))
	for _, item := range items {
		list = item.AppendTuple(list)
	}
	return Value{Type: Object, Text: string(list)}
}

// Items returns those of a list.
func (v Value) Items() (items []Value, isList bool) {
	if v.Type != Object || tuple.Value(v.Text).Kind() != tuple.List {
		return nil, false
	}
	reader, n := tuple.Value(v.Text).Items()
	for range n {
		items = append(items, objectOf(reader.Next()))
	}
	return items, true
}

// IsNull reports whether v is.
func (v Value) IsNull() bool { return v.Type == Null }

// True reports whether a Bool is. Null is not.
func (v Value) True() bool { return v.Bits != 0 }

// Real returns any number as a float64.
func (v Value) Real() float64 {
	if v.Type < Float {
		return float64(v.Bits)
	}
	return math.Float64frombits(uint64(v.Bits))
}

// Owned returns v with its own copy of any text, which may be part of a large batch.
func (v Value) Owned() Value {
	v.Text = strings.Clone(v.Text)
	return v
}

// Compare orders two values of one type. Null comes last.
func Compare(a, b Value) int {
	switch {
	case a.IsNull() || b.IsNull():
		return cmp.Compare(b.Type, a.Type)
	case a.Type == Float || a.Type == Double:
		return cmp.Compare(a.Real(), b.Real())
	}
	return cmp.Or(cmp.Compare(a.Bits, b.Bits), strings.Compare(a.Text, b.Text))
}

// String returns v as Java prints it.
func (v Value) String() string {
	switch v.Type {
	case Null:
		return "null"
	case Bool:
		return strconv.FormatBool(v.True())
	case Int, Long:
		return strconv.FormatInt(v.Bits, 10)
	case Float:
		return realText(v.Real(), 32)
	case Double:
		return realText(v.Real(), 64)
	case Object:
		text, _ := tuple.AppendJSON(nil, tuple.Value(v.Text), tuple.Display) // Display never fails.
		return string(text)
	}
	return v.Text
}

func realText(f float64, bits int) string {
	withPoint := func(digits string) string {
		if strings.Contains(digits, ".") {
			return digits
		}
		return digits + ".0"
	}
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return "NaN"
	case math.IsInf(f, 1):
		return "Infinity"
	case math.IsInf(f, -1):
		return "-Infinity"
	case size == 0 || size >= 1e-3 && size < 1e7:
		return withPoint(strconv.FormatFloat(f, 'f', -1, bits))
	}
	digits, exponent, _ := strings.Cut(strconv.FormatFloat(f, 'e', -1, bits), "e")
	power, _ := strconv.Atoi(exponent)
	return withPoint(digits) + "E" + strconv.Itoa(power)
}
