package expression

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/itchyny/timefmt-go"
	"github.com/shopspring/decimal"
	"github.com/zeebo/xxh3"

	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/timestamp"
)

type call = func(args ...any) (any, error)

// A function is one that the library lacks, or whose own version would misread numbers that are text.
type function struct {
	least, most int
	usage       string
	call        func(e *Expression, args []any) (any, error)
}

var functions = map[string]function{
	"number":   {1, 2, "number(x) or number(x, DEFAULT)", numberOf},
	"int":      {1, 1, "int(x)", rounding(math.Trunc)},
	"floor":    {1, 1, "floor(x)", rounding(math.Floor)},
	"ceil":     {1, 1, "ceil(x)", rounding(math.Ceil)},
	"round":    {1, 2, "round(x) or round(x, DECIMALS)", round},
	"string":   {1, 1, "string(x)", func(e *Expression, args []any) (any, error) { return e.text(args[0]) }},
	"hash":     {1, 1, "hash(x)", hash},
	"min":      {1, maxNodes, "min(a, b, …) or min(list)", extreme(-1)},
	"max":      {1, maxNodes, "max(a, b, …) or max(list)", extreme(1)},
	"mean":     {1, maxNodes, "mean(a, b, …) or mean(list)", mean},
	"median":   {1, maxNodes, "median(a, b, …) or median(list)", median},
	"abs":      {1, 1, "abs(x)", absolute},
	"sort":     {1, 2, "sort(list) or sort(list, 'desc')", sorted},
	"duration": {1, 1, "duration('1h30m')", duration},
	"fromJSON": {1, 1, "fromJSON(text)", fromJSON},
	"toJSON":   {1, 1, "toJSON(x)", toJSON},

	"indexOf":     {2, 2, "indexOf(text, part)", position(strings.Index)},
	"lastIndexOf": {2, 2, "lastIndexOf(text, part)", position(strings.LastIndex)},

	// The rewriter makes the calls of these, from their literal arguments.
	"field":      {1, 1, "field('Order Date')", nil},
	"time":       {1, 3, "time(x), time(x, '%d/%m/%Y') or time(x, '', 'Asia/Shanghai')", nil},
	"formatTime": {2, 3, "formatTime(x, '%Y-%m-%d') or formatTime(x, '%H:%M', 'Asia/Shanghai')", nil},
}

func numberOf(_ *Expression, args []any) (any, error) {
	x := args[0]
	if n, ok := asNumber(x); ok {
		return n.value(), nil
	}
	switch x := x.(type) {
	case time.Duration:
		return x.Seconds(), nil
	case time.Time:
		return float64(x.UnixMicro()) / 1e6, nil
	}
	// A default must not hide a number that is only spelt otherwise.
	if text, isText := x.(string); len(args) == 2 && (x == nil || isText && !looksNumeric(text)) {
		return args[1], nil
	}
	_, err := needNumber(x)
	return nil, err
}

func rounding(to func(float64) float64) func(*Expression, []any) (any, error) {
	return func(_ *Expression, args []any) (any, error) {
		n, err := needNumber(args[0])
		if err != nil || n.isWhole {
			return n.whole, err
		}
		return toWhole(to(n.real))
	}
}

func round(e *Expression, args []any) (any, error) {
	if len(args) == 1 {
		return rounding(math.Round)(e, args)
	}
	const mostPlaces = 18
	places, ok := asNumber(args[1])
	if !ok || !places.isWhole || math.Abs(places.real) > mostPlaces {
		return nil, fmt.Errorf("%s is not a number of decimals", show(args[1]))
	}
	n, err := needNumber(args[0])
	if err != nil || n.isWhole && places.whole >= 0 || math.IsInf(n.real, 0) {
		return n.value(), err
	}
	return decimal.NewFromFloat(n.real).Round(int32(places.whole)).InexactFloat64(), nil
}

