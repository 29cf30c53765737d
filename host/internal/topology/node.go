package topology

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
)

// decodeNode reads what can be known of a component without looking at the others.
func (l *loader) decodeNode(catalog component.Catalog, member option.Member, isSpout bool) *Node {
	n := &Node{body: member.Value, Plan: component.Plan{
		Name: member.Key.Text, At: member.Key, IsSpout: isSpout, Parallelism: 1,
		Topology: l.Name, Dir: l.Dir, Settings: l.Settings, Named: l.named, Clustered: l.Clustered,
	}}
	n.Reporter = l.About(n.String())
	if n.Name == "" || strings.HasPrefix(n.Name, "__") {
		n.Problem(n.At, `Names that start with "__" are kept for the host.`, "this cannot be the name of a component")
	}
	if n.body.Kind != option.Object {
		n.Problem(n.body, `For example: {"use": "files", "with": {"path": "*.log"}}`, "a component is an object, not %s", n.body)
		return n
	}

	var spec option.Spec
	var config, inputs, with *option.Value
	n.declare(&spec, catalog, &config, &inputs)
	if n.chooseDefinition(catalog); n.Definition == nil {
		spec.Open = func(string) bool { return true }
	} else if n.IsBuiltin() {
		n.declareUse(&spec, &with)
		spec.Open = n.reportMisplaced(spec.Keys())
	} else {
		n.Definition.Declare(&spec)
	}
	spec.Decode(n.Reporter, n.body, n.At)
	n.sound = n.Definition != nil && n.decodeOptions(with)

	var settings option.Spec
	n.Settings.Declare(&settings, false)
	settings.Decode(n.Reporter, config, n.At)
	warnOfReplacedKeys(n.Reporter, config)
	n.Config = overlay(l.config, config)
	if n.Parallelism = cmp.Or(n.Settings.Tasks, n.Parallelism); n.Settings.MaxTasks > 0 {
		n.Parallelism = min(n.Parallelism, n.Settings.MaxTasks)
	}
	n.decodeInputs(inputs, catalog.Groupings)
	return n
}

// declare lists the keys that components of every kind have.
func (n *Node) declare(spec *option.Spec, catalog component.Catalog, config, inputs **option.Value) {
	spec.Int(&n.Parallelism, 1, component.MaxParallelism, "parallelism", "How many tasks share the component's work.").
		More("Each task of a function is a process.")
	spec.Object(config, "config", "Settings for this component, over those of the topology.").Shaped(configShape(false))
	spec.Func("outputs", "A list of field names, or an object with such a list for each stream.", n.decodeOutputs).
		Shaped(option.Either(option.SomeNames(), option.MapOf(option.SomeNames()))).More("For a built-in it renames the fields.")
	if !n.IsSpout {
		input := option.ObjectOf(func(spec *option.Spec) { new(Edge).declare(spec, catalog.Groupings) })
		spec.Any(inputs, "inputs", `The components that the bolt reads, such as ["logs"].`).Required().
			Shaped(option.OneOrMore(option.Either(option.AName(), input)).Called("list of names or objects"))
	}
}

func (n *Node) declareUse(spec *option.Spec, with **option.Value) {
	spec.String(&n.Kind, "use", "The built-in to run.")
	spec.Object(with, "with", "The built-in's options.")
}

func (n *Node) chooseDefinition(catalog component.Catalog) {
	kinds := append([]string{"use"}, sortedKeys(catalog.Runtimes)...)
	var given []option.Member
	for _, member := range n.body.Members {
		if slices.Contains(kinds, member.Key.Text) {
			given = append(given, member)
		}
	}
	hint := "A component has exactly one of these keys: " + strings.Join(kinds, ", ") + "."
	if len(given) == 0 {
		for _, member := range n.body.Members {
			if nearest := option.Nearest(member.Key.Text, kinds); nearest != "" {
				n.Problem(member.Key, fmt.Sprintf("Did you mean %q?", nearest), "unknown key %q", member.Key.Text)
				return
			}
		}
		n.Problem(n.At, hint, "nothing says what it runs")
		return
	}
	if len(given) > 1 {
		n.Problem(given[1].Key, hint, "it has both %q and %q", given[0].Key.Text, given[1].Key.Text)
		return
	}

	at, create := given[0].Key, catalog.Runtimes[given[0].Key.Text]
	if at.Text == "use" {
		at, create = given[0].Value, catalog.Builtins[given[0].Value.Text]
		if sink := catalog.Sinks[at.Text]; sink != nil && !n.IsSpout {
			create = sink
		}
	}
	if create == nil {
		n.Problem(at, option.Suggest(at.Text, "The built-ins are", sortedKeys(catalog.Builtins)), "there is no built-in %s", at)
		return
	}
	definition := create()
	_, canSpout := definition.(component.SpoutDefinition)
	_, canBolt := definition.(component.BoltDefinition)
	switch {
	case n.IsSpout && !canSpout:
		n.Problem(at, `Move it under "bolts".`, "%q is a bolt", at.Text)
	case !n.IsSpout && !canBolt:
		n.Problem(at, `Move it under "spouts".`, "%q is a spout", at.Text)
	default:
		n.Definition, n.Kind = definition, at.Text
	}
}

