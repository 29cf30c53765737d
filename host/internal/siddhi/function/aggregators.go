package function

import (
	"math"

	"github.com/topohost/topohost/host/internal/siddhi/value"
)

// A Total is the running result of one aggregator for one group.
type Total interface {
	// Change adds a value if weight is 1, and takes one out if it is -1.
	Change(v value.Value, weight int64)
	Result() value.Value
	// Size is how many values it holds, beyond a fixed few.
	Size() int
	Transfer(c *value.Coder)
}

// Expiry says how a query's events leave its totals.
type Expiry uint8

// Those of a join can leave in another order than they came.
const (
	Never Expiry = iota
	InOrder
	InAnyOrder
)

// An Aggregator is one call of an aggregator.
type Aggregator struct {
	Type value.Type
	New  func(Expiry) Total
	// Forever says that nothing is taken out, even at the end of a batch.
	Forever bool
}

// AggregatorNamed returns the function that checks a call of an aggregator, or nil.
func AggregatorNamed(name string) func([]Argument) (Aggregator, error) { return aggregators[name] }

// SizeOfUnion is sizeOfSet(unionSet(…)), without making the set for each row.
var SizeOfUnion = Aggregator{Type: value.Int, New: func(Expiry) Total { return new(unionSize) }}

var aggregators = map[string]func([]Argument) (Aggregator, error){
	"count": func(arguments []Argument) (Aggregator, error) {
		return Aggregator{Type: value.Long, New: func(Expiry) Total { return new(count) }}, expect(arguments[min(1, len(arguments)):])
	},
	"sum": ofOne(value.Double, func(t value.Type) Aggregator {
		if t.Whole() {
			return Aggregator{Type: value.Long, New: func(Expiry) Total { return new(wholeSum) }}
		}
		return Aggregator{Type: value.Double, New: func(Expiry) Total { return new(realSum) }}
	}),
	"avg":           always(value.Double, value.Double, func() Total { return new(average) }),
	"stdDev":        always(value.Double, value.Double, func() Total { return new(deviation) }),
	"and":           always(value.Bool, value.Bool, func() Total { return &truths{all: true} }),
	"or":            always(value.Bool, value.Bool, func() Total { return new(truths) }),
	"distinctCount": always(value.Object, value.Long, func() Total { return new(distinct) }),
	"unionSet":      always(value.Object, value.Object, func() Total { return new(union) }),
	"min":           best(-1, false),
	"max":           best(1, false),
	"minForever":    best(-1, true),
	"maxForever":    best(1, true),
}

func ofOne(wanted value.Type, bind func(value.Type) Aggregator) func([]Argument) (Aggregator, error) {
	return func(arguments []Argument) (Aggregator, error) {
		if err := expect(arguments, wanted); err != nil {
			return Aggregator{}, err
		}
		return bind(arguments[0].Type), nil
	}
}

func always(wanted, result value.Type, newTotal func() Total) func([]Argument) (Aggregator, error) {
	return ofOne(wanted, func(value.Type) Aggregator {
		return Aggregator{Type: result, New: func(Expiry) Total { return newTotal() }}
	})
}

func best(sign int, forever bool) func([]Argument) (Aggregator, error) {
	return ofOne(value.Double, func(t value.Type) Aggregator {
		return Aggregator{Type: t, Forever: forever, New: func(expiry Expiry) Total {
			if expiry == InAnyOrder && !forever {
				return &ranking{sign: sign}
			}
			return &contenders{sign: sign, expire: expiry == InOrder && !forever}
		}}
	})
}

type count struct{ n int64 }

func (t *count) Change(_ value.Value, weight int64) { t.n += weight }
func (t *count) Result() value.Value                { return value.OfWhole(value.Long, t.n) }
func (t *count) Size() int                          { return 0 }
func (t *count) Transfer(c *value.Coder)            { c.Int(&t.n) }

