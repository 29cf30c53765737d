package option

import (
	"errors"
	"math"
	"strings"
	"time"
)

var (
	errLength = errors.New(`a length of time such as "500ms", "30s", "5m", "1h" or "7d"`)
	errMonths = errors.New(`a length of time with "m" for minutes or "d" for days (months differ in length)`)
)

// ParseDuration adds leading days to the units of time.ParseDuration. Its error says what the text must be.
func ParseDuration(text string) (time.Duration, error) {
	text = strings.ReplaceAll(text, " ", "")
	if strings.HasSuffix(text, "M") && !strings.ContainsAny(text, "dDhH") { // To pandas and Grafana, "1M" is a month.
		return 0, errMonths
	}
	days, rest, hasDays := strings.Cut(strings.ToLower(text), "d")
	if !hasDays {
		days, rest = "0", days
	} else if rest == "" {
		rest = "0"
	} else if strings.ContainsAny(rest, "+-") {
		return 0, errLength
	} else if strings.HasPrefix(days, "-") {
		rest = "-" + rest
	}
	hours, daysErr := time.ParseDuration(days + "h")
	d, err := time.ParseDuration(rest)
	if err != nil || daysErr != nil || strings.Trim(days, "+-.0123456789") != "" || hours.Abs() > (math.MaxInt64-d.Abs())/24 {
		return 0, errLength
	}
	return 24*hours + d, nil
}

// durationPattern has "M" only after days or hours, as ParseDuration does.
const durationPattern = `^[ +]*([0-9. ]+([nuµμmNUM]?[sS]|[mMhHdD]))*[0-9. ]+([nuµμmNUM]?[sS]|[mhHdD]) *$|[dDhH][0-9. ]+M *$|^ *0 *$`

func durationShape(least time.Duration) Shape {
	shape := Shape{Kind: String, Noun: "duration", Pattern: durationPattern}
	for _, offer := range []string{"500ms", "30s", "5m", "1h", "7d"} {
		if length, _ := ParseDuration(offer); length >= least {
			shape.Offers = append(shape.Offers, offer)
		}
	}
	if least > time.Millisecond {
		shape.Noun += " of at least " + least.String()
	} else if least <= 0 { // Zero needs no unit.
		return Either(shape, Shape{Kind: Number, Choices: []string{"0"}}).Called(shape.Noun)
	}
	return shape
}
