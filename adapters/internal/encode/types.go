package encode

import (
	"bytes"
	"fmt"

	"github.com/parquet-go/parquet-go"

	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/timestamp"
)

// A Type is that of a Parquet column.
type Type string

// The types of column. One that is Inferred gets the narrowest that loses none of its values.
const (
	Inferred Type = ""
	Text     Type = "text"
	Int      Type = "int"
	Float    Type = "float"
	Bool     Type = "bool"
	Bytes    Type = "bytes"
	Time     Type = "time"
	unsigned Type = "unsigned"
)

// TypeNames are the types that a user can ask for.
var TypeNames = []string{string(Text), string(Int), string(Float), string(Bool), string(Bytes), string(Time)}

var nodes = map[Type]parquet.Node{
	Text: parquet.String(), Int: parquet.Int(64), Float: parquet.Leaf(parquet.DoubleType), Bool: parquet.Leaf(parquet.BooleanType),
	Bytes: parquet.Leaf(parquet.ByteArrayType), Time: parquet.Timestamp(parquet.Microsecond), unsigned: parquet.Uint(64),
}

// Seen is the set of the kinds of value that a column has held. It is stored, so the bits keep their places.
type Seen uint8

const (
	seenBool Seen = 1 << iota
	seenInt
	seenNegative
	seenWide // A whole number that a float would round.
	seenHuge // One beyond a signed 64 bits.
	seenFloat
	seenText // Or a list or a map.
	seenBytes

	seenWhole = seenInt | seenNegative | seenWide | seenHuge
)

func seenIn(v tuple.Value) Seen {
	switch v.Kind() {
	case tuple.Null:
		return 0
	case tuple.Bool:
		return seenBool
	case tuple.Int:
		return seenInWhole(v.Int())
	case tuple.Float:
		return seenFloat
	case tuple.Bytes:
		return seenBytes
	default:
		return seenText
	}
}

func seenInWhole(n int64, fits bool) (seen Seen) {
	const exactInFloat = 1 << 53
	if !fits {
		return seenInt | seenWide | seenHuge
	}
	if n < 0 {
		seen = seenNegative
	}
	if n > exactInFloat || n < -exactInFloat {
		seen |= seenWide
	}
	return seen | seenInt
}

// Type returns the narrowest that holds all of s.
func (s Seen) Type() Type {
	only := func(kinds Seen) bool { return s != 0 && s&^kinds == 0 }
	switch {
	case s&seenBytes != 0:
		return Bytes
	case only(seenBool):
		return Bool
	case only(seenWhole &^ seenHuge):
		return Int
	case only(seenWhole &^ seenNegative):
		return unsigned
	case only(seenInt | seenNegative | seenFloat):
		return Float
	}
	return Text
}

// convert returns v as a value of type t, which may share its memory.
func (t Type) convert(v tuple.Value) (_ parquet.Value, err error) {
	kind := v.Kind()
	switch {
	case kind == tuple.Null:
		return parquet.Value{}, nil
	case (t == Text || t == Bytes) && kind == tuple.Text, t == Bytes && kind == tuple.Bytes:
		return parquet.ByteArrayValue(v.Content()), nil
	case (t == Text || t == Bytes) && kind != tuple.Bytes:
		text, err := tuple.AppendPlain(nil, v)
		return parquet.ByteArrayValue(text), err
	case kind == tuple.Text && len(bytes.TrimSpace(v.Content())) == 0:
		return parquet.Value{}, nil
	case t == Time:
		at, err := timestamp.Parser{}.Parse(v)
		return parquet.Int64Value(at.UnixMicro()), err
	case kind == tuple.Text:
		var small [9]byte
		if v, err = tuple.AppendParsed(small[:0], v, parsedKinds[t]); err != nil {
			return parquet.Value{}, err
		}
	}
	return t.convertScalar(v)
}

var parsedKinds = map[Type]tuple.Kind{Int: tuple.Int, Float: tuple.Float, Bool: tuple.Bool}

func (t Type) convertScalar(v tuple.Value) (parquet.Value, error) {
	switch kind := v.Kind(); {
	case kind == tuple.Bool && t == Bool:
		return parquet.BooleanValue(v.Bool()), nil
	case kind == tuple.Float && t == Float:
		return parquet.DoubleValue(v.Float()), nil
	case kind == tuple.Float && t == Int:
		if f := v.Float(); f >= -1<<63 && f < 1<<63 && f == float64(int64(f)) {
			return parquet.Int64Value(int64(f)), nil
		}
	case kind == tuple.Int:
		switch n, fits := v.Int(); {
		case t == Int && fits || t == unsigned:
			return parquet.Int64Value(n), nil
		case t == Float && fits:
			return parquet.DoubleValue(float64(n)), nil
		case t == Float:
			return parquet.DoubleValue(float64(uint64(n))), nil
		}
	}
	return parquet.Value{}, fmt.Errorf("%s is not of the type %q", v, t)
}

// appendStored appends a value that was read from a column of type t.
func (t Type) appendStored(dst []byte, v parquet.Value) tuple.Value {
	switch t {
	case Text:
		return tuple.AppendText(dst, v.ByteArray())
	case Bytes:
		return tuple.AppendBytes(dst, v.ByteArray())
	case Float:
		return tuple.AppendFloat(dst, v.Double())
	case Bool:
		return tuple.AppendBool(dst, v.Boolean())
	case unsigned:
		return tuple.AppendUint(dst, v.Uint64())
	default:
		return tuple.AppendInt(dst, v.Int64())
	}
}
