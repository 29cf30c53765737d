package multilang

import (
	"context"
	"path/filepath"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/multilang/internal/classic"
)

func newCommand() component.Definition {
	return &command{function: function{language: &language{getMsgpack: func(string) string { return "make the command offer it" }}}}
}

// A command is any program that speaks a protocol of ours. With the batch protocol it is a function like an SDK's.
type command struct {
	function
	protocol string
	classic  *classic.Definition // Nil with the batch protocol.
}

func (c *command) Declare(spec *option.Spec) {
	c.options.DeclareArgs(spec, "command", "The program and its arguments.")
	spec.String(&c.protocol, "protocol", "What the program speaks.").OneOf("multilang", "batch").Default("multilang")
	c.declareCalling(spec)
}

func (c *command) Prepare(ctx context.Context, plan *component.Plan, tasks int) bool {
	if args := c.options.Args(); c.protocol == "batch" {
		c.target = args.Part(filepath.Base(args.Items[len(args.Items)-1].Text))
		return c.function.Prepare(ctx, plan, tasks)
	}
	for _, given := range []*option.Value{c.keep, c.args} {
		if given != nil {
			plan.Problem(given, "", `"keep" and "args" are for functions; a multilang component gets whole tuples`)
		}
	}
	for _, given := range append(c.timeKeys(), c.expireGiven) {
		if given != nil {
			plan.Problem(given, "", "this is for functions with state; a multilang component has none")
		}
	}
	if c.concurrencyGiven != nil {
		plan.Problem(c.concurrencyGiven, "", "this is for async functions; a multilang component decides for itself")
	}
	program, _ := c.options.Command(plan) // What it emits is known even if it cannot be run.
	c.classic = classic.New(program, c.serializer, c.with)
	return true
}

func (c *command) Plan(plan *component.Plan) {
	if c.classic == nil {
		c.function.Plan(plan)
	} else {
		c.classic.Plan(plan)
	}
}

func (c *command) OpenBolt(ctx context.Context, task component.Task) (component.Bolt, error) {
	if c.classic == nil {
		return c.function.OpenBolt(ctx, task)
	}
	return c.classic.OpenBolt(ctx, task)
}

func (c *command) OpenSpout(ctx context.Context, task component.Task) (component.Spout, error) {
	if c.classic == nil {
		return c.function.OpenSpout(ctx, task)
	}
	return c.classic.OpenSpout(ctx, task)
}
