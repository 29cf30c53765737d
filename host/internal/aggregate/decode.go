package aggregate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/topohost/topohost/host/internal/window"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/unstable/timestamp"
)

// synonyms are what SQL and pandas call the functions.
var synonyms = map[string]string{"avg": mean, "average": mean, "count_distinct": different, "nunique": different, "quantile": percentile}

var functionDocs = map[string]string{
	count:      "The field whose values are counted.",
	sum:        "The field to add up.",
	least:      "The field to take the least value of.",
	greatest:   "The field to take the greatest value of.",
	mean:       "The field to take the mean of.",
	different:  "The field whose different values are counted.",
	median:     "The field to take the median of.",
	percentile: "The field to take a percentile of.",
	top:        "The field whose most frequent values are listed.",
}

// arguments are the names in the object of one result.
type arguments struct{ field, weight, latest, format, zone *option.Value }

// declare lists the keys that go with res.function.
func (a *arguments) declare(spec *option.Spec, res *result, s *source) {
	spec.Name(&a.field, res.function, functionDocs[res.function]).Required()
	switch res.function {
	case mean:
		s.function = sum
	case median:
		s.function, res.percent = percentile, 50
	case percentile:
		spec.Func("p", `Which percentile, such as "p": 95.`, res.decodePercent).Required().Shaped(option.Shape{Kind: option.Number, Most: 100})
	case least, greatest:
		spec.String(&s.as, "as", "What the values are compared as.").OneOf("number", "text", "time").More(`For "min" and "max".`)
		spec.Name(&a.format, "time_format", "How times are written, if not as ISO 8601 or epoch time.").More(`For "min" and "max".`)
		spec.Name(&a.zone, "zone", "The zone of times that name none.").More(`For "min" and "max".`)
	case top:
		spec.Int(&s.wanted, 1, maxTop, "n", "How many values to list.").Default("10").More(`For "top".`)
		spec.Name(&a.weight, "weight", "The field to add up for each value, in place of counting.").More(`For "top".`)
		spec.Name(&a.latest, "latest", "The field whose latest number is each value's weight.").More(`For "top".`)
	}
}

func resultsShape() option.Shape {
	var shapes []option.Shape
	for _, function := range functions {
		shapes = append(shapes, option.ObjectOf(func(spec *option.Spec) { new(arguments).declare(spec, &result{function: function}, new(source)) }))
	}
	return option.MapOf(option.Either(append(shapes, option.Words(count))...)).Called("object")
}

// decodeResult leaves the function empty if there is none.
func decodeResult(r option.Reporter, given option.Member, windows *window.Options) (res result, s source) {
	res.name = given.Key.Text
	v := given.Value
	if v.Kind == option.String && v.Text == count {
		res.function, s.function = count, count
		return res, s
	}
	i := slices.IndexFunc(v.Members, func(m option.Member) bool { return slices.Contains(functions, m.Key.Text) })
	if i < 0 {
		hint := resultsDoc + " The functions are: " + strings.Join(functions, ", ") + "."
		if len(v.Members) > 0 {
			name := v.Members[0].Key
			r.Problem(name, option.Suggest(cmp.Or(synonyms[name.Text], name.Text), "The functions are", functions), "there is no function %s", name)
		} else if v.Kind != option.Broken {
			r.Problem(v, hint, "result %q must be \"count\", or an object with a function and its field", res.name)
		}
		return res, s
	}
	res.function = v.Members[i].Key.Text
	s.function = res.function

	var spec option.Spec
	var named arguments
	named.declare(&spec, &res, &s)
	if spec.Decode(r, v, v); named.field == nil {
		return result{name: res.name}, source{}
	}
	field, weight, latest := named.field, named.weight, named.latest
	if res.percent > 0 && res.percent < 1 {
		r.Warn(v.Get("p"), fmt.Sprintf("For the quantile %g, write %.6g.", res.percent, 100*res.percent),
			`"p" goes from 0 to 100, so this is near the least value`)
	}
	s.fields, s.latest, res.keys = []*option.Value{field}, latest != nil, [2]string{field.Text, count}
	if weight != nil && latest != nil {
		r.Problem(latest, `Keep one of "weight" and "latest".`, "a value can have only one weight")
	} else if weight = cmp.Or(weight, latest); weight != nil {
		s.fields, res.keys[1] = append(s.fields, weight), weight.Text
	}
	if res.keys[0] == res.keys[1] {
		res.keys[0] = "value"
	}
	if s.function == least || s.function == greatest {
		s.chooseOrder(r, named.format, named.zone, windows)
	}
	return res, s
}

func (r *result) decodePercent(v *option.Value) (err error) {
	if r.percent, err = strconv.ParseFloat(strings.TrimSpace(v.Text), 64); err != nil || !(r.percent >= 0 && r.percent <= 100) {
		return errors.New("must be a number from 0 to 100, not " + v.String())
	}
	return nil
}

// chooseOrder takes values to be numbers, unless something says that they are times.
func (s *source) chooseOrder(r option.Reporter, format, zone *option.Value, windows *window.Options) {
	isTime, timeOption := windows.Time != nil && windows.Time.Text == s.fields[0].Text, cmp.Or(format, zone)
	if s.as == "" && (isTime || timeOption != nil) {
		s.as = "time"
	}
	if s.as = cmp.Or(s.as, "number"); s.as != "time" && timeOption != nil {
		r.Problem(timeOption, "Remove it.", `this has no effect without "as": "time"`)
	}
	s.parser = timestamp.Configured(r, format, zone)
	bolts := timestamp.Configured(option.NewReporter(), windows.Format, windows.Zone) // The bolt reports their problems.
	if s.parser.Zone = cmp.Or(s.parser.Zone, bolts.Zone); isTime {
		s.parser.Format = cmp.Or(s.parser.Format, bolts.Format)
	}
}
