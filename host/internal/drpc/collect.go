package drpc

import (
	"context"
	"fmt"
	"slices"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/aggregate"
	"github.com/topohost/topohost/host/internal/carry"
	"github.com/topohost/topohost/host/internal/request"
	"github.com/topohost/topohost/host/option"
)

// NewCollect returns the definition of a bolt that waits for all the tuples of a request.
func NewCollect() component.Definition { return new(collect) }

type collect struct {
	by, fields, keep []*option.Value
	sums             aggregate.Sums
	per              string

	name             string
	gathered         []string
	byAt, gatheredAt [][]int            // By input.
	results          *aggregate.Results // May be nil.
}

func (*collect) Manual() component.Manual {
	return component.Manual{
		Summary: "Waits for all the tuples of a request, and emits them as lists or sums them up.", Page: "drpc.md#collect",
		Example: `{"inputs": ["calls"], "with": {"results": {"tuples": "count", "different": {"distinct": "args"}}}}`,
	}
}

func (c *collect) Declare(spec *option.Spec) {
	spec.Names(&c.fields, "fields", "The fields to emit as lists, after any results.").Otherwise(`none with "results", else all but "return-info" and those of "by" and "keep"`)
	c.sums.Declare(spec)
	spec.Names(&c.by, "by", "The fields to group a request's tuples by.").Otherwise("[]").More("There is a tuple for each group, and so none for no tuples.")
	spec.String(&c.per, "per", "Whether a request's tuples all meet, or each task emits for those that it got.").
		OneOf("request", "task").Default("request")
	spec.Names(&c.keep, "keep", `Which of the request's own "args" and "return-info" to put in front.`)
}

func (c *collect) Plan(plan *component.Plan) {
	for _, field := range c.keep {
		if own := []string{component.ArgsField, component.ReturnInfoField}; !slices.Contains(own, field.Text) {
			plan.Problem(field, option.Suggest(field.Text, "A request has", own)+` Other fields go in "by" or "fields".`, "it cannot keep %s", field)
		}
	}
	gathered := c.fields
	if gathered == nil && c.sums.Given == nil {
		gathered = carry.Besides(plan, append(option.Texts(slices.Concat(c.by, c.keep)), component.ReturnInfoField))
	}
	c.name, c.gathered, c.results = plan.Name, option.Texts(gathered), nil
	c.byAt, c.gatheredAt = plan.Positions("it groups by", c.by...), plan.Positions("it gathers", gathered...)
	emitted := option.Texts(slices.Concat(c.keep, c.by))
	if c.sums.Given != nil {
		c.results = c.sums.Plan(plan)
		emitted = append(emitted, c.results.Purpose().Fields...)
		c.checkParts(plan)
	}
	if emitted = append(emitted, c.gathered...); len(emitted) == 0 && !plan.OutputsUnknown {
		plan.Problem(plan.At, `Give it "fields" or "results".`, "it has nothing to emit")
		plan.OutputsUnknown = true
	}
	plan.Keyed, plan.Key, plan.Gathered = c.per == "request" && len(c.by) > 0, option.Texts(c.by), len(gathered)
	plan.Emit(emitted...)
}

// checkParts warns of distinct counts that would add up to too much.
func (c *collect) checkParts(plan *component.Plan) {
	for _, result := range c.sums.Given.Members {
		field := result.Value.Get("distinct")
		for _, input := range plan.Inputs {
			byField := field != nil && slices.Equal(input.Grouping.Fields, []string{field.Text}) && input.Grouping.Name != "partial-key"
			if field != nil && c.per == "task" && !byField && !input.Unknown {
				plan.Warn(field, fmt.Sprintf(`Group the input by it: {"from": %q, "fields": [%s]}.`, input.From, field),
					"a value of %s can reach several tasks, and each would count it", field)
			}
		}
	}
}

func (c *collect) Spread() bool { return c.per == "task" || len(c.by) > 0 }

func (c *collect) OpenBolt(_ context.Context, task component.Task) (component.Bolt, error) {
	b := &collector{collect: c, task: task.(request.Task)}
	if c.results != nil {
		b.sums = c.results.Open()
	}
	return b, nil
}
