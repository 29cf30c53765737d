package convert

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
)

const (
	shellSpoutClass = "org.apache.storm.flux.wrappers.spouts.FluxShellSpout"
	shellBoltClass  = "org.apache.storm.flux.wrappers.bolts.FluxShellBolt"
)

// A javaObject is Flux's recipe for an object: a class, and what to call on it.
type javaObject struct {
	class, factory            *option.Value
	args, properties, methods []*option.Value
}

func (o *javaObject) declare(spec *option.Spec) {
	var factoryArgs []*option.Value
	spec.Name(&o.class, "className", "The Java class. For a script it is "+shellSpoutClass+" or "+shellBoltClass+".").Required()
	declareList(spec, &o.args, "constructorArgs", `For a script: [["python3", "split.py"], ["word"]].`)
	declareList(spec, &o.properties, "properties", "Each has a name and a value.")
	declareList(spec, &o.methods, "configMethods", "Each has a name and args.")
	spec.Name(&o.factory, "factory", "A static method that makes the object.")
	declareList(spec, &factoryArgs, "factoryArgs", "The arguments of the factory.")
}

// decodeParts adds the spouts, and the bolts that a stream leads to.
func (c *converter) decodeParts(d *design, file *fluxFile) {
	inputs := c.decodeStreams(file)
	for _, spout := range file.spouts {
		d.parts = append(d.parts, c.decodePart(spout, true))
	}
	for _, bolt := range file.bolts {
		if inputs[bolt.Key.Text] == nil {
			c.Warn(bolt.Key, "Add a stream to it, or remove it.", "no stream leads to bolt %s, so it is left out, as in Flux", bolt.Key)
			continue
		}
		p := c.decodePart(bolt, false)
		p.inputs = inputs[bolt.Key.Text]
		d.parts = append(d.parts, p)
	}
	if len(c.gaps) > 0 { // They explain the objects.
		return
	}
	for _, o := range file.objects {
		if simpleName(cmp.Or(o.Value.Get("className"), o.Key).Text) != "Fields" {
			c.Warn(o.Key, "Remove it.", "the Java object %s is left out; no script can use it", o.Key)
		}
	}
}

func (c *converter) decodePart(definition option.Member, isSpout bool) *part {
	p := c.newPart(definition.Key, isSpout)
	var recipe javaObject
	var parallelism, tasks, config, unused *option.Value
	var spec option.Spec
	spec.Any(&unused, "id", "")
	recipe.declare(&spec)
	spec.Any(&parallelism, "parallelism", "")
	spec.Any(&tasks, "numTasks", "")
	spec.Object(&config, "config", "Settings for this component.")
	for _, key := range []string{"onHeapMemoryLoad", "offHeapMemoryLoad", "cpuLoad"} {
		spec.Any(&unused, key, "") // They only place tasks in a cluster.
	}
	sound := spec.Decode(p.Reporter, definition.Value, p.id)
	if p.parallelism = c.typed(parallelism); tasks != nil && tasks.Text != "-1" { // -1 is Flux's "not set".
		p.tasks = c.typed(tasks)
	}

	wanted, other := shellBoltClass, shellSpoutClass
	if isSpout {
		wanted, other = other, wanted
	}
	switch {
	case !sound:
	case recipe.class.Text == wanted:
		c.decodeShell(p, &recipe)
	case recipe.class.Text == other:
		p.Problem(recipe.class, "Write "+wanted+", or move it.", "a %s cannot be a %s", p.kind(), simpleName(other))
	case option.Nearest(simpleName(recipe.class.Text), []string{simpleName(wanted)}) != "" && strings.Contains(recipe.class.Text, "Flux"):
		p.Problem(recipe.class, fmt.Sprintf("Did you mean %q?", wanted), "Flux has no class %s", recipe.class)
	default:
		c.javaPart(p, recipe.class)
	}
	if p.tasks != nil {
		p.config = without(p.config, tasksKey)
	}
	p.config = merge(p.config, c.typed(config).Entries())
	return p
}

