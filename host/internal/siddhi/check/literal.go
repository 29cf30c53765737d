package check

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/topohost/topohost/host/internal/siddhi/syntax"
	"github.com/topohost/topohost/host/internal/siddhi/value"
)

const day = 86_400_000

// maxSpan keeps sums of times far from overflowing.
const maxSpan = 1000 * 365 * day

var units = func() map[string]int64 {
	all := map[string]int64{"millisec": 1, "sec": 1000, "min": 60_000}
	for name, length := range map[string]int64{
		"millisecond": 1, "second": 1000, "minute": 60_000, "hour": 3_600_000, "day": day, "week": 7 * day, "month": 30 * day, "year": 365 * day,
	} {
		all[name], all[name+"s"] = length, length
	}
	return all
}()

func constant(v value.Value) *Expr { return &Expr{Op: Constant, Type: v.Type, Constant: v} }

func literal(l *syntax.Literal) value.Value {
	switch {
	case l.Text != nil:
		return value.OfString(string(*l.Text))
	case l.Bool != "":
		return value.OfBool(l.Bool == "true")
	case l.Durations != nil:
		return value.OfWhole(value.Long, duration(l.Pos, strings.Join(l.Durations, " ")))
	}
	digits := strings.TrimRight(l.Number, "lLfFdD")
	t := map[string]value.Type{"": value.Int, "l": value.Long, "f": value.Float, "d": value.Double}[strings.ToLower(l.Number[len(digits):])]
	if t == value.Int && strings.ContainsAny(digits, ".eE") {
		t = value.Double
	}
	v := value.OfString(digits).Convert(t)
	if v.IsNull() && t == value.Int {
		fail(l.Pos, "%s is too large for an int; write %sL", digits, digits)
	} else if v.IsNull() || math.IsInf(v.Real(), 0) {
		fail(l.Pos, "%s is no %s", l.Number, t)
	}
	return v
}

var durationPart = regexp.MustCompile(`^\s*(\d+)\s*([A-Za-z]+)\s*`)

func duration(at syntax.Position, text string) (total int64) {
	for rest := text; ; {
		part := durationPart.FindStringSubmatch(rest)
		if part == nil || units[strings.ToLower(part[2])] == 0 {
			fail(at, "%q is no length of time. Write whole numbers of millisec, sec, min, hours, days, weeks, months or years, as in: 1 min 30 sec", text)
		}
		n, err := strconv.ParseInt(part[1], 10, 64)
		unit := units[strings.ToLower(part[2])]
		if err != nil || n > (maxSpan-total)/unit {
			fail(at, "%q is over the limit of 1000 years", text)
		}
		if total, rest = total+n*unit, rest[len(part[0]):]; rest == "" {
			return total
		}
	}
}

func quotedDuration(element *syntax.Element) int64 {
	return duration(element.Pos, string(element.Value))
}

// span reads what follows "within" or "for".
func span(l *syntax.Literal) int64 {
	if l.Durations == nil {
		fail(l.Pos, "this needs a length of time with its unit, such as 10 min")
	}
	return literal(l).Bits
}

func positive(at syntax.Position, n int64) int64 {
	if n <= 0 {
		fail(at, "this must be more than 0")
	}
	return n
}

// natural reads a count or an index, with an answer for one that is left out.
func natural(at syntax.Position, digits string, otherwise int) int {
	if digits == "" {
		return otherwise
	}
	n, err := strconv.ParseUint(strings.TrimRight(digits, "lL"), 10, 31)
	if err != nil {
		fail(at, "%s is not a whole number from 0 to %d", digits, math.MaxInt32)
	}
	return int(n)
}
