package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/topohost/topohost/adapters/standard"
	"github.com/topohost/topohost/host"
)

// newFile returns a topology file with everything that this binary can run, and gives command the flags that say how to read it.
func newFile(command *cobra.Command) *host.File {
	file := &host.File{Path: host.DefaultFile, Set: map[string]string{}, Catalog: standard.Catalog()}
	command.Flags().Func("set", "give a variable a value, as `NAME=VALUE`; may be repeated", func(text string) error {
		name, value, found := strings.Cut(text, "=")
		if !found || name == "" {
			return errors.New("write it as NAME=VALUE")
		}
		file.Set[name] = value
		return nil
	})
	addStormFlags(command, &file.Storm)
	return file
}

func addStormFlags(command *cobra.Command, o *host.StormOptions) {
	flags := command.Flags()
	flags.StringVar(&o.Filter, "filter", "", "Flux: fill ${key} from this properties `FILE`")
	flags.BoolVar(&o.EnvFilter, "env-filter", false, "Flux: fill ${ENV-NAME} from the environment")
	flags.StringVar(&o.Resources, "resources", "", "Flux: start the scripts in this `DIR` (default: the resources folder)")
	flags.StringVar(&o.Topology, "topology", "", "streamparse: the `NAME` of the topology, if there are several")
	flags.StringVar(&o.Environment, "environment", "", "streamparse: the `NAME` of the environment, if there are several")
	flags.StringArrayVar(&o.Config, "option", nil, "Flux and streamparse: override a setting, as `KEY=VALUE`; may be repeated")
}

// takeFileArgument lets command take the topology file as its argument.
func takeFileArgument(command *cobra.Command) *host.File {
	file := newFile(command)
	command.Args = cobra.MaximumNArgs(1)
	command.PreRun = func(_ *cobra.Command, args []string) {
		if len(args) == 1 {
			file.Path = fileAt(args[0])
		}
	}
	return file
}

// fileAt lets a folder stand for the topology file in it, or else for the streamparse project that it is.
func fileAt(path string) string {
	has := func(name string) bool {
		_, err := os.Stat(filepath.Join(path, name))
		return err == nil
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() && (has(host.DefaultFile) || !has("config.json")) {
		return filepath.Join(path, host.DefaultFile)
	}
	return path
}
