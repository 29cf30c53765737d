package convert

import (
	"bytes"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/topology"
	"github.com/topohost/topohost/host/option"
)

// Import returns the text of a topology file for the folder home. With problems, it
// returns text only if all of them remain visible in it: as gaps, or to the loader.
func Import(ctx context.Context, r Request, home string) (text []byte, warnings []string, err error) {
	defer func() {
		var problems *topology.Error
		if errors.As(err, &problems) {
			problems.Outcome = "the import is incomplete"
		}
	}()
	c, err := newConverter(r)
	if err != nil {
		return nil, nil, err
	}
	if c.format == native {
		return nil, nil, topology.Errorf("%s is neither a Flux file (.yaml or .yml) nor a streamparse project", r.Path)
	}
	c.home = c.absolute(home)
	if c.convert(ctx); c.Root != nil && c.countErrors() == len(c.gaps) {
		c.keepVariables()
		if text = c.formatJSON(); text == nil {
			c.Problem(nil, "", "its topology file would be larger than 1 MiB, the limit")
		}
	}
	catalog := component.Catalog{Runtimes: map[string]func() component.Definition{
		"command": func() component.Definition { return unstarted{} },
	}}
	t, err := topology.Load(ctx, &c.Source, topology.Options{Catalog: catalog})
	if err != nil {
		return text, nil, err
	}
	t.Close()
	return text, t.Warnings, nil
}

func (c *converter) countErrors() (count int) {
	for _, p := range c.Problems() {
		if !p.Warning {
			count++
		}
	}
	return count
}

var variablePattern = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// keepVariables saves ${ENV-NAME} as ${NAME} where it filled text in config or env, which is where secrets go.
func (c *converter) keepVariables() {
	kept := map[envUse]bool{}
	keep := func(v *option.Value) {
		for _, use := range c.fromEnv {
			if v.Kind != option.String || use.at.Start < v.Start || use.at.End > v.End || !variablePattern.MatchString(use.name) {
				continue
			}
			if before, after, _ := strings.Cut(v.Text, use.value); v.Text == use.value {
				c.spelling[v], kept[use] = "${"+use.name+"}", true
			} else if strings.Count(v.Text, use.value) == 1 && !strings.HasSuffix(before, "$") && c.spelling[v] == "" {
				c.spelling[v], kept[use] = escape(before)+"${"+use.name+"}"+escape(after), true
			}
		}
	}
	settings := slices.Clone(c.Root.Get("config").Entries())
	for _, part := range slices.Concat(c.Root.Get("spouts").Entries(), c.Root.Get("bolts").Entries()) {
		settings = slices.Concat(settings, part.Value.Get("config").Entries(), part.Value.Get("env").Entries())
		if command := part.Value.Get("command"); command != nil {
			walk(list(command, command.Items[1:]...), keep)
		}
	}
	for _, setting := range settings {
		walk(setting.Value, keep)
	}
	for _, use := range c.fromEnv {
		if !kept[use] && !c.inComment(use.at) {
			c.Warn(use.at, "Only text in config, env and a command's arguments stays a variable.",
				"the present value of %s is written into the topology file", use.name)
		}
	}
}

func (c *converter) inComment(at *option.Value) bool {
	for _, file := range c.Files {
		if offset := at.Start - file.Start; offset >= 0 && offset < len(file.Text) {
			line := file.Text[bytes.LastIndexByte(file.Text[:offset], '\n')+1:]
			return bytes.HasPrefix(bytes.TrimLeft(line, " \t"), []byte("#"))
		}
	}
	return false
}

// unstarted plans like a command and looks for no program, so that a topology can be imported where it will not run.
type unstarted struct {
	component.SpoutDefinition // Never opened.
	component.BoltDefinition
}

func (unstarted) Declare(spec *option.Spec) {
	for _, key := range []string{"command", "serializer", "dir", "env"} {
		spec.Any(new(*option.Value), key, "")
	}
}

func (unstarted) Plan(plan *component.Plan) {
	plan.Outputs, plan.Tracks, plan.Addresses = plan.Declared, true, true
}
