package aggregate

import (
	"cmp"
	"math"
	"math/big"
	"math/bits"

	"github.com/shopspring/decimal"

	"github.com/topohost/topohost/host/internal/window"
	"github.com/topohost/topohost/host/tuple"
)

// A number is an exact decimal: units / 10^scale, unless that needs more than 64 bits.
type number struct {
	units int64
	scale uint8
	float bool // It, or a term of it, was not written as a whole number.
	large *decimal.Decimal
}

const maxScale = 18

var powers = func() (table [maxScale + 1]int64) {
	table[0] = 1
	for i := range maxScale {
		table[i+1] = 10 * table[i]
	}
	return table
}()

func largeNumber(d decimal.Decimal, float bool) number { return number{large: &d, float: float} }

func (n number) decimal() decimal.Decimal {
	if n.large != nil {
		return *n.large
	}
	return decimal.New(n.units, -int32(n.scale))
}

// product takes a factor that is not negative.
func product(units, factor int64) (_ int64, fits bool) {
	high, low := bits.Mul64(uint64(max(units, -units)), uint64(factor))
	return units * factor, high == 0 && low <= math.MaxInt64
}

func scaled(units int64, by uint8) (_ int64, fits bool) { return product(units, powers[by]) }

func (n number) times(factor int64) number {
	if units, fits := product(n.units, factor); fits && n.large == nil {
		return number{units: units, scale: n.scale, float: n.float}
	}
	return largeNumber(n.decimal().Mul(decimal.NewFromInt(factor)), n.float)
}

// aligned returns the units of both at the larger scale, if they fit.
func aligned(a, b number) (x, y int64, fit bool) {
	switch {
	case a.large != nil || b.large != nil:
		return 0, 0, false
	case a.scale == b.scale:
		return a.units, b.units, true
	case a.scale < b.scale:
		x, fit = scaled(a.units, b.scale-a.scale)
		return x, b.units, fit
	}
	y, fit = scaled(b.units, a.scale-b.scale)
	return a.units, y, fit
}

func (n number) plus(other number) number {
	x, y, fit := aligned(n, other)
	if sum := x + y; fit && (sum > x) == (y > 0) {
		return number{units: sum, scale: max(n.scale, other.scale), float: n.float || other.float}
	}
	return largeNumber(n.decimal().Add(other.decimal()), n.float || other.float)
}

func (n number) compare(other number) int {
	if x, y, fit := aligned(n, other); fit {
		return cmp.Compare(x, y)
	}
	return n.decimal().Cmp(other.decimal())
}

// over returns the float that is nearest to n / divisor.
func (n number) over(divisor int64) float64 {
	const exact = 1 << 53 // Up to here floats hold every whole number, so the division is the only rounding.
	if below, fits := scaled(divisor, n.scale); n.large == nil && fits && below <= exact && -exact <= n.units && n.units <= exact {
		return float64(n.units) / float64(below)
	}
	ratio := n.decimal().Rat()
	f, _ := ratio.Quo(ratio, big.NewRat(divisor, 1)).Float64()
	return f
}

// appendValue appends a whole number if n is one that a tuple can hold, and otherwise the nearest float.
func (n number) appendValue(dst []byte) []byte {
	if !n.float && n.large == nil {
		return tuple.AppendInt(dst, n.units)
	} else if !n.float {
		if whole := n.large.BigInt(); whole.IsInt64() {
			return tuple.AppendInt(dst, whole.Int64())
		} else if whole.IsUint64() {
			return tuple.AppendUint(dst, whole.Uint64())
		}
	}
	return tuple.AppendFloat(dst, n.over(1))
}

// appendExact is appendValue for a number that will be read again. It appends text if a float would lose digits.
func (n number) appendExact(dst []byte) []byte {
	const surelyKept = 1e15
	value := n.appendValue(dst)
	v := tuple.Value(value[len(dst):])
	if v.Kind() == tuple.Int || n.large == nil && -surelyKept < n.units && n.units < surelyKept {
		return value
	}
	if f := v.Float(); n.float && !math.IsInf(f, 0) && decimal.NewFromFloat(f).Equal(n.decimal()) {
		return value
	}
	text := n.decimal().String()
	if n.float && n.decimal().IsInteger() {
		text += ".0"
	}
	return tuple.AppendText(dst, text)
}

func (n number) encode(dst []byte) []byte {
	if dst = tuple.AppendBool(dst, n.float); n.large != nil {
		return tuple.AppendText(dst, n.large.String())
	}
	return tuple.AppendInt(tuple.AppendInt(dst, n.units), int64(n.scale))
}

// nextNumber reads what encode stored, or 0 if nothing is left.
func nextNumber(r *tuple.Reader) number {
	float := r.Len() > 0 && r.Next().Bool()
	if r.Peek() == tuple.Text {
		return largeNumber(decimal.RequireFromString(string(r.Next().Content())), float)
	}
	return number{units: window.NextInt(r), scale: uint8(window.NextInt(r)), float: float}
}
