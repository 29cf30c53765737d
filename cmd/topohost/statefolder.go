package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/topohost/topohost/host"
)

// withState makes command find a state folder, by its flags, and call run.
func withState(command *cobra.Command, run func(state stateFolder, args []string) error) {
	file := newFile(command)
	command.Flags().StringVarP(&file.Path, "file", "f", host.DefaultFile, "the topology `FILE` whose state to use")
	given := command.Flags().String("state", "", "the state folder `DIR`, if the run was given one")
	command.RunE = func(_ *cobra.Command, args []string) (err error) {
		file.Path = fileAt(file.Path)
		state := stateFolder{*given, file.StateFlags(*given), file}
		if state.dir == "" {
			if state.dir, err = file.StateDir(); err != nil {
				return fmt.Errorf("%w\nName the topology with -f FILE, or its state with --state DIR%s", err, statesBeside(file.Path))
			}
		}
		return run(state, args)
	}
}

// A stateFolder is a folder, and the flags and topology that led to it.
type stateFolder struct {
	dir, flags string
	file       *host.File
}

// statesBeside names the state folders that may belong to a file which cannot be read.
func statesBeside(path string) string {
	parent := filepath.Join(filepath.Dir(path), ".topohost")
	entries, _ := os.ReadDir(parent) // It is only a hint.
	var folders []string
	for _, entry := range entries {
		folders = append(folders, filepath.Join(parent, entry.Name()))
	}
	if len(folders) == 0 {
		return ""
	}
	return ", such as " + strings.Join(folders, " or ")
}