// decodeShell gives p its command, unless a problem hides what it runs or emits.
func (c *converter) decodeShell(p *part, recipe *javaObject) {
	const hint = `Write constructorArgs: [["python3", "split.py"], ["word"]], with the command and then the fields that it emits.`
	if len(recipe.args) == 0 || len(recipe.args) > 2 {
		p.Problem(p.id, hint, "%s takes 1 or 2 constructorArgs, not %d", simpleName(recipe.class.Text), len(recipe.args))
		return
	}
	command := recipe.args[0]
	sound := command.Kind == option.List && len(command.Items) > 0 && !slices.ContainsFunc(command.Items, isNotText)
	if !sound {
		p.Problem(command, hint, "the command must be a list of a program and its arguments")
	}
	if len(recipe.args) == 2 && recipe.args[1].Kind != option.List {
		p.Problem(recipe.args[1], hint, "the fields must be a list, not %s", recipe.args[1])
		sound = false
	} else if len(recipe.args) == 2 {
		sound = c.call(p, recipe.args[1].Part("setDefaultStream"), recipe.args[1:]) && sound
	}
	for _, property := range recipe.properties {
		sound = c.setProperty(p, property) && sound
	}
	for _, method := range recipe.methods {
		var name *option.Value
		var args []*option.Value
		var spec option.Spec
		spec.Name(&name, "name", "The method to call.").Required()
		declareList(&spec, &args, "args", "The method's arguments.")
		sound = decode(p.Reporter, &spec, method, "a config method") && c.call(p, name, args) && sound
	}
	if sound && p.isSpout && !slices.ContainsFunc(p.outputs, func(stream option.Member) bool { return len(stream.Value.Items) > 0 }) {
		p.Problem(p.id, hint, "it does not say what it emits")
	} else if sound {
		p.command = command
	}
}

func isNotText(v *option.Value) bool { return v.Kind != option.String }

// setProperty calls a setter, as Flux does for a property.
func (c *converter) setProperty(p *part, property *option.Value) bool {
	var name, value, ref *option.Value
	var spec option.Spec
	spec.Name(&name, "name", "The property to set.").Required().OneOf("env", "defaultStream")
	spec.Any(&value, "value", "")
	spec.Any(&ref, "ref", "")
	if !decode(p.Reporter, &spec, property, "a property") {
		return false
	}
	if value == nil {
		p.Problem(cmp.Or(ref, name), `Write it out under "value". A script cannot be given a Java object.`, "property %s has no value", name)
		return false
	}
	return c.call(p, name.Part("set"+strings.ToUpper(name.Text[:1])+name.Text[1:]), []*option.Value{value})
}

// A shellMethod is one of the methods of Flux's shell classes.
type shellMethod struct {
	example string
	takes   []option.Kind // Null stands for any kind.
	call    func(c *converter, p *part, args []*option.Value) error
}

var shellMethods = map[string]shellMethod{
	"setDefaultStream": {`[["word", "count"]]`, []option.Kind{option.List}, func(_ *converter, p *part, args []*option.Value) error {
		return p.declareStream(args[0].Part(component.DefaultStream), args[0])
	}},
	"setNamedStream": {`["errors", ["line", "cause"]]`, []option.Kind{option.String, option.List}, func(_ *converter, p *part, args []*option.Value) error {
		return p.declareStream(args[0], args[1])
	}},
	"addComponentConfig": {`["limit", 10]`, []option.Kind{option.String, option.Null}, func(c *converter, p *part, args []*option.Value) error {
		p.config = merge(p.config, []option.Member{{Key: args[0], Value: c.typed(args[1])}})
		return nil
	}},
	"setEnv": {`[{"LANG": "C.UTF-8"}]`, []option.Kind{option.Object}, func(_ *converter, p *part, args []*option.Value) error {
		p.env = args[0].Members
		return nil
	}},
	"changeChildCWD": {`[false]`, []option.Kind{option.String}, func(c *converter, p *part, args []*option.Value) error {
		change, err := readSwitch(args[0])
		if p.dir = ""; !change {
			p.dir = c.workDir
		}
		return err
	}},
}

func (c *converter) call(p *part, name *option.Value, args []*option.Value) bool {
	method, known := shellMethods[name.Text]
	if !known {
		p.Problem(name, option.Suggest(name.Text, "Its methods are", slices.Sorted(maps.Keys(shellMethods))),
			"a shell %s has no method %s", p.kind(), name)
		return false
	}
	hint := "For example, args: " + method.example
	if len(args) != len(method.takes) {
		p.Problem(name, hint, "%s takes %d args, not %d", name.Text, len(method.takes), len(args))
		return false
	}
	for i, arg := range args {
		if len(arg.Members) == 1 && cmp.Or(arg.Get("ref"), arg.Get("reflist")) != nil {
			p.Problem(arg, "Write the value out in its place.", "a script cannot be given a Java object")
			return false
		}
		if kind := method.takes[i]; kind != option.Null && arg.Kind != kind {
			p.Problem(arg, hint, "%s takes %s here, not %s", name.Text, kindNames[kind], arg)
			return false
		}
	}
	err := method.call(c, p, args)
	if err != nil {
		p.Problem(args[len(args)-1], hint, "the argument of %s %v", name.Text, err)
	}
	return err == nil
}

var kindNames = map[option.Kind]string{option.String: "one value", option.List: "a list", option.Object: "a mapping"}
