package convert

import (
	"cmp"
	"fmt"
	"os"
	"slices"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
)

// A design is a topology as Storm would be given it.
type design struct {
	at, name *option.Value
	config   []option.Member
	parts    []*part
	hooks    *option.Value // The gap that worker hooks leave.
}

// A part is a spout or a bolt. With neither command nor gap, it has had a problem reported.
type part struct {
	option.Reporter

	id                   *option.Value
	isSpout              bool
	command, gap         *option.Value
	serializer           string // If not the topology's.
	dir                  string
	importPath           string // A folder that Python must search besides dir.
	parallelism, tasks   *option.Value
	outputs, env, config []option.Member
	inputs               []*input
}

// An input is a subscription. Its grouping has the name that a topology file gives it.
type input struct {
	at, from, stream, grouping *option.Value
	fields                     []*option.Value
	sound                      bool
}

func (c *converter) newPart(id *option.Value, isSpout bool) *part {
	p := &part{id: id, isSpout: isSpout}
	p.Reporter = c.About(fmt.Sprintf("%s %q", p.kind(), id.Text))
	return p
}

func (p *part) kind() string {
	if p.isSpout {
		return "spout"
	}
	return "bolt"
}

func (p *part) declareStream(name, fields *option.Value) error {
	if _, err := fields.Names(); err != nil {
		return err
	}
	p.outputs = merge(p.outputs, []option.Member{{Key: name, Value: fields}})
	return nil
}

// assemble returns what a topology file for d would hold.
func (c *converter) assemble(d *design) *option.Value {
	shared := c.readSettings(d)
	byID := map[string]*part{}
	for _, p := range d.parts {
		byID[p.id.Text] = p
	}
	spouts, bolts := object(d.at), object(d.at)
	for _, p := range d.parts {
		body, group := c.assemblePart(p, shared), bolts
		if p.isSpout {
			group = spouts
		}
		inputs := list(p.id)
		for _, in := range p.inputs {
			inputs.Items = append(inputs.Items, c.assembleInput(p, in, byID))
		}
		put(body, "inputs", inputs)
		group.Members = append(group.Members, option.Member{Key: p.id, Value: body})
	}
	if len(spouts.Members) == 0 {
		c.Problem(d.at, `List at least one under "spouts".`, "there are no spouts")
		spouts = broken(d.at)
	}
	root := object(d.at)
	put(root, "name", d.name)
	put(root, "$schema", d.hooks) // The one key that the loader passes over.
	put(root, "config", object(d.at, d.config...))
	put(root, "spouts", spouts)
	put(root, "bolts", bolts)
	walk(root, func(v *option.Value) { v.Base = c.Dir })
	return root
}

func (c *converter) assemblePart(p *part, shared settings) *option.Value {
	body := object(p.id)
	if p.command == nil {
		put(body, "use", cmp.Or(p.gap, broken(p.id)))
	} else {
		put(body, "command", p.command)
		// JSON is the default, unless the topology's config names another.
		if serializer := cmp.Or(p.serializer, shared.serializer); serializer != "json" || shared.serializer != "json" {
			put(body, "serializer", p.id.Part(serializer))
		}
		if p.dir != cmp.Or(c.home, c.Dir) {
			dir := p.id.Part(p.dir)
			c.spelling[dir] = escape(relative(cmp.Or(c.home, c.Dir), p.dir))
			put(body, "dir", dir)
		}
		put(body, "env", object(p.id, c.environment(p, shared.env)...))
	}
	// A task is a process in both. Storm's executors are only the threads that feed them.
	if parallelism := cmp.Or(p.tasks, p.parallelism); parallelism != nil && parallelism.Text != "1" {
		put(body, "parallelism", parallelism)
	}
	config := p.ownSettings()
	if p.tasks != nil && shared.setsTasks {
		config = fillIn(config, []option.Member{member(tasksKey, p.tasks)})
	}
	put(body, "config", object(p.id, config...))
	if len(p.outputs) == 1 && p.outputs[0].Key.Text == component.DefaultStream {
		put(body, "outputs", p.outputs[0].Value)
	} else {
		put(body, "outputs", object(p.id, p.outputs...))
	}
	return body
}

func (c *converter) environment(p *part, shared []option.Member) []option.Member {
	own := slices.Clone(p.env)
	for i, variable := range own {
		// Storm searches a component's own folders last, and a topology file's are searched first.
		if variable.Key.Text != "PATH" || variable.Value.Kind != option.String {
			continue
		}
		if first := lookUp(shared, "PATH"); first != nil {
			own[i].Value = variable.Value.Part(first.Text + ":" + variable.Value.Text)
		} else {
			own[i].Value = variable.Value.Part(os.Getenv("PATH") + ":" + variable.Value.Text)
			c.spelling[own[i].Value] = "${PATH}:" + escape(variable.Value.Text)
		}
	}
	if p.importPath != "" {
		folder := relative(p.dir, p.importPath)
		path := p.id.Part(folder + ":" + os.Getenv("PYTHONPATH"))
		if given := lookUp(shared, "PYTHONPATH"); given != nil {
			path.Text = folder + ":" + given.Text
		} else {
			c.spelling[path] = escape(folder) + ":${PYTHONPATH:-}"
		}
		own = append(own, member("PYTHONPATH", path))
	}
	return merge(shared, own)
}

func (c *converter) assembleInput(p *part, in *input, byID map[string]*part) *option.Value {
	if !in.sound || !c.checkStream(p, in, byID[in.from.Text]) {
		return broken(in.at)
	}
	entry := object(in.at, member("from", in.from))
	if in.stream.Text != component.DefaultStream {
		put(entry, "stream", in.stream)
	}
	if in.grouping.Text == "fields" && len(in.fields) == 0 { // That is how Storm spells it.
		put(entry, "grouping", in.grouping.Part("global"))
	} else if in.grouping.Text != "shuffle" {
		put(entry, "grouping", in.grouping)
	}
	put(entry, "fields", list(in.grouping, in.fields...))
	if len(entry.Members) == 1 {
		return in.from
	}
	return entry
}

// checkStream does what the loader would, with hints in the words of the user's own format.
func (c *converter) checkStream(p *part, in *input, from *part) bool {
	if from == nil || from.command == nil {
		return true
	}
	var streams []string
	for _, stream := range from.outputs {
		streams = append(streams, stream.Key.Text)
	}
	switch fields := lookUp(from.outputs, in.stream.Text); {
	case len(streams) == 0:
		p.Problem(in.from, `Add the list of its fields to its constructorArgs, after the command.`, "%s does not say what it emits", in.from)
	case fields == nil:
		p.Problem(in.stream, option.Suggest(in.stream.Text, `Choose one with "streamId" in the grouping`, streams),
			"%s has no stream %s", in.from, in.stream)
	case len(fields.Items) == 0:
		p.Problem(in.stream, "Give the stream a field, and emit a value in it.",
			"stream %s of %s has no fields, and a tuple needs at least one here", in.stream, in.from)
	default:
		return true
	}
	return false
}