// reportMisplaced reports a built-in's options that stand beside "with", and returns a test for their keys.
func (n *Node) reportMisplaced(componentKeys []string) func(key string) bool {
	var options option.Spec
	n.Definition.Declare(&options)
	isMisplaced := func(key string) bool {
		return slices.Contains(options.Keys(), key) && !slices.Contains(componentKeys, key)
	}
	n.misplaced = &option.Value{Kind: option.Object}
	for _, member := range n.body.Members {
		if key := member.Key.Text; isMisplaced(key) {
			n.Problem(member.Key, fmt.Sprintf(`Move it: "with": {%q: …}.`, key), `%q is an option, so it belongs inside "with"`, key)
			n.misplaced.Members = append(n.misplaced.Members, option.Member{Key: member.Key, Value: &option.Value{Kind: option.Broken}})
		}
	}
	return isMisplaced
}

// decodeOptions reports whether the definition's own options are sound enough for it to be planned.
func (n *Node) decodeOptions(with *option.Value) bool {
	var spec option.Spec
	n.Definition.Declare(&spec)
	if n.IsBuiltin() {
		return spec.Decode(n.Reporter, overlay(n.misplaced, with), n.At)
	}
	// A runtime's keys were decoded with the component's, and their problems reported there.
	spec.Open = func(string) bool { return true }
	return spec.Decode(option.NewReporter(), n.body, n.At) && (n.Declared != nil || n.body.Get("outputs") == nil)
}

func (n *Node) decodeOutputs(v *option.Value) error {
	streams := v.Members
	if v.Kind != option.Object {
		streams = []option.Member{{Key: &option.Value{Text: component.DefaultStream}, Value: v}}
	}
	declared := []component.Stream{}
	for _, stream := range streams {
		fields, err := stream.Value.Names()
		if err != nil {
			return err
		}
		if len(fields) > 0 {
			declared = append(declared, component.Stream{Name: stream.Key.Text, Fields: option.Texts(fields)})
		}
	}
	n.Declared = declared
	return nil
}

// plan asks the definition what it will emit, once its inputs are known.
func (n *Node) plan() {
	if !n.sound {
		return
	}
	n.Definition.Plan(&n.Plan)
	if n.planned = !n.OutputsUnknown; !n.planned {
		return
	}
	// A runtime takes "outputs" as it is given; a built-in can only have its fields renamed.
	if n.IsBuiltin() && n.Declared != nil && !n.outputsFit() {
		hint := "It emits nothing."
		if len(n.Outputs) > 0 {
			hint = "It emits " + strings.Join(n.Outputs[0].Fields, ", ") + "; give as many names, to rename them."
		}
		n.Problem(n.body.Get("outputs"), hint, `"outputs" does not fit what %q emits`, n.Kind)
	}
	for _, stream := range n.Outputs {
		if strings.HasPrefix(stream.Name, "__") {
			n.Problem(n.At, `Names that start with "__" are kept for the host.`, "%q cannot be the name of a stream", stream.Name)
		}
		for i, field := range stream.Fields {
			if slices.Index(stream.Fields, field) < i {
				n.Problem(n.At, `Name its fields with "outputs": they are `+strings.Join(stream.Fields, ", ")+".",
					"it would emit two fields called %q", field)
			}
		}
	}
}

// outputsFit lets "outputs" leave out the streams after the first, such as that of late tuples.
func (n *Node) outputsFit() bool {
	return slices.EqualFunc(n.Declared, n.Outputs[:min(len(n.Outputs), max(1, len(n.Declared)))], sameStream)
}

func sameStream(a, b component.Stream) bool {
	return a.Name == b.Name && slices.Equal(a.Fields, b.Fields)
}

// overlay returns the members of top, and those of base that top does not have.
func overlay(base, top *option.Value) *option.Value {
	merged := &option.Value{Kind: option.Object, Members: slices.Clone(top.Entries())}
	for _, member := range base.Entries() {
		if top.Get(member.Key.Text) == nil {
			merged.Members = append(merged.Members, member)
		}
	}
	return merged
}
