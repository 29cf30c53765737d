// Package tuple holds the data that flows through a topology.
//
// Every value is kept as its msgpack encoding, from the spout to the store, and
// is decoded only by a component that looks at it. Values that came from outside
// are checked once, when they enter a Builder; everything else trusts them.
package tuple

import (
	"encoding/binary"
	"math"
)

// A Value is one well-formed msgpack value.
type Value []byte

// Kind is the type of a Value.
type Kind uint8

// The kinds of value. Foreign stands for a msgpack extension, which no tuple may hold.
const (
	Null Kind = iota
	Bool
	Int
	Float
	Text
	Bytes
	List
	Map
	Foreign
)

// String names the kind as an error message would.
func (k Kind) String() string {
	return [...]string{
		"null", "true or false", "a whole number", "a number", "text", "bytes", "a list", "a map", "an unknown type",
	}[k]
}

// Kind returns the type of v.
func (v Value) Kind() Kind { return formats[v[0]].kind }

// Bool returns the truth of a Bool.
func (v Value) Bool() bool { return v[0] == codeTrue }

// Int returns an Int. When fits is false the number is above math.MaxInt64 and uint64(n) is its value.
func (v Value) Int() (n int64, fits bool) {
	code := v[0]
	if len(v) == 1 {
		return int64(int8(code)), true
	}
	bits := bigEndian(v[1:])
	if code >= codeInt8 {
		unused := 64 - 8*(len(v)-1)
		return int64(bits) << unused >> unused, true
	}
	return int64(bits), bits <= math.MaxInt64
}

// Float returns a Float.
func (v Value) Float() float64 {
	if v[0] == codeFloat32 {
		return float64(math.Float32frombits(binary.BigEndian.Uint32(v[1:])))
	}
	return math.Float64frombits(binary.BigEndian.Uint64(v[1:]))
}

// Content returns the characters of a Text or the bytes of a Bytes, without copying.
func (v Value) Content() []byte { return v[formats[v[0]].head:] }

// Items returns a Reader over the items of a List, or the alternating keys and
// values of a Map, and the number of items or pairs.
func (v Value) Items() (Reader, int) {
	r := NewReader(v)
	n := r.Open(v.Kind())
	return r, n
}

// NullValue is null, encoded. It is shared, so it must not be changed.
//
// Unstable: it is for the host itself.
var NullValue = Value{codeNull}

// AppendNull appends null to dst.
func AppendNull(dst []byte) []byte { return append(dst, codeNull) }

// AppendBool appends b to dst.
func AppendBool(dst []byte, b bool) []byte {
	if b {
		return append(dst, codeTrue)
	}
	return append(dst, codeFalse)
}

// AppendInt appends n to dst in its shortest form.
func AppendInt(dst []byte, n int64) []byte {
	switch {
	case n >= 0:
		return AppendUint(dst, uint64(n))
	case n >= -32:
		return append(dst, byte(n))
	case n >= math.MinInt8:
		return append(dst, codeInt8, byte(n))
	case n >= math.MinInt16:
		return binary.BigEndian.AppendUint16(append(dst, codeInt8+1), uint16(n))
	case n >= math.MinInt32:
		return binary.BigEndian.AppendUint32(append(dst, codeInt8+2), uint32(n))
	}
	return binary.BigEndian.AppendUint64(append(dst, codeInt8+3), uint64(n))
}

// AppendUint appends n to dst in its shortest form.
func AppendUint(dst []byte, n uint64) []byte {
	switch {
	case n <= math.MaxInt8:
		return append(dst, byte(n))
	case n <= math.MaxUint8:
		return append(dst, codeUint8, byte(n))
	case n <= math.MaxUint32:
		return appendWide(dst, codeUint8+1, int(n))
	}
	return binary.BigEndian.AppendUint64(append(dst, codeUint8+3), n)
}

// AppendFloat appends f to dst.
func AppendFloat(dst []byte, f float64) []byte {
	return binary.BigEndian.AppendUint64(append(dst, codeFloat64), math.Float64bits(f))
}

// AppendText appends text, which must be UTF-8, to dst.
func AppendText[T ~string | ~[]byte](dst []byte, text T) []byte {
	switch n := len(text); {
	case n < 32:
		dst = append(dst, codeFixText|byte(n))
	case n <= math.MaxUint8:
		dst = append(dst, codeText8, byte(n))
	default:
		dst = appendWide(dst, codeText8+1, n)
	}
	return append(dst, text...)
}

// AppendBytes appends binary data to dst.
func AppendBytes(dst, data []byte) []byte {
	if len(data) <= math.MaxUint8 {
		return append(append(dst, codeBytes8, byte(len(data))), data...)
	}
	return append(appendWide(dst, codeBytes8+1, len(data)), data...)
}

// AppendListHeader starts a list; the caller appends its n items.
func AppendListHeader(dst []byte, n int) []byte {
	if n < 16 {
		return append(dst, codeFixList|byte(n))
	}
	return appendWide(dst, codeList16, n)
}

// AppendMapHeader starts a map; the caller appends its n keys, each followed by its value.
func AppendMapHeader(dst []byte, n int) []byte {
	if n < 16 {
		return append(dst, codeFixMap|byte(n))
	}
	return appendWide(dst, codeMap16, n)
}

// appendWide relies on each 32-bit code directly following its 16-bit one.
func appendWide(dst []byte, code16 byte, n int) []byte {
	if n <= math.MaxUint16 {
		return binary.BigEndian.AppendUint16(append(dst, code16), uint16(n))
	}
	return binary.BigEndian.AppendUint32(append(dst, code16+1), uint32(n))
}
