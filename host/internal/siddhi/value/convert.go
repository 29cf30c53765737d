package value

import (
	"errors"
	"math"
	"strconv"
	"strings"
)

// Convert returns v as another type, or null if it spells no such value.
func (v Value) Convert(to Type) Value {
	switch {
	case v.Type == to || v.Type == Null || to == Object:
		return v
	case to == String:
		return OfString(v.String())
	case v.Type == String:
		return parse(v.Text, to)
	case v.Type == Object:
		return Value{}
	case to == Bool:
		return OfBool(v.Real() == 1)
	case to == Float && v.Type < Float:
		return OfReal(Float, float64(float32(v.Bits))) // By way of a float64 it would be rounded twice.
	case !to.Whole():
		return OfReal(to, v.Real())
	case v.Type < Float:
		return OfWhole(to, v.Bits)
	}
	return OfWhole(to, truncate(v.Real(), to))
}

// truncate stops at the ends of the type's range.
func truncate(f float64, to Type) int64 {
	switch {
	case math.IsNaN(f):
		return 0
	case to == Int:
		return int64(min(max(f, math.MinInt32), math.MaxInt32))
	case f >= math.MaxInt64:
		return math.MaxInt64
	}
	return int64(max(f, math.MinInt64))
}

func parse(text string, to Type) Value {
	if to == Bool {
		return OfBool(strings.EqualFold(text, "true"))
	} else if !to.Whole() {
		return parseReal(strings.TrimSpace(text), to)
	} else if n, err := strconv.ParseInt(text, 10, to.bits()); err == nil {
		return OfWhole(to, n)
	}
	return Value{}
}

// parseReal takes Java's spellings. Go's would make numbers of "nan", "inf" and "1_0".
func parseReal(text string, to Type) Value {
	if word := strings.TrimLeft(text, "+-"); word != "NaN" && word != "Infinity" {
		if strings.ContainsAny(text, "nN_") {
			return Value{}
		} else if last := len(text) - 1; last > 0 && strings.ContainsAny(text[last:], "fFdD") {
			text = text[:last]
		}
	}
	if f, err := strconv.ParseFloat(text, to.bits()); err == nil || errors.Is(err, strconv.ErrRange) {
		return OfReal(to, f)
	}
	return Value{}
}

func (t Type) bits() int {
	if t == Int || t == Float {
		return 32
	}
	return 64
}
