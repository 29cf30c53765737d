package redis

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/topohost/topohost/adapters/internal/lookup"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/tuple"
)

type lookupDefinition struct {
	address
	options                 lookup.Options
	fields, as              []*option.Value
	format                  string
	index                   int
	formatGiven, indexGiven *option.Value
}

func (*lookupDefinition) Manual() component.Manual {
	return component.Manual{
		Summary: "Adds a value from Redis to each tuple, and leaves it there.", Page: "redis.md#lookup",
		Example: `{"inputs": ["orders"], "with": {"url": "redis://localhost", "type": "hash", "key": "user:{user}", "fields": ["name", "city"]}}`,
	}
}

func (l *lookupDefinition) Declare(spec *option.Spec) {
	l.declareAddress(spec, readableTypes, "A sorted set or geo needs it. In a hash it is the field to read.")
	spec.Names(&l.fields, "fields", `The fields of a hash to add, in place of one "member".`).More("One that the hash lacks is null.")
	spec.Int(&l.index, math.MinInt32, math.MaxInt32, "index", "Which item of a list to read: 0 is the first, and -1 the last.").Note(&l.indexGiven)
	spec.Names(&l.as, "as", "The names of the added fields.").
		Otherwise(`"value", "count", "score", or "longitude" and "latitude", by the type; or those in "fields"`)
	declareFormat(spec, &l.format).Note(&l.formatGiven)
	l.options.DeclareMissing(spec, "value", "")
	l.options.DeclareCache(spec, "value")
}

func (l *lookupDefinition) Plan(plan *component.Plan) {
	l.planAddress(plan)
	l.only(plan, "member", l.memberText, hashType, sortedSetType, geoType)
	l.needs(plan, "member", l.memberText, sortedSetType, geoType)
	l.only(plan, "fields", first(l.fields), hashType)
	l.only(plan, "index", l.indexGiven, listType)
	l.only(plan, "format", l.formatGiven, stringType, hashType, listType)
	if l.is(hashType) && (l.memberText == nil) == (len(l.fields) == 0) {
		plan.Problem(l.kind, "", `a hash needs either "member" or "fields"`)
	}
	added := []string{"value"}
	switch {
	case len(l.fields) > 0:
		added = option.Texts(l.fields)
	case l.is(setType, hyperLogLogType):
		added = []string{"count"}
	case l.is(sortedSetType):
		added = []string{"score"}
	case l.is(geoType):
		added = []string{"longitude", "latitude"}
	}
	if len(l.as) == len(added) {
		added = option.Texts(l.as)
	} else if len(l.as) > 0 {
		plan.Problem(l.as[0], "", `"as" must have one name for each of %q`, added)
	}
	l.options.Plan(plan, added)
}

func (l *lookupDefinition) OpenBolt(ctx context.Context, task component.Task) (component.Bolt, error) {
	return l.openAsker(ctx, task, &l.options, l)
}

func (l *lookupDefinition) command(key, member []byte) []any {
	switch l.kind.Text {
	case stringType:
		return []any{"GET", key}
	case listType:
		return []any{"LINDEX", key, l.index}
	case sortedSetType:
		return []any{"ZSCORE", key, member}
	case geoType:
		return []any{"GEOPOS", key, member}
	case setType, hyperLogLogType:
		return []any{sizeCommands[l.kind.Text], key}
	}
	if len(l.fields) == 0 {
		return []any{"HGET", key, member}
	}
	command := []any{"HMGET", key}
	for _, field := range l.fields {
		command = append(command, field.Text)
	}
	return command
}

func (l *lookupDefinition) answer(reply any) (a lookup.Answer) {
	if count, is := reply.(int64); is {
		return lookup.Answer{Found: count > 0 || l.options.Missing == lookup.Null, Values: tuple.AppendInt(nil, count)}
	}
	values, several := reply.([]any)
	if !several {
		values = []any{reply}
	} else if l.is(geoType) && len(values) == 1 {
		values, _ = values[0].([]any)
	}
	a.Found = slices.ContainsFunc(values, func(v any) bool { return v != nil })
	for i := 0; i < len(values) && a.Err == nil; i++ {
		switch stored, present := values[i].(string); {
		case !present:
			a.Values = tuple.AppendNull(a.Values)
		case l.is(sortedSetType, geoType):
			var f float64
			f, a.Err = strconv.ParseFloat(stored, 64)
			a.Values = tuple.AppendFloat(a.Values, f)
		default:
			if a.Values, a.Err = appendValue(a.Values, l.format, stored); a.Err != nil && len(l.fields) > 0 {
				a.Err = fmt.Errorf("field %s: %w", l.fields[i], a.Err)
			}
		}
	}
	return a
}
