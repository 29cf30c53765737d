package convert

import (
	"regexp"
	"slices"
	"strings"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
)

const (
	tasksKey       = "topology.tasks"
	environmentKey = "topology.environment"
	serializerKey  = "topology.multilang.serializer"
)

var msgpackPattern = regexp.MustCompile(`(?i)messagepack|msgpack`)

// topologyWide has the keys that act here but that Storm ignores in a component's config.
var topologyWide = []string{
	component.MessageTimeoutKey, "topology.enable.message.timeouts", "topology.subprocess.timeout.secs",
	"supervisor.worker.timeout.secs", "topology.acker.executors", environmentKey, serializerKey,
}

// settings are what the topology's config means for each part.
type settings struct {
	serializer string
	env        []option.Member
	setsTasks  bool
}

func (c *converter) readSettings(d *design) settings {
	shared := settings{serializer: "json", setsTasks: lookUp(d.config, tasksKey) != nil}
	switch class := lookUp(d.config, serializerKey); {
	case class == nil:
	case msgpackPattern.MatchString(class.Text):
		shared.serializer = "msgpack"
	case strings.Contains(strings.ToLower(class.Text), "json"):
	default:
		gap := c.javaOnly(c.Reporter, class, "the serializer "+class.Text+" is a Java class",
			`A "command" speaks JSON, or MessagePack with "serializer": "msgpack". Make the scripts use one of them.`)
		d.config = merge(d.config, []option.Member{member(serializerKey, gap)})
	}
	// Storm gives it to the workers, whose subprocesses inherit it.
	if env := lookUp(d.config, environmentKey); env != nil && env.Kind != option.Object {
		c.Problem(env, "", "topology.environment is a mapping of variables to values, not %s", env)
	} else {
		shared.env = env.Entries()
	}
	d.config = slices.DeleteFunc(d.config, func(m option.Member) bool { return m.Key.Text == environmentKey })
	return shared
}

// ownSettings returns the part's config, less what Storm would not act on.
func (p *part) ownSettings() []option.Member {
	return slices.DeleteFunc(slices.Clone(p.config), func(m option.Member) bool {
		ignored := slices.Contains(topologyWide, m.Key.Text)
		if ignored {
			p.Warn(m.Key, "Move it to the topology's config if it should count.",
				"Storm ignores %s in a component's config, so it is left out", m.Key.Text)
		}
		return ignored
	})
}

// readOptions returns the settings of --option. Each is a file of its own, for problems to quote.
func (c *converter) readOptions() (config []option.Member) {
	for _, text := range c.Config {
		file := c.addFile("--option", []byte(text))
		key, value, found := strings.Cut(text, "=")
		at := &option.Value{Kind: option.String, Text: key, Start: file.Start, End: file.Start + len(key)}
		if !found || key == "" {
			c.Problem(at, "For example: --option topology.debug=true", "a setting is written as KEY=VALUE")
			continue
		}
		reader := yamlReader{
			converter: c, text: []byte(value), explain: func(string) string { return "" },
			place: func(offset int) int { return at.End + 1 + offset },
		}
		if v := reader.read(); v != nil {
			config = append(config, option.Member{Key: at, Value: c.typed(v)})
		}
	}
	return config
}
