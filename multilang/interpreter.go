package multilang

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/multilang/internal/process"
)

// interpreter returns the program that runs a function, having activated its environment, or reports why there is none.
func (l *language) interpreter(command *process.Command, plan *component.Plan, given *option.Value) (program string, ok bool) {
	at, hint := given, fmt.Sprintf("Give the path of a %s or of its environment, or a name on PATH.", l.program)
	switch {
	case given != nil:
		program = l.programAt(given)
	case l.usesEnvironments && command.Getenv(process.PythonVariable) != "":
		at, hint = plan.At, "The variable "+process.PythonVariable+" names it."
		typedIn, _ := os.Getwd() // Without one, a relative path is not found.
		program = l.programAt(&option.Value{Text: command.Getenv(process.PythonVariable), Base: typedIn})
	case l.usesEnvironments && command.Environment != "":
		// PATH would pass over an environment that was copied from another machine, or whose Python is gone.
		if _, err := os.Stat(filepath.Join(command.Environment, "bin", l.program)); err != nil {
			plan.Problem(plan.At, `Remove it and make it again, or give the component an "interpreter".`,
				"the environment %s has no working bin/%s", command.Environment, l.program)
			return "", false
		}
		fallthrough
	default:
		at, hint, program = plan.At, `Install it, or give the component an "interpreter".`, l.program
	}
	probe := *command
	probe.Args = []string{program}
	found, err := probe.Program()
	if err != nil {
		plan.Problem(at, hint, "cannot run %s: %v", program, err)
		return "", false
	}
	if environment := process.EnvironmentOf(found); program != l.program && environment != command.Environment {
		command.Activate(environment)
	}
	if process.EnvironmentOf(found) == command.Environment && command.Environment != "" {
		return found, true // So that messages name it.
	}
	return program, true
}

// programAt reads a path, of a program or of the folder that it is installed in, or else a name to look for on PATH.
func (l *language) programAt(given *option.Value) string {
	if info, err := os.Stat(given.Path()); err == nil && info.IsDir() {
		return filepath.Join(strings.TrimSuffix(given.Path(), "/bin"), "bin", l.program)
	} else if strings.Contains(given.Text, "/") || strings.HasPrefix(given.Text, ".") {
		return given.Path()
	}
	return given.Text
}
