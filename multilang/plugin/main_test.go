package plugin_test

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/topohost/topohost/adapters/standard"
	"github.com/topohost/topohost/host"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/multilang/plugin"
)

var builtins = standard.Catalog().Builtins

// components can each be compiled in, or served by this test binary, which spares the tests a build.
var components = map[string]func() component.Definition{
	"files": builtins["files"], "write": builtins["write"],
	// A local table needs no Outbox, which a plugin cannot be.
	"table": func() component.Definition {
		return struct{ component.BoltDefinition }{builtins["table"]().(component.BoltDefinition)}
	},
}

func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == "serve" {
		plugin.Serve(components[os.Args[2]])
		return
	}
	_ = os.Setenv("GORACE", "atexit_sleep_ms=0 halt_on_error=1")
	goleak.VerifyTestMain(m)
}

// A fixture is a bolt made of functions, any of which may be nil.
type fixture struct {
	plan   func(plan *component.Plan)
	step   func(task component.Task, in *tuple.Batch, row int) error
	tick   func(task component.Task) error
	finish func(task component.Task) (done bool, err error)
	wrap   func(bolt component.Bolt) component.Bolt
}

func define(name string, f fixture) {
	components[name] = func() component.Definition { return &f }
}

func (*fixture) Declare(*option.Spec) {}

func (f *fixture) Plan(plan *component.Plan) {
	if f.plan != nil {
		f.plan(plan)
	}
}

func (f *fixture) OpenBolt(_ context.Context, task component.Task) (component.Bolt, error) {
	if f.wrap != nil {
		return f.wrap(fixtureTask{f, task}), nil
	}
	return fixtureTask{f, task}, nil
}

type fixtureTask struct {
	*fixture
	task component.Task
}

func (f fixtureTask) Process(_ context.Context, in tuple.Batch) error {
	if f.step != nil {
		component.Steps(f.task, &in, func(row int) error { return f.step(f.task, &in, row) })
	}
	return nil
}

func (f fixtureTask) Tick(context.Context) error { return f.tick(f.task) }

func (f fixtureTask) Finish(context.Context) (bool, error) {
	if f.finish == nil {
		return true, nil
	}
	return f.finish(f.task)
}

// A project is a folder with a topology in it.
type project struct {
	*testing.T
	dir      string
	asPlugin bool
	log      lockedBuffer
	local    map[string]component.Definition // Always compiled in, so that the test can look into them.
}

func newProject(t *testing.T, asPlugin bool) *project {
	return &project{T: t, dir: t.TempDir(), asPlugin: asPlugin, local: map[string]component.Definition{}}
}

// bothWays holds the components to the same expectations compiled in and as plugins.
func bothWays(t *testing.T, test func(p *project)) {
	t.Parallel()
	t.Run("compiled in", func(t *testing.T) { test(newProject(t, false)) })
	t.Run("plugin", func(t *testing.T) { test(newProject(t, true)) })
}

// file writes a topology in which RUN(name) stands for the key that runs a component.
func (p *project) file(members string) host.File {
	key := `"use": "$1"`
	if p.asPlugin {
		self, err := os.Executable()
		p.must(err)
		key = fmt.Sprintf(`"plugin": [%q, "serve", "$1"]`, self)
	}
	p.write("topology.json", `{"name": "test", `+regexp.MustCompile(`RUN\((\w+)\)`).ReplaceAllString(members, key)+"}")
	file := host.File{Path: filepath.Join(p.dir, "topology.json"), Catalog: standard.Catalog()}
	for name, create := range components {
		file.Catalog.Builtins[name] = create
	}
	for name, definition := range p.local {
		file.Catalog.Builtins[name] = func() component.Definition { return definition }
	}
	return file
}

func (p *project) open(once bool, members string) *host.Run {
	p.Helper()
	run, err := p.file(members).Open(p.Context(), host.RunOptions{
		Once: once, StateDir: p.state(), Log: slog.New(slog.NewTextHandler(&p.log, nil)),
	})
	p.must(err)
	return run
}

func (p *project) runOnce(members string) host.Status {
	p.Helper()
	run := p.open(true, members)
	p.must(run.Process(p.Context()))
	return run.Status()
}

// start runs a topology until the function that it returns is called.
func (p *project) start(members string) (stop func()) {
	run, ended := p.open(false, members), make(chan error, 1)
	go func() { ended <- run.Process(p.Context()) }()
	return func() {
		run.Stop()
		p.must(<-ended)
	}
}

func (p *project) state() string { return filepath.Join(p.dir, "state") }

func (p *project) dead() string {
	var letters strings.Builder
	p.must(host.DeadLetters(p.Context(), p.state(), host.LetterQuery{}, &letters))
	return letters.String()
}

func (p *project) write(name, content string) {
	path := filepath.Join(p.dir, name)
	p.must(os.MkdirAll(filepath.Dir(path), 0o777))
	p.must(os.WriteFile(path, []byte(content), 0o666))
}

func (p *project) read(name string) string {
	content, _ := os.ReadFile(filepath.Join(p.dir, name))
	return string(content)
}

func (p *project) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatalf("%v\nlog:\n%s", err, &p.log)
	}
}

func (p *project) expect(what, got, want string) {
	p.Helper()
	if got != want {
		p.Errorf("%s is\n%.2000s\nwant\n%.2000s\nlog:\n%.4000s", what, got, want, &p.log)
	}
}

func (p *project) expectIn(text any, patterns ...string) {
	p.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(fmt.Sprint(text)) {
			p.Errorf("no match for %s in\n%v", pattern, text)
		}
	}
}

func (p *project) await(what string, condition func() bool) {
	p.Helper()
	for began := time.Now(); !condition(); time.Sleep(5 * time.Millisecond) {
		if time.Since(began) > time.Minute {
			p.Fatalf("gave up waiting for %s\nlog:\n%s", what, &p.log)
		}
	}
}

type lockedBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(data)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}

// These are parts of many topologies.
const (
	readLines = `"spouts": {"in": {"use": "files", "with": {"path": "in.txt", "settle": "0s"}}}`
	saveLines = `"save": {"use": "write", "with": {"path": "out.txt"}, "inputs": ["bolt"]}`
)

func lineOf(in *tuple.Batch, row int) string { return string(in.Value(row, 0).Content()) }

func emitsLines(plan *component.Plan) { plan.Emit("line") }

func emitLine(task component.Task, origin tuple.Origin, format string, args ...any) {
	task.Output(0).Text(fmt.Appendf(nil, format, args...))
	task.Output(0).End(origin)
}

// increase adds 1 to the number under key.
func increase(state component.State, key []byte) (n int64, err error) {
	stored, err := state.Get(key)
	if err != nil {
		return 0, err
	} else if stored != nil {
		n, _ = tuple.Value(stored).Int()
	}
	return n + 1, state.Set(key, tuple.AppendInt(nil, n+1))
}
