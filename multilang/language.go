package multilang

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/multilang/internal/process"
	"github.com/topohost/topohost/python"
	"github.com/topohost/topohost/ruby"
)

// A language is what differs between the SDKs.
type language struct {
	name                     string   // For people.
	key                      string   // In the topology file.
	extension                string   // Of a source file.
	program                  string   // The interpreter's usual name.
	runner                   []string // Its arguments, without the target.
	pathVariable             string   // Where the interpreter looks for the SDK.
	getMsgpack               func(interpreter string) string
	declareEmits             string            // How an SDK's code names its outputs, with %s for the role.
	defaults                 map[string]string // Environment variables, unless the user has set them.
	usesEnvironments, debugs bool
	dottedModules            bool // What is not a source file is named as a.b.c.

	sdkFolder func() (string, error)
	advice    sync.Once
}

// Register adds the runtimes "python", "ruby" and "command" to a catalog.
func Register(catalog component.Catalog) {
	catalog.Runtimes["python"] = pythonRuntime()
	catalog.Runtimes["ruby"] = rubyRuntime()
	catalog.Runtimes["command"] = newCommand
}

func pythonRuntime() func() component.Definition {
	l := &language{
		name: "Python", key: "python", extension: ".py", program: "python3", runner: []string{"-m", "topohost"}, pathVariable: "PYTHONPATH",
		getMsgpack:       func(interpreter string) string { return process.InstallCommand(interpreter, "msgpack") },
		usesEnvironments: true, debugs: true, dottedModules: true,
		declareEmits: `emits=["…"] to its @topohost.%s decorator`,
		sdkFolder:    sync.OnceValues(func() (string, error) { return unpack(python.SDK, "python") }),
	}
	return func() component.Definition { return &function{language: l} }
}

func rubyRuntime() func() component.Definition {
	l := &language{
		name: "Ruby", key: "ruby", extension: ".rb", program: "ruby", runner: []string{"-r", "topohost", "-e", "Topohost.serve"}, pathVariable: "RUBYLIB",
		getMsgpack:   func(string) string { return "gem install msgpack" },
		declareEmits: `emits: ["…"] to its Topohost.%s declaration`,
		// In the small heap that Ruby starts with, a batch brings on full collections, which cost a third
		// of the time. The second name is that of Ruby 3.3 and later.
		defaults: map[string]string{"RUBY_GC_HEAP_INIT_SLOTS": "100000", "RUBY_GC_HEAP_0_INIT_SLOTS": "100000"},
		sdkFolder: sync.OnceValues(func() (string, error) {
			folder, err := unpack(ruby.SDK, "ruby")
			return filepath.Join(folder, "lib"), err
		}),
	}
	return func() component.Definition { return &function{language: l} }
}

// complete makes command run target with the embedded SDK, or reports why it cannot.
func (l *language) complete(command *process.Command, plan *component.Plan, target, interpreter *option.Value) bool {
	colon := targetColon(target.Text)
	if colon < 1 || colon == len(target.Text)-1 {
		plan.Problem(target, fmt.Sprintf(`Write FILE:FUNCTION, such as "bolts%s:parse", or module:FUNCTION.`, l.extension),
			"%s does not name a function", target)
		return false
	}
	source := target.Text[:colon]
	if strings.HasSuffix(source, l.extension) {
		path := (&option.Value{Text: source, Base: target.Base}).Path()
		if _, err := os.Stat(path); err != nil {
			neighbours, _ := fs.Glob(os.DirFS(filepath.Dir(path)), "*"+l.extension)
			plan.Problem(target, option.Suggest(filepath.Base(path), "That folder has", neighbours),
				"cannot read %s: %v", source, errors.Unwrap(err))
			return false
		}
		if source = path; filepath.Dir(path) == command.Dir {
			source = filepath.Base(path)
		}
	} else if l.dottedModules && strings.HasSuffix(source, ".ipynb") {
		plan.Problem(target, "Move the function to a .py file, or give it to topohost.testing in the notebook.", "a function cannot be loaded from a notebook")
		return false
	} else if l.dottedModules && strings.Contains(source, "/") {
		plan.Problem(target, "A file's name ends in .py, and a module's has dots in place of slashes.", "%q is neither a file nor a module", source)
		return false
	}
	program, ok := l.interpreter(command, plan, interpreter)
	if !ok {
		return false
	}
	sdk, err := l.sdkFolder()
	if err != nil {
		plan.Problem(target, "", "cannot unpack the SDK: %v", err)
		return false
	}
	for name, value := range l.defaults {
		if command.Getenv(name) == "" {
			command.Env = append(command.Env, name+"="+value)
		}
	}
	searched := command.Getenv(l.pathVariable)
	command.Env = append(command.Env, strings.TrimSuffix(l.pathVariable+"="+sdk+":"+searched, ":"))
	command.Args = slices.Concat([]string{program}, l.runner, []string{source + target.Text[colon:]})
	return true
}

// targetColon finds the colon between a source and a function, whose own name may hold Ruby's "::".
func targetColon(target string) int {
	return strings.LastIndex(strings.ReplaceAll(target, "::", "  "), ":")
}

// outputsHint says how a component that is a spout or a bolt, as role says, can name its fields.
func (l *language) outputsHint(name, role string) string {
	hint := fmt.Sprintf(`Name its fields: add "outputs": ["…"] to %q`, name)
	if l.declareEmits != "" {
		hint += ", or " + fmt.Sprintf(l.declareEmits, role)
	}
	return hint + "."
}

// adviseOnCodec says, once in a run, that there is a faster way.
func (l *language) adviseOnCodec(f *function, chosen codec, log *slog.Logger) {
	if chosen == jsonCodec && f.serializer == "" {
		l.advice.Do(func() { log.Info("using JSON; msgpack is faster: " + l.getMsgpack(f.command.Args[0])) })
	}
}
