package process

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/topohost/topohost/host/unstable/shell"
)

// PythonVariable names an interpreter to be used in place of any that would be found.
const PythonVariable = "TOPOHOST_PYTHON"

// findEnvironment returns the Python environment for a process that belongs to the given folders, or "" to go by PATH.
func findEnvironment(folders ...string) string {
	if python := os.Getenv(PythonVariable); python != "" {
		python, _ = filepath.Abs(python) // If that fails, so does running it.
		return EnvironmentOf(python)
	}
	for _, folder := range folders {
		if environment := projectEnvironment(folder); environment != "" {
			return environment
		}
	}
	if active := os.Getenv("VIRTUAL_ENV"); active != "" {
		if slices.Contains(filepath.SplitList(os.Getenv("PATH")), filepath.Join(active, "bin")) {
			return ""
		}
		return active
	}
	if conda := os.Getenv("CONDA_DEFAULT_ENV"); conda != "" && conda != "base" { // Shells activate base unasked.
		return ""
	}
	host, _ := os.Executable()
	// pipx and uv give a tool an environment of its own, which has none of the user's packages.
	if own := EnvironmentOf(host); has(own, "pyvenv.cfg") && !has(own, "pipx_metadata.json", "uv-receipt.toml") {
		return own
	}
	return ""
}

// projectEnvironment returns the .venv in folder or in the nearest above it, up to a repository's root and short of the home folder.
func projectEnvironment(folder string) string {
	home, _ := os.UserHomeDir()
	for above := false; ; above = true {
		// Above the project may be a folder such as /tmp, where anybody can put one.
		if environment := filepath.Join(folder, ".venv"); isEnvironment(environment) && (!above || isOwn(environment)) {
			return environment
		}
		parent := filepath.Dir(folder)
		if parent == folder || parent == home || has(folder, ".git") {
			return ""
		}
		folder = parent
	}
}

// EnvironmentOf returns the environment that a program is installed in, or "".
func EnvironmentOf(program string) string {
	if environment := filepath.Dir(filepath.Dir(program)); filepath.IsAbs(program) && isEnvironment(environment) {
		return environment
	}
	return ""
}

// InstallCommand returns the shell command that installs a package for a Python, whose environment may have no pip.
func InstallCommand(python, name string) string {
	quoted := shell.Quote(python)
	withPip := quoted + " -m pip install " + name
	environment := EnvironmentOf(python)
	if !has(environment, "pyvenv.cfg") || has(environment, "bin/pip", "bin/pip3") {
		return withPip
	}
	if settings, _ := os.ReadFile(filepath.Join(environment, "pyvenv.cfg")); strings.Contains("\n"+string(settings), "\nuv =") {
		return "uv pip install --python " + quoted + " " + name
	}
	return quoted + " -m ensurepip && " + withPip
}

func isEnvironment(folder string) bool { return has(folder, "pyvenv.cfg", "conda-meta") }

func has(folder string, anyOf ...string) bool {
	return folder != "" && slices.ContainsFunc(anyOf, func(name string) bool {
		_, err := os.Stat(filepath.Join(folder, name))
		return err == nil
	})
}

func isOwn(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && slices.Contains([]int{0, os.Geteuid()}, int(info.Sys().(*syscall.Stat_t).Uid))
}

// Activate puts an environment's programs first, for the process and for those that it starts. "" changes nothing.
func (c *Command) Activate(environment string) {
	if environment == "" {
		return
	}
	c.Environment, c.Env = environment, append(c.Env, "PATH="+filepath.Join(environment, "bin")+":"+c.Getenv("PATH"))
	if has(environment, "pyvenv.cfg") {
		c.Env = append(c.Env, "VIRTUAL_ENV="+environment)
	}
}
