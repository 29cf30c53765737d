package convert

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/topohost/topohost/host/internal/topology"
	"github.com/topohost/topohost/host/option"
)

const projectConfig = "config.json"

// A project is a streamparse project, and the topology chosen in it.
type project struct {
	config *option.Value
	name   *option.Value
	file   string // The topology's Python file.
}

func isProject(folder string) bool { return isProjectConfig(filepath.Join(folder, projectConfig)) }

// isProjectConfig goes by content, because streamparse lets the file have any name.
func isProjectConfig(path string) bool {
	text, _ := topology.ReadText(path)
	root := topology.ParseJSON(option.NewReporter(), text)
	if root == nil {
		return filepath.Base(path) == projectConfig && exists(filepath.Dir(path), "topologies")
	}
	return root.Get("spouts") == nil && cmp.Or(root.Get("envs"), root.Get("topology_specs")) != nil
}

// findProject reads the project that Path names: by its folder, its config file or a topology's file.
func (c *converter) findProject() *project {
	configPath, chosen := c.Path, ""
	if info, err := os.Stat(c.Path); err == nil && info.IsDir() {
		configPath = filepath.Join(c.Path, projectConfig)
	} else if strings.EqualFold(filepath.Ext(c.Path), ".py") {
		chosen, configPath = c.Path, filepath.Join(filepath.Dir(c.Path), "..", projectConfig)
		for folder := range ancestors(filepath.Dir(c.absolute(c.Path))) {
			if isProject(folder) {
				configPath = relative(c.workDir, filepath.Join(folder, projectConfig))
				break
			}
		}
	}
	file, ok := c.readFile(configPath, nil,
		"A streamparse project has config.json, topologies and src. For another kind of topology, name its .json or .yaml file.")
	if !ok {
		return nil
	}
	c.Dir = filepath.Dir(c.absolute(configPath))
	p := &project{config: c.parseProjectConfig(file)}
	if p.config == nil {
		return nil
	}
	folder := "topologies"
	spec := option.Spec{Open: func(string) bool { return true }}
	spec.String(&folder, "topology_specs", "The folder of the topologies.")
	if !decode(c.Reporter, &spec, p.config, "a project's config") {
		return nil
	}
	if !filepath.IsAbs(folder) {
		folder = filepath.Join(filepath.Dir(configPath), folder)
	}
	if p.file = c.chooseTopology(folder, chosen); p.file == "" {
		return nil
	}
	p.name = p.config.Part(strings.TrimSuffix(filepath.Base(p.file), filepath.Ext(p.file)))
	return p
}

func (c *converter) parseProjectConfig(file topology.File) *option.Value {
	syntax := option.NewReporter()
	config := topology.ParseJSON(syntax, file.Text) // It is the first file, so its offsets are places already.
	for _, p := range syntax.Problems() {
		c.Problem(&option.Value{Start: p.At.Start, End: p.At.End}, strings.Replace(p.Hint, "A topology is", "This file is", 1), "%s", p.Message)
	}
	return config
}

func (c *converter) chooseTopology(folder, chosen string) (path string) {
	files, _ := fs.Glob(os.DirFS(folder), "*.py") // The pattern is valid.
	var names []string
	for _, file := range files {
		if file != "__init__.py" && !strings.HasPrefix(file, ".") {
			names = append(names, strings.TrimSuffix(file, ".py"))
		}
	}
	name := c.Topology
	if chosen != "" {
		if name = strings.TrimSuffix(filepath.Base(chosen), ".py"); c.Topology != "" && c.Topology != name {
			c.Problem(nil, "Give only one of them.", "--topology %s and %s are different topologies", c.Topology, chosen)
			return ""
		} else if exists(chosen) {
			return chosen
		}
	}
	switch {
	case len(names) == 0:
		c.Problem(nil, `"topology_specs" names the folder.`, "there is no topology in %s", folder)
	case name == "" && len(names) == 1:
		return filepath.Join(folder, names[0]+".py")
	case name == "":
		c.Problem(nil, option.Suggest("", "Choose one with --topology", names), "the project has %d topologies", len(names))
	case !slices.Contains(names, name):
		c.Problem(nil, option.Suggest(name, "Its topologies are", names), "the project has no topology %q", name)
	default:
		return filepath.Join(folder, name+".py")
	}
	return ""
}

// An environment is one of the "envs" of a project.
type environment struct {
	name       string
	serializer string
	config     []option.Member
}

func (c *converter) chooseEnvironment(p *project) (env environment, ok bool) {
	var envs *option.Value
	spec := option.Spec{Open: func(string) bool { return true }}
	spec.Object(&envs, "envs", "The environments, by name.")
	spec.String(&env.serializer, "serializer", "").OneOf("json", "msgpack")
	ok = spec.Decode(c.Reporter, p.config, p.config)

	var names []string
	for _, m := range envs.Entries() {
		names = append(names, m.Key.Text)
	}
	switch env.name = c.Environment; {
	case env.name == "" && len(names) == 0:
		return env, ok
	case env.name == "" && len(names) == 1:
		env.name = names[0]
	case env.name == "":
		c.Problem(envs, option.Suggest("", "Choose one with --environment", names), "the project has %d environments", len(names))
		return env, false
	case !slices.Contains(names, env.name):
		c.Problem(envs, option.Suggest(env.name, "Its environments are", names), "the project has no environment %q", env.name)
		return env, false
	}
	return env, c.decodeEnvironment(&env, envs.Get(env.name)) && ok
}

// decodeEnvironment reads what reaches the components. The other keys say how to deploy to a cluster.
func (c *converter) decodeEnvironment(env *environment, body *option.Value) bool {
	var options, log *option.Value
	spec := option.Spec{Open: func(string) bool { return true }}
	spec.Object(&options, "options", "Storm's settings and your own.")
	spec.Object(&log, "log", "How the components log.")
	spec.String(&env.serializer, "serializer", "").OneOf("json", "msgpack")
	if !decode(c.Reporter, &spec, body, "an environment") {
		return false
	}
	var logging []option.Member
	for _, key := range []string{"path", "file"} {
		for _, v := range []*option.Value{body.Get("log_" + key), log.Get(key)} {
			if v != nil && v.Kind == option.String && v.Text != "" {
				logging = append(logging, member("pystorm.log."+key, v))
			}
		}
	}
	for _, key := range []string{"max_bytes", "backup_count"} {
		if v := log.Get(key); v != nil && v.Kind == option.Number {
			logging = append(logging, member("pystorm.log."+key, v))
		}
	}
	if v := log.Get("level"); v != nil && v.Kind == option.String {
		logging = append(logging, member("pystorm.log.level", v.Part(strings.ToLower(v.Text))))
	}
	env.config = merge(options.Entries(), logging)
	return true
}
