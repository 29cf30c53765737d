package convert

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/topohost/topohost/host/internal/topology"
	"github.com/topohost/topohost/host/option"
)

// A projectReader makes a design of one topology of a streamparse project, in one environment.
type projectReader struct {
	*converter
	*description

	env     environment
	run     []string // The command that runs a Python component.
	sources string
}

// readProject returns nil if a problem hides what the topology is.
func (c *converter) readProject(ctx context.Context) *design {
	p := c.findProject()
	if p == nil {
		return nil
	}
	env, ok := c.chooseEnvironment(p)
	python, run := findPython()
	r := projectReader{c, c.describe(ctx, python, p.file), env, run, filepath.Join(filepath.Dir(c.absolute(p.file)), "..", "src")}
	if !ok || r.description == nil {
		return nil
	}
	if !exists(r.sources) {
		r.sources = c.Dir
	}
	d := &design{at: r.place()}
	d.name = d.at.Part(p.name.Text)
	if len(r.Classes) > 1 {
		c.Warn(d.at, "Give each topology a file of its own.",
			"the file has the topologies %s; as in streamparse, the first is taken", strings.Join(r.Classes, ", "))
	}
	d.config = merge(env.config, r.parse(r.description.Config, r.place("config")).Entries(), c.readOptions())
	if debug := lookUp(d.config, "topology.debug"); debug != nil && debug.Text == "true" {
		d.config = merge(d.config, []option.Member{member("pystorm.log.level", debug.Part("debug"))})
	}
	if logs := lookUp(d.config, "pystorm.log.path"); logs != nil && logs.Text != "" &&
		!exists((&option.Value{Text: logs.Text, Base: r.sources}).Path()) {
		c.Warn(logs, "Make it, or log to the console with --option pystorm.log.path=",
			"there is no folder %s, and the components cannot start without it", logs.Text)
	}
	for _, described := range r.Parts {
		d.parts = append(d.parts, r.part(described))
	}
	return d
}

// place returns the first of the named places that is known, or else that of the class.
func (r *projectReader) place(names ...string) *option.Value {
	for _, name := range names {
		if p, known := r.Places[name]; known {
			return r.pythonPlace(p)
		}
	}
	return r.pythonPlace(r.Places[""])
}

// parse returns the value that Python wrote as JSON, with all of it placed where at is.
func (r *projectReader) parse(text string, at *option.Value) *option.Value {
	syntax := option.NewReporter()
	v := topology.ParseJSON(syntax, []byte(text))
	if problems := syntax.Problems(); len(problems) > 0 {
		r.Problem(at, "", "this cannot be sent as JSON: %s", problems[0].Message)
		return broken(at)
	}
	walk(v, func(v *option.Value) { v.Start, v.End = at.Start, at.End })
	return v
}

func (r *projectReader) part(described describedPart) *part {
	at := func(keyword string) *option.Value {
		return r.place(described.Attribute+"."+keyword, described.Attribute)
	}
	p := r.newPart(r.place(described.Attribute).Part(described.Name), described.Spout)
	p.config, p.parallelism = r.parse(described.Config, at("config")).Entries(), r.parse(described.Par, at("par"))
	if byEnvironment := p.parallelism; byEnvironment.Kind == option.Object {
		if p.parallelism = byEnvironment.Get(r.env.name); p.parallelism == nil {
			p.Warn(byEnvironment, "Add it, or choose another with --environment.", "par has no entry for the environment %q, so it is 1", r.env.name)
		}
	}
	for _, stream := range described.Outputs {
		if err := p.declareStream(at("outputs").Part(stream.Name), texts(at("outputs"), stream.Fields)); err != nil {
			p.Problem(at("outputs"), "", "stream %q %v", stream.Name, err)
			return r.withInputs(p, described, at("inputs"))
		}
	}
	if described.Command == nil {
		r.javaPart(p, at("full_class_name").Part(described.Class))
	} else {
		r.setCommand(p, described, at("command"))
	}
	return r.withInputs(p, described, at("inputs"))
}

func (r *projectReader) setCommand(p *part, described describedPart, at *option.Value) {
	p.dir = r.sources
	if described.Command[0] != runner {
		// Storm passes the script as one argument, even an empty one, which no program wants.
		p.command = texts(at, slices.DeleteFunc(described.Command, func(arg string) bool { return arg == "" }))
		r.checkScript(p, "Components start in the project's src folder.")
		return
	}
	args := slices.Clone(r.run)
	if p.serializer = cmp.Or(r.env.serializer, "json"); p.serializer != "json" {
		args = append(args, "-s", p.serializer)
	}
	p.command = texts(at, append(args, strings.Fields(described.Command[1])...))
	if root := described.Root; root != p.dir && (root == r.Dir || filepath.Dir(root) == r.Dir) {
		p.importPath = root
	}
}

func (r *projectReader) withInputs(p *part, described describedPart, at *option.Value) *part {
	for _, given := range described.Inputs {
		in := &input{
			at: at, from: at.Part(given.From), stream: at.Part(given.Stream), sound: true,
			grouping: at.Part(strings.ReplaceAll(given.Grouping, "_", "-")), fields: texts(at, given.Fields).Items,
		}
		if strings.HasPrefix(given.Grouping, "custom") {
			r.customGrouping(in, at.Part(given.Class), given.Args == 0)
		} else if given.Grouping != "direct" && r.isDirect(given) {
			p.Warn(at, "If its emits name a task, read it with Grouping.DIRECT.",
				"stream %q of %q is declared direct, but is read with a %s grouping", given.Stream, given.From, in.grouping.Text)
		}
		p.inputs = append(p.inputs, in)
	}
	return p
}

func (r *projectReader) isDirect(in describedInput) bool {
	return slices.ContainsFunc(r.Parts, func(p describedPart) bool {
		return p.Name == in.From && slices.ContainsFunc(p.Outputs, func(s describedStream) bool { return s.Name == in.Stream && s.Direct })
	})
}

func texts(at *option.Value, items []string) *option.Value {
	v := list(at)
	for _, item := range items {
		v.Items = append(v.Items, at.Part(item))
	}
	return v
}