// orNull is for the totals that skip nulls, and so are null without values.
func (t *count) orNull(v value.Value) value.Value {
	if t.n == 0 {
		return value.Value{}
	}
	return v
}

type wholeSum struct {
	count
	sum int64
}

func (t *wholeSum) Change(v value.Value, weight int64) {
	if !v.IsNull() {
		t.n, t.sum = t.n+weight, t.sum+weight*v.Bits
	}
}

func (t *wholeSum) Result() value.Value { return t.orNull(value.OfWhole(value.Long, t.sum)) }

func (t *wholeSum) Transfer(c *value.Coder) {
	c.Int(&t.n)
	c.Int(&t.sum)
}

// A realSum keeps what rounding has lost, and counts what is not finite apart. So a huge value leaves no trace when it expires.
type realSum struct {
	count
	sum, lost    float64
	above, below int64 // Infinities. NaN counts as both.
}

func (t *realSum) Change(v value.Value, weight int64) {
	if !v.IsNull() {
		t.add(v.Real(), weight)
	}
}

func (t *realSum) add(x float64, weight int64) {
	if t.n += weight; t.n == 0 {
		*t = realSum{}
	} else if math.IsNaN(x) || math.IsInf(x, 0) {
		t.above += weight * value.OfBool(!math.IsInf(x, -1)).Bits
		t.below += weight * value.OfBool(!math.IsInf(x, 1)).Bits
	} else {
		t.addFinite(float64(weight) * x)
	}
}

func (t *realSum) addFinite(x float64) {
	sum := t.sum + x
	part := sum - t.sum
	t.sum, t.lost = sum, t.lost+((t.sum-(sum-part))+(x-part))
}

func (t *realSum) total() float64 {
	switch {
	case t.above > 0 && t.below > 0:
		return math.NaN()
	case t.above > 0 || t.below > 0:
		return math.Inf(int(t.above - t.below))
	case math.IsInf(t.sum, 0):
		return t.sum
	}
	return t.sum + t.lost
}

func (t *realSum) Result() value.Value { return t.orNull(value.OfReal(value.Double, t.total())) }

func (t *realSum) Transfer(c *value.Coder) {
	c.Int(&t.n)
	c.Int(&t.above)
	c.Int(&t.below)
	for _, f := range []*float64{&t.sum, &t.lost} {
		v := value.OfReal(value.Double, *f)
		c.Value(&v)
		*f = v.Real()
	}
}

type average struct{ realSum }

func (t *average) Result() value.Value {
	return t.orNull(value.OfReal(value.Double, t.total()/float64(t.n)))
}

// A deviation works at twice the usual precision, since it subtracts large sums that are nearly equal.
type deviation struct {
	realSum
	squares realSum
}

func (t *deviation) Change(v value.Value, weight int64) {
	if v.IsNull() {
		return
	}
	x := v.Real()
	square := float64(x * x) // The conversion forbids a fused operation.
	t.add(x, weight)
	if t.squares.add(square, weight); t.n != 0 && square <= math.MaxFloat64 {
		t.squares.lost += float64(weight) * math.FMA(x, x, -square)
	}
}

func (t *deviation) Result() value.Value {
	n := float64(t.n)
	left, right := float64(n*t.squares.sum), float64(t.sum*t.sum)
	rest := math.FMA(n, t.squares.sum, -left) + n*t.squares.lost - math.FMA(t.sum, t.sum, -right) - (2*t.sum+t.lost)*t.lost
	if t.squares.above > 0 {
		rest = math.NaN()
	}
	return t.orNull(value.OfReal(value.Double, math.Sqrt(max(0, left-right+rest))/n))
}

func (t *deviation) Transfer(c *value.Coder) {
	t.realSum.Transfer(c)
	t.squares.Transfer(c)
}

type truths struct {
	wholeSum
	all bool
}

func (t *truths) Result() value.Value { return value.OfBool(t.sum > 0 && (!t.all || t.sum == t.n)) }
