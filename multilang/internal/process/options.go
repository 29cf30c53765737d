package process

import (
	"fmt"
	"os"
	"strings"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
)

// Options are the keys that every component with a subprocess has.
type Options struct {
	env, dir, args *option.Value
}

// Declare lists "env" and "dir".
func (o *Options) Declare(spec *option.Spec) {
	spec.Object(&o.env, "env", "Environment variables for the subprocess.").Shaped(option.MapOf(option.Scalar())).
		More(`They are added to the host's, and "PATH" goes in front of its own.`)
	spec.Name(&o.dir, "dir", "The folder that the subprocess starts in.").Otherwise("that of the topology file")
}

// DeclareArgs lists a required key that holds the program and its arguments.
func (o *Options) DeclareArgs(spec *option.Spec, key, doc string) {
	spec.Func(key, doc, func(v *option.Value) error {
		if o.args = v; v.Kind == option.String {
			o.args = &option.Value{Kind: option.List, Items: []*option.Value{v}, Start: v.Start, End: v.End}
		}
		if o.args.Kind != option.List || len(o.args.Items) == 0 {
			return fmt.Errorf("must be a list of a program and its arguments, not %s", v)
		}
		for _, arg := range o.args.Items {
			if arg.Kind == option.List || arg.Kind == option.Object || arg.Kind == option.Null {
				return fmt.Errorf("has %s among its arguments, which must be text", arg)
			}
		}
		return nil
	}).Required().Shaped(option.Either(option.Shape{Kind: option.List, Items: new(option.Scalar()), Filled: true}, option.AName()).Called("list of text"))
}

// Args returns what the key of DeclareArgs holds, for pointing at in a problem.
func (o *Options) Args() *option.Value { return o.args }

// Command returns what the options say to run, or reports why it cannot be. It has Args only after DeclareArgs.
func (o *Options) Command(plan *component.Plan) (c Command, ok bool) {
	if c.Dir = plan.Dir; o.dir != nil {
		c.Dir = o.dir.Path()
		if info, err := os.Stat(c.Dir); err != nil || !info.IsDir() {
			plan.Problem(o.dir, "", "there is no folder %s", c.Dir)
			return c, false
		}
	}
	c.Activate(findEnvironment(c.Dir, plan.Dir))
	for _, variable := range o.env.Entries() {
		value := variable.Value.Text
		if kind := variable.Value.Kind; kind == option.List || kind == option.Object || kind == option.Null {
			plan.Problem(variable.Value, "", "an environment variable is text, not %s", variable.Value)
		} else if variable.Key.Text == "PATH" { // In front, so that it can choose the interpreter.
			value += ":" + c.Getenv("PATH")
		}
		c.Env = append(c.Env, variable.Key.Text+"="+value)
	}
	if o.args == nil {
		return c, true
	}
	c.Args = option.Texts(o.args.Items)
	program := o.args.Items[0]
	if strings.Contains(program.Text, "/") && program.Base != plan.Dir {
		c.Args[0] = program.Path()
	}
	if _, err := c.Program(); err != nil {
		hint := ""
		if strings.ContainsAny(program.Text, " |") {
			hint = `Give each argument as an item of a list. For a shell pipeline, write ["sh", "-c", "…"].`
		}
		plan.Problem(program, hint, "cannot run %s: %v", program, err)
		return c, false
	}
	return c, true
}