func duration(_ *Expression, args []any) (any, error) {
	text, _ := args[0].(string)
	d, err := option.ParseDuration(text)
	if err != nil {
		return nil, fmt.Errorf("%s is not %w", show(args[0]), err)
	}
	return d, nil
}

// needWhole returns x as a position or a number of items.
func needWhole(x any) (any, error) {
	if n, ok := asNumber(x); ok && n.isWhole {
		return n.whole, nil
	}
	return nil, fmt.Errorf("%s is not a whole number", show(x))
}

// position counts characters as a slice does, where the library counts bytes.
func position(find func(text, part string) int) func(*Expression, []any) (any, error) {
	return func(e *Expression, args []any) (any, error) {
		text, textErr := e.text(args[0])
		part, partErr := e.text(args[1])
		at := find(text, part)
		if at > 0 {
			at = utf8.RuneCountInString(text[:at])
		}
		return at, cmp.Or(textErr, partErr)
	}
}

func absolute(_ *Expression, args []any) (any, error) {
	n, err := needNumber(args[0])
	if err != nil || n.real >= 0 {
		return n.value(), err
	}
	return calculate('-', whole(0), n)
}

func hash(e *Expression, args []any) (any, error) {
	text, err := e.text(args[0])
	return int(xxh3.HashString(text) >> 1), err
}

func extreme(sign int) func(*Expression, []any) (any, error) {
	return func(_ *Expression, args []any) (any, error) {
		if args = spread(args); len(args) == 0 {
			return nil, nil
		}
		best := args[0]
		for _, x := range args[1:] {
			order, err := compare(x, best, false)
			if err != nil {
				return nil, err
			} else if order == sign {
				best = x
			}
		}
		return numberIfAny(best), nil
	}
}

func numberIfAny(x any) any {
	if n, ok := asNumber(x); ok {
		return n.value()
	}
	return x
}

func sorted(e *Expression, args []any) (_ any, err error) {
	list, ok := asList(args[0])
	if !ok {
		return nil, fmt.Errorf("%s is not a list", show(args[0]))
	}
	sign := 1
	if len(args) == 2 && args[1] == "desc" {
		sign = -1
	} else if len(args) == 2 && args[1] != "asc" {
		return nil, errors.New("the order must be 'asc' or 'desc'")
	}
	const itemBytes = 16
	if err := e.spend(itemBytes * len(list)); err != nil {
		return nil, err
	}
	list = slices.Clone(list)
	slices.SortStableFunc(list, func(a, b any) (order int) {
		if err == nil {
			order, err = compare(a, b, false)
		}
		return sign * order
	})
	return list, err
}

func fromJSON(e *Expression, args []any) (any, error) {
	text, ok := args[0].(string)
	if !ok {
		return nil, fmt.Errorf("%s is not text", show(args[0]))
	}
	v, err := tuple.AppendFromJSON(nil, []byte(text))
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(tuple.Value(v).Check(), e.spend(len(v))); err != nil {
		return nil, err
	}
	return decode(v), nil
}

func toJSON(e *Expression, args []any) (any, error) {
	v, err := encode(args[0])
	if err != nil {
		return nil, err
	}
	text, err := tuple.AppendJSON(nil, v, tuple.Strict)
	return string(text), cmp.Or(err, e.spend(len(text)))
}

func timeFormatter(format string, zone *time.Location) call {
	return func(args ...any) (any, error) {
		t, err := asTime(args[0], timestamp.Parser{Zone: zone})
		switch {
		case err != nil:
			return nil, err
		case format == timestamp.Seconds:
			return int(t.Unix()), nil
		case format == timestamp.Milliseconds:
			return int(t.UnixMilli()), nil
		case format == timestamp.Spreadsheet:
			return nil, fmt.Errorf("times can be read as %q, but not written so", format)
		}
		return timefmt.Format(t.In(cmp.Or(zone, time.UTC)), format), nil
	}
}
