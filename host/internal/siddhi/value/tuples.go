package value

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"unsafe"

	"github.com/topohost/topohost/host/tuple"
)

// FromTuple reads a tuple's value as an attribute's type, if that loses nothing but a float's precision.
// Text is parsed, since CSV has nothing else, and blank text is null. The result shares v's memory.
func FromTuple(v tuple.Value, to Type) (Value, error) {
	kind := v.Kind()
	switch {
	case kind == tuple.Text && to == String:
		return OfString(shared(v.Content())), nil
	case kind == tuple.Null || to == Object:
		return objectOf(v), nil
	case kind == tuple.Text:
		return fromText(v, to)
	case to == String && kind != tuple.Bytes:
		text, err := tuple.AppendPlain(nil, v)
		return OfString(shared(text)), err
	case kind == tuple.Bool && to == Bool:
		return OfBool(v.Bool()), nil
	case kind == tuple.Float && (to == Float || to == Double):
		return OfReal(to, v.Float()), nil
	case kind == tuple.Float && to.Whole():
		if n := truncate(v.Float(), to); float64(n) == v.Float() && n != math.MaxInt64 {
			return OfWhole(to, n), nil
		}
	case kind == tuple.Int:
		n, fits := v.Int()
		if !fits && (to == Float || to == Double) {
			return OfReal(to, float64(uint64(n))), nil
		} else if fits && (to > Int || to == Int && n == int64(int32(n)) || n == 0 || n == 1) {
			return OfWhole(Long, n).Convert(to), nil
		} else if fits && to == Int {
			return Value{}, fmt.Errorf("%s is too large for an int; define it as a long", v)
		}
	}
	return Value{}, fmt.Errorf("%s is not of type %s", v, to)
}

func fromText(v tuple.Value, to Type) (Value, error) {
	if len(bytes.TrimSpace(v.Content())) == 0 {
		return Value{}, nil
	}
	kind := tuple.Float
	if to == Bool {
		kind = tuple.Bool
	} else if to.Whole() {
		kind = tuple.Int
	}
	var buffer [9]byte
	parsed, err := tuple.AppendParsed(buffer[:0], v, kind)
	if err != nil {
		return Value{}, err
	}
	return FromTuple(parsed, to)
}

func objectOf(v tuple.Value) Value {
	switch v.Kind() {
	case tuple.Null:
		return Value{}
	case tuple.Bool:
		return OfBool(v.Bool())
	case tuple.Float:
		return OfReal(Double, v.Float())
	case tuple.Text:
		return OfString(shared(v.Content()))
	case tuple.Int:
		if n, fits := v.Int(); fits && n == int64(int32(n)) {
			return OfWhole(Int, n)
		} else if fits {
			return OfWhole(Long, n)
		}
	}
	return Value{Type: Object, Text: shared(v)}
}

// shared spares a copy of each text of each event. Batches never change.
func shared(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }

// AppendTuple appends v as a tuple's value. A float is the shortest decimal that stands for it: 55.6, not 55.599998474121094.
func (v Value) AppendTuple(dst []byte) []byte {
	switch v.Type {
	case Null:
		return tuple.AppendNull(dst)
	case Bool:
		return tuple.AppendBool(dst, v.True())
	case Int, Long:
		return tuple.AppendInt(dst, v.Bits)
	case Float:
		var digits [24]byte
		f, _ := strconv.ParseFloat(string(strconv.AppendFloat(digits[:0], v.Real(), 'g', -1, 32)), 64)
		return tuple.AppendFloat(dst, f)
	case Double:
		return tuple.AppendFloat(dst, v.Real())
	case String:
		return tuple.AppendText(dst, v.Text)
	}
	return append(dst, v.Text...)
}
