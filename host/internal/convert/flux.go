package convert

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/topohost/topohost/host/option"
)

const maxIncludes = 100

// A fluxFile is the top level of a Flux file. Spouts, bolts and objects are under their ids.
type fluxFile struct {
	root, name                     *option.Value
	config, objects, spouts, bolts []option.Member
	streams, includes              []*option.Value
}

// readFlux returns nil if a problem hides what the topology is.
func (c *converter) readFlux() *design {
	file, ok := c.readFile(c.Path, nil, "")
	f := &filter{converter: c}
	if !ok || !f.readProperties() {
		return nil
	}
	c.Dir = filepath.Dir(c.absolute(c.Path))
	main := c.decodeFlux(f.parse(file))
	if main == nil || !c.include(main, f) {
		return nil
	}
	f.reportUnusedSet()
	if at := lookUp(main.root.Members, "topologySource"); at != nil {
		c.Problem(at, `List its spouts, bolts and streams here, or in a topology.json. Scripts can stay as they are.`,
			"the topology is built by Java code, which topohost cannot run")
		return nil
	}

	base := filepath.Base(c.Path)
	d := &design{at: main.root, config: main.config}
	d.name = cmp.Or(main.name, main.root.Part(strings.TrimSuffix(base, filepath.Ext(base))))
	if hooks := lookUp(main.root.Members, "workerHooks"); hooks != nil && len(hooks.Items) > 0 {
		d.hooks = c.javaOnly(c.Reporter, hooks, "a worker hook is Java code",
			"Do its work in a script that runs before or after topohost, and remove it.")
	}
	d.config = merge(d.config, c.readOptions())
	c.decodeParts(d, main)
	c.placeScripts(d)
	return d
}

func (c *converter) decodeFlux(root *option.Value) *fluxFile {
	if root == nil {
		return nil
	} else if root.Kind == option.Null {
		c.Problem(root, "A Flux file has a name, spouts, bolts and streams.", "the file is empty")
		return nil
	}
	file := &fluxFile{root: root}
	var config, unused *option.Value
	var objects, spouts, bolts, hooks []*option.Value
	var spec option.Spec
	spec.Name(&file.name, "name", "The topology's name.")
	spec.Object(&config, "config", "Storm's settings and your own.")
	declareList(&spec, &file.includes, "includes", `Other files to read, each as "- file: PATH".`)
	declareList(&spec, &objects, "components", "Java objects, each with an id and a className.")
	declareList(&spec, &spouts, "spouts", `Start each spout with "- id: NAME".`)
	declareList(&spec, &bolts, "bolts", `Start each bolt with "- id: NAME".`)
	declareList(&spec, &file.streams, "streams", `Start each stream with "- from: NAME".`)
	declareList(&spec, &hooks, "workerHooks", "Java objects, each with an id and a className.")
	spec.Any(&unused, "topologySource", "A Java class that builds the topology.")
	if !decode(c.Reporter, &spec, root, "a Flux file") {
		return nil
	}
	file.config = c.typed(config).Entries()
	file.objects, file.spouts, file.bolts = c.byID(objects, "component"), c.byID(spouts, "spout"), c.byID(bolts, "bolt")
	return file
}

func (c *converter) byID(definitions []*option.Value, kind string) []option.Member {
	var members []option.Member
	seen := map[string]bool{}
	for _, definition := range definitions {
		var id *option.Value
		spec := option.Spec{Open: func(string) bool { return true }}
		spec.Name(&id, "id", "The name of the "+kind+".").Required()
		if !decode(c.Reporter, &spec, definition, "a "+kind) {
			continue
		}
		if seen[id.Text] {
			c.Warn(id, "Rename or remove one of them.", "an earlier %s has the id %s too; as in Flux, this one replaces it", kind, id)
		}
		seen[id.Text] = true
		members = append(members, option.Member{Key: id, Value: definition})
	}
	return merge(members)
}

// include adds the included files to main, and reports whether all could be read.
func (c *converter) include(main *fluxFile, f *filter) (ok bool) {
	if len(main.includes) > maxIncludes {
		c.Problem(main.includes[maxIncludes], "", "there are more than %d includes", maxIncludes)
		return false
	}
	ok = true
	for _, entry := range main.includes {
		other, override := c.readInclude(entry, f)
		if other == nil {
			ok = false
			continue
		}
		for _, key := range []string{"includes", "workerHooks", "topologySource"} {
			if at := lookUp(other.root.Members, key); at != nil {
				c.Warn(at, "Move it to "+c.Path+" if it should count.", "as in Flux, %q has no effect in an included file", key)
			}
		}
		combine := fillIn
		if override {
			combine = func(ours, theirs []option.Member) []option.Member { return merge(ours, theirs) }
			main.name = cmp.Or(other.name, main.name)
		}
		main.name = cmp.Or(main.name, other.name)
		main.config, main.objects = combine(main.config, other.config), combine(main.objects, other.objects)
		main.spouts, main.bolts = combine(main.spouts, other.spouts), combine(main.bolts, other.bolts)
		main.streams = slices.Concat(main.streams, other.streams)
	}
	return ok
}

func (c *converter) readInclude(entry *option.Value, f *filter) (included *fluxFile, override bool) {
	var name *option.Value
	var isResource bool
	var spec option.Spec
	spec.Name(&name, "file", "The file to include.").Required()
	declareSwitch(&spec, &isResource, "resource", "Whether the file is on the class path.")
	declareSwitch(&spec, &override, "override", "Whether it replaces what is already defined.")
	if !decode(c.Reporter, &spec, entry, "an include") {
		return nil, false
	}
	path, hint := c.findInclude(name.Text, isResource)
	file, ok := c.readFile(path, name, hint)
	if !ok {
		return nil, false
	}
	return c.decodeFlux(f.parse(file)), override
}
