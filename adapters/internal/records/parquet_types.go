package records

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/big"
	"time"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
	"github.com/shopspring/decimal"

	"github.com/topohost/topohost/host/tuple"
)

// An encoder appends a value that is not null.
type encoder func(dst []byte, v *parquet.Value) ([]byte, error)

const (
	secondsPerDay = 24 * 60 * 60
	localTime     = "2006-01-02T15:04:05.999999999"
)

var errNotUTF8 = errors.New("the text is not valid UTF-8")

func logicalType(t parquet.Type) format.LogicalTypeValue {
	if logical := t.LogicalType(); logical != nil {
		return logical.Value
	}
	return nil
}

func encoderOf(t parquet.Type, element *format.SchemaElement) encoder {
	if _, is := element.LogicalType.Value.(*format.Float16Type); is {
		return appendFloat16
	}
	switch logical := logicalType(t).(type) {
	case *format.StringType, *format.EnumType, *format.JsonType:
		return appendString
	case *format.UUIDType:
		return appendUUID
	case *format.DecimalType:
		return decimalEncoder(logical.Scale)
	case *format.DateType:
		return timeEncoder(time.DateOnly, func(days int64) time.Time { return time.Unix(days*secondsPerDay, 0) })
	case *format.TimeType:
		return timeEncoder("15:04:05.999999999", sinceEpoch(logical.Unit))
	case *format.TimestampType:
		if logical.IsAdjustedToUTC {
			return timeEncoder(time.RFC3339Nano, sinceEpoch(logical.Unit))
		}
		return timeEncoder(localTime, sinceEpoch(logical.Unit))
	case *format.IntType:
		if !logical.IsSigned {
			return appendUnsigned
		}
	}
	return appendPhysical
}

func appendPhysical(dst []byte, v *parquet.Value) ([]byte, error) {
	switch v.Kind() {
	case parquet.Boolean:
		return tuple.AppendBool(dst, v.Boolean()), nil
	case parquet.Int32, parquet.Int64:
		return tuple.AppendInt(dst, whole(v)), nil
	case parquet.Float:
		return tuple.AppendFloat(dst, float64(v.Float())), nil
	case parquet.Double:
		return tuple.AppendFloat(dst, v.Double()), nil
	case parquet.Int96: // A time from Hive or Spark: nanoseconds, and then a Julian day.
		const julianEpoch = 2440588
		words := v.Int96()
		at := time.Unix((int64(words[2])-julianEpoch)*secondsPerDay, int64(words[1])<<32|int64(words[0]))
		return appendTime(dst, at, time.RFC3339Nano), nil
	case parquet.ByteArray, parquet.FixedLenByteArray:
		return tuple.AppendBytes(dst, v.ByteArray()), nil
	}
	return dst, errors.New("the value is damaged")
}

func whole(v *parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

func appendUnsigned(dst []byte, v *parquet.Value) ([]byte, error) {
	if v.Kind() == parquet.Int32 {
		return tuple.AppendUint(dst, uint64(v.Uint32())), nil
	}
	return tuple.AppendUint(dst, v.Uint64()), nil
}

func appendString(dst []byte, v *parquet.Value) ([]byte, error) {
	if !utf8.Valid(v.ByteArray()) {
		return dst, errNotUTF8
	}
	return tuple.AppendText(dst, v.ByteArray()), nil
}

func appendUUID(dst []byte, v *parquet.Value) ([]byte, error) {
	b := v.ByteArray()
	return tuple.AppendText(dst, fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])), nil
}

func appendFloat16(dst []byte, v *parquet.Value) ([]byte, error) {
	bits := binary.LittleEndian.Uint16(v.ByteArray())
	exponent, fraction := int(bits>>10&0x1f), float64(bits&0x3ff)
	f := math.Ldexp(1024+fraction, exponent-25)
	switch {
	case exponent == 0:
		f = math.Ldexp(fraction, -24)
	case exponent == 0x1f && fraction == 0:
		f = math.Inf(1)
	case exponent == 0x1f:
		f = math.NaN()
	}
	return tuple.AppendFloat(dst, math.Copysign(f, float64(int16(bits)))), nil
}

// decimalEncoder gives text, which keeps every digit.
func decimalEncoder(scale int32) encoder {
	const mostPlaces = 1000
	var unscaled, wrap big.Int
	return func(dst []byte, v *parquet.Value) ([]byte, error) {
		if scale < 0 || scale > mostPlaces {
			return dst, fmt.Errorf("a decimal cannot have %d places", scale)
		}
		if kind := v.Kind(); kind == parquet.Int32 || kind == parquet.Int64 {
			unscaled.SetInt64(whole(v))
		} else if b := v.ByteArray(); unscaled.SetBytes(b).BitLen() == 8*len(b) && len(b) > 0 { // Two's complement.
			unscaled.Sub(&unscaled, wrap.Lsh(wrap.SetInt64(1), uint(8*len(b))))
		}
		return tuple.AppendText(dst, decimal.NewFromBigInt(&unscaled, -scale).StringFixed(scale)), nil
	}
}

func sinceEpoch(unit format.TimeUnit) func(int64) time.Time {
	tick := int64(unit.Value.Duration())
	perSecond := int64(time.Second) / tick
	return func(n int64) time.Time { return time.Unix(n/perSecond, n%perSecond*tick) }
}

func timeEncoder(layout string, timeOf func(int64) time.Time) encoder {
	return func(dst []byte, v *parquet.Value) ([]byte, error) {
		return appendTime(dst, timeOf(whole(v)), layout), nil
	}
}

func appendTime(dst []byte, at time.Time, layout string) []byte {
	var text [48]byte
	return tuple.AppendText(dst, at.UTC().AppendFormat(text[:0], layout))
}
