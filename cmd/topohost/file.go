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

const defaultFile = "topology.json"

// newFile returns a topology file with everything that this binary can run, and gives command its --set flag.
func newFile(command *cobra.Command) *host.File {
	file := &host.File{Path: defaultFile, Set: map[string]string{}, Catalog: standard.Catalog()}
	command.Flags().Func("set", "give a variable a value, as `NAME=VALUE`; may be repeated", func(text string) error {
		name, value, found := strings.Cut(text, "=")
		if !found || name == "" {
			return errors.New("write it as NAME=VALUE")
		}
		file.Set[name] = value
		return nil
	})
	return file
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

// fileAt lets a folder stand for the topology in it.
func fileAt(path string) string {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return filepath.Join(path, defaultFile)
	}
	return path
}
