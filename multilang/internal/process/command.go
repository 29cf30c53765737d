package process

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/unstable/shell"
)

// A Command says what to run.
type Command struct {
	Args []string
	Dir  string
	Env  []string // Added to the host's.
	// Environment is the folder of the Python environment that was activated for it, if one was.
	Environment string
}

// String shows the command as it would be typed.
func (c Command) String() string { return shell.Join(c.Args) }

// Program returns the file that the command runs, which it finds from its own folder and PATH.
func (c Command) Program() (string, error) {
	inDir := func(path string) string { return (&option.Value{Text: path, Base: c.Dir}).Path() }
	if strings.Contains(c.Args[0], "/") {
		path, err := exec.LookPath(inDir(c.Args[0]))
		return path, errors.Unwrap(err)
	}
	for _, folder := range filepath.SplitList(c.Getenv("PATH")) {
		if path, err := exec.LookPath(inDir(filepath.Join(folder, c.Args[0]))); err == nil {
			return path, nil
		}
	}
	if _, err := os.Stat(inDir(c.Args[0])); err == nil {
		return "", fmt.Errorf("there is no such program on PATH; for the file in its folder, write ./%s", c.Args[0])
	}
	return "", errors.New("there is no such program on PATH")
}

// Getenv returns the value that a variable will have in the process.
func (c Command) Getenv(name string) string {
	value := os.Getenv(name)
	for _, variable := range c.Env {
		if given, found := strings.CutPrefix(variable, name+"="); found {
			value = given
		}
	}
	return value
}
