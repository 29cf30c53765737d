// Package cell turns values into the bytes of a table's cells and back, in the layouts of HBase's Java class Bytes.
//
// A value that a type cannot hold is an error, where Java would cut it short. Only "float" rounds.
package cell

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/shopspring/decimal"

	"github.com/topohost/topohost/host/tuple"
)

// A Type is a layout. The zero Type is Text.
type Type uint8

// The types. Text holds any value as plain text, and bytes as they are.
const (
	Text Type = iota
	Bytes
	Bool
	Short
	Int
	Long
	Float
	Double
	Decimal
)

// Names lists the types, in order.
var Names = []string{"text", "bytes", "bool", "short", "int", "long", "float", "double", "decimal"}

// sizes are those of the types that have one.
var sizes = [Decimal + 1]int{Bool: 1, Short: 2, Int: 4, Long: 8, Float: 4, Double: 8}

func (t Type) String() string { return Names[t] }

// Named returns the type with a name, in any case.
func Named(name string) (t Type, known bool) {
	i := slices.Index(Names, strings.ToLower(name))
	return Type(max(i, 0)), i >= 0
}

// maxDecimalBytes bounds the work of turning digits into a number and back.
const maxDecimalBytes = 1000

// Append appends the bytes of v, which is not null. Text is read as a number or a truth if the type is one.
func (t Type) Append(dst []byte, v tuple.Value) (_ []byte, err error) {
	var parsed [9]byte
	switch {
	case t <= Bytes:
		return tuple.AppendPlain(dst, v)
	case t == Decimal:
		return appendDecimal(dst, v)
	case v.Kind() == tuple.Text:
		kind := [...]tuple.Kind{Bool: tuple.Bool, Short: tuple.Int, Int: tuple.Int, Long: tuple.Int, Float: tuple.Float, Double: tuple.Float}[t]
		if v, err = tuple.AppendParsed(parsed[:0], v, kind); err != nil {
			return dst, err
		}
	}
	bits, fits := t.bits(v)
	if !fits {
		return dst, fmt.Errorf("the type %s cannot hold %s", t, v)
	}
	var whole [8]byte
	binary.BigEndian.PutUint64(whole[:], bits)
	return append(dst, whole[8-sizes[t]:]...), nil
}

func (t Type) bits(v tuple.Value) (bits uint64, fits bool) {
	var n int64
	var f float64
	switch v.Kind() {
	case tuple.Bool:
		return map[bool]uint64{true: 0xff}[v.Bool()], t == Bool
	case tuple.Int:
		if n, fits = v.Int(); !fits {
			return 0, false
		}
		f = float64(n)
	case tuple.Float:
		f = v.Float()
		n, fits = int64(f), f == math.Trunc(f) && math.Abs(f) < 1<<63
	default:
		return 0, false
	}
	switch t {
	case Float:
		return uint64(math.Float32bits(float32(f))), math.IsInf(float64(float32(f)), 0) == math.IsInf(f, 0)
	case Double:
		return math.Float64bits(f), v.Kind() == tuple.Float || f < 1<<63 && int64(f) == n
	}
	unused := 64 - 8*sizes[t]
	return uint64(n), fits && t != Bool && n<<unused>>unused == n
}

// appendDecimal writes a BigDecimal: its scale, and then its digits in two's complement.
func appendDecimal(dst []byte, v tuple.Value) ([]byte, error) {
	text, _ := tuple.AppendPlain(nil, v)
	if len(text) > maxDecimalBytes {
		return dst, fmt.Errorf("a decimal has at most %d digits", maxDecimalBytes)
	}
	d, err := decimal.NewFromString(strings.TrimSpace(string(text)))
	if err != nil {
		return dst, fmt.Errorf("%s is not a number such as 1234.5", v)
	}
	digits := d.Coefficient()
	size := digits.BitLen()/8 + 1
	if digits.Sign() < 0 {
		size = new(big.Int).Not(digits).BitLen()/8 + 1
		digits.Add(digits, new(big.Int).Lsh(big.NewInt(1), uint(8*size)))
	}
	return append(binary.BigEndian.AppendUint32(dst, uint32(-d.Exponent())), digits.FillBytes(make([]byte, size))...), nil
}

// AppendValue appends the value that a cell holds. A decimal becomes text, which keeps its digits.
func (t Type) AppendValue(dst, content []byte) ([]byte, error) {
	switch {
	case t == Bytes:
		return tuple.AppendBytes(dst, content), nil
	case t == Text && utf8.Valid(content):
		return tuple.AppendText(dst, content), nil
	case t == Text:
		return dst, fmt.Errorf("its bytes, %.40q, are not UTF-8 text", content)
	case t == Decimal && len(content) > 4 && len(content) <= maxDecimalBytes:
		return tuple.AppendText(dst, spellDecimal(content)), nil
	case len(content) != sizes[t] || t == Decimal:
		return dst, fmt.Errorf("its %d bytes, %.40q, are not of the type %s", len(content), content, t)
	}
	var whole [8]byte
	copy(whole[:], content)
	bits := binary.BigEndian.Uint64(whole[:])
	switch t {
	case Bool:
		return tuple.AppendBool(dst, bits != 0), nil
	case Float:
		return tuple.AppendFloat(dst, float64(math.Float32frombits(uint32(bits>>32)))), nil
	case Double:
		return tuple.AppendFloat(dst, math.Float64frombits(bits)), nil
	}
	return tuple.AppendInt(dst, int64(bits)>>(64-8*len(content))), nil
}

func spellDecimal(content []byte) string {
	scale, digits := int32(binary.BigEndian.Uint32(content)), new(big.Int).SetBytes(content[4:])
	if content[4] >= 0x80 {
		digits.Sub(digits, new(big.Int).Lsh(big.NewInt(1), uint(8*len(content[4:]))))
	}
	if scale < 0 || scale > maxDecimalBytes {
		return fmt.Sprintf("%sE%+d", digits, -int64(scale))
	}
	return decimal.NewFromBigInt(digits, -scale).StringFixed(scale)
}
