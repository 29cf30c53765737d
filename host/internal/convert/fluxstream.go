package convert

import (
	"cmp"
	"slices"
	"strings"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
)

var groupingTypes = []string{"SHUFFLE", "FIELDS", "ALL", "GLOBAL", "NONE", "DIRECT", "LOCAL_OR_SHUFFLE", "CUSTOM"}

// decodeStreams returns the inputs of each bolt, by its id.
func (c *converter) decodeStreams(file *fluxFile) map[string][]*input {
	inputs, isBolt := map[string][]*input{}, map[string]bool{}
	var bolts []string
	for _, bolt := range file.bolts {
		isBolt[bolt.Key.Text], bolts = true, append(bolts, bolt.Key.Text)
	}
	for _, stream := range file.streams {
		in := &input{at: stream}
		var to, grouping, unused *option.Value
		var spec option.Spec
		spec.Any(&unused, "name", "")
		spec.Name(&in.from, "from", "The id of the spout or bolt that emits the stream.").Required()
		spec.Name(&to, "to", "The id of the bolt that reads it.").Required()
		spec.Object(&grouping, "grouping", "For example, grouping: {type: SHUFFLE}").Required()
		if in.sound = decode(c.Reporter, &spec, stream, "a stream"); grouping != nil {
			in.sound = c.decodeGrouping(in, grouping, file.objects) && in.sound
		}
		switch {
		case to == nil:
		case isBolt[to.Text]:
			inputs[to.Text] = c.subscribe(inputs[to.Text], in)
		case lookUp(file.spouts, to.Text) != nil:
			c.Problem(to, `Swap "from" and "to", or name a bolt.`, "%s is a spout, so no stream can lead to it", to)
		default:
			c.Problem(to, option.Suggest(to.Text, "The bolts are", bolts), "there is no bolt %s", to)
		}
	}
	for _, ins := range inputs {
		for _, in := range ins {
			if in.sound && isBolt[in.from.Text] && inputs[in.from.Text] == nil {
				c.Problem(in.from, "Add a stream that leads to it.", "bolt %s reads nothing, so it cannot be read", in.from)
				in.sound = false
			}
		}
	}
	return inputs
}

// subscribe adds an input. As in Storm, it replaces an earlier one of the same stream.
func (c *converter) subscribe(inputs []*input, in *input) []*input {
	i := slices.IndexFunc(inputs, func(old *input) bool {
		return old.sound && in.sound && old.from.Text == in.from.Text && old.stream.Text == in.stream.Text
	})
	if i < 0 {
		return append(inputs, in)
	}
	if old := inputs[i]; old.grouping.Text != in.grouping.Text || !slices.Equal(option.Texts(old.fields), option.Texts(in.fields)) {
		c.Warn(old.at, "Remove one of them.", "a later stream joins the same components; as in Storm, its grouping replaces this one")
	}
	inputs[i] = in
	return inputs
}

func (c *converter) decodeGrouping(in *input, grouping *option.Value, objects []option.Member) bool {
	var kind, custom *option.Value
	var spec option.Spec
	spec.Name(&kind, "type", "How tuples are shared among the tasks, such as SHUFFLE.").Required().OneOf(groupingTypes...)
	spec.Name(&in.stream, "streamId", "The stream to read.")
	spec.Names(&in.fields, "args", "The fields that a FIELDS grouping goes by.")
	spec.Object(&custom, "customClass", "The Java class of a CUSTOM grouping.")
	if !spec.Decode(c.Reporter, grouping, grouping) {
		return false
	}
	in.stream = cmp.Or(in.stream, cmp.Or(in.from, kind).Part(component.DefaultStream))
	in.grouping = kind.Part(strings.ReplaceAll(strings.ToLower(kind.Text), "_", "-"))
	if kind.Text != "FIELDS" && len(in.fields) > 0 {
		c.Warn(in.fields[0], "Use the type FIELDS, or remove them.", "as in Flux, args have no effect with the type %s", kind.Text)
		in.fields = nil
	}
	switch {
	case kind.Text == "FIELDS" && in.fields == nil:
		c.Problem(kind, `Add args: ["FIELD"] beside it.`, "a FIELDS grouping needs fields to go by")
		return false
	case kind.Text == "CUSTOM" && custom == nil:
		c.Problem(kind, "Add customClass with its className, or choose another type.", "a CUSTOM grouping needs a class")
		return false
	case kind.Text == "CUSTOM":
		return c.decodeCustom(in, custom, objects)
	}
	return true
}

func (c *converter) decodeCustom(in *input, custom *option.Value, objects []option.Member) bool {
	var recipe javaObject
	var spec option.Spec
	recipe.declare(&spec)
	if !spec.Decode(c.Reporter, custom, custom) {
		return false
	}
	plain := len(recipe.args)+len(recipe.methods)+len(recipe.properties) == 0
	if len(recipe.args) == 1 {
		in.fields = referredFields(recipe.args[0], objects)
	}
	c.customGrouping(in, recipe.class, plain || in.fields != nil)
	return true
}

// referredFields returns the names in the Fields object that arg refers to, or nil if it refers to none.
func referredFields(arg *option.Value, objects []option.Member) []*option.Value {
	ref := arg.Get("ref")
	if ref == nil {
		return nil
	}
	fields := lookUp(objects, ref.Text)
	class, args := fields.Get("className"), fields.Get("constructorArgs")
	if class == nil || simpleName(class.Text) != "Fields" || args == nil || len(args.Items) != 1 {
		return nil
	}
	return args.Items[0].Items
}
