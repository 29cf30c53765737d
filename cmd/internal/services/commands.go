package services

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
)

// run runs a command to its end. An error has what it printed.
func run(cmd *exec.Cmd) error {
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, output)
	}
	return nil
}

// finish runs a command, unless making it failed.
func finish(cmd *exec.Cmd, err error) error {
	if err != nil {
		return err
	}
	return run(cmd)
}

// ServerProgram returns the path of a program that Debian keeps off a user's PATH, or else its name.
func ServerProgram(name string) string {
	versions, _ := filepath.Glob("/usr/lib/postgresql/*/bin/" + name)
	for _, path := range slices.Backward(append(versions, "/usr/sbin/"+name, name)) {
		if found, err := exec.LookPath(path); err == nil {
			return found
		}
	}
	return name
}
