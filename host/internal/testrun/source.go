package testrun

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/convert"
	"github.com/topohost/topohost/host/internal/topology"
	"github.com/topohost/topohost/host/option"
)

// givenKind is the built-in that stands for a spout whose fields the topology gives.
const givenKind = "given by the test"

// openSource returns the topology with all that would reach outside the run turned inwards.
func (s *session) openSource(ctx context.Context) (*topology.Source, error) {
	source, err := convert.Open(ctx, convert.Request{Path: s.Path, Set: s.Set})
	if err != nil || source.Root == nil {
		return source, err
	}
	if s.Folder != "" {
		rebase(source.Root, source.Dir, s.Folder)
		source.Dir, source.Files[0].Path = s.Folder, "<topology>"
	}
	spouts := source.Root.Get("spouts")
	var names []string
	for _, spout := range spouts.Entries() {
		names = append(names, spout.Key.Text)
		s.confineSpout(source.About(fmt.Sprintf("spout %q", spout.Key.Text)), spout)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Given)) {
		if spouts != nil && spouts.Get(name) == nil {
			source.Problem(nil, option.Suggest(name, "Its spouts are", names), "the test has an input for %q, which is not a spout", name)
		}
	}
	folders := map[string]string{}
	for _, bolt := range source.Root.Get("bolts").Entries() {
		switch with := bolt.Value.Get("with"); kindOf(bolt.Value) {
		case "table", "lookup":
			if url := with.Get("store"); url != nil {
				url.Kind, url.Text = option.String, "local"
			}
		case "write":
			s.redirect(bolt.Key.Text, with.Get("path"), folders)
		}
	}
	return source, nil
}

func kindOf(body *option.Value) string {
	if use := body.Get("use"); use != nil {
		return use.Text
	}
	return ""
}

func rebase(v *option.Value, from, to string) {
	if v.Base == from {
		v.Base = to
	}
	for _, item := range v.Items {
		rebase(item, from, to)
	}
	for _, member := range v.Members {
		rebase(member.Value, from, to)
	}
}

// confineSpout replaces a given spout at once if it need not be asked for its fields. The others are replaced after loading.
func (s *session) confineSpout(r option.Reporter, spout option.Member) {
	body := spout.Value
	columns, given := s.Given[spout.Key.Text]
	if kind := kindOf(body); kind == "stdin" && !given {
		r.Problem(spout.Key, "Give the spout an input.", "a test has no standard input")
	} else if (kind == "kafka" || kind == "redis") && !given { // It could take messages from those who are meant to get them.
		r.Problem(spout.Key, "Give the spout an input.", "a test reads no outside store")
	}
	if kindOf(body) == "files" {
		if path := body.Get("with").Get("path"); path != nil && strings.Contains(path.Text, "://") && !strings.HasPrefix(path.Text, "file:") {
			if !given {
				r.Problem(path, "Give the spout an input, or a path on this machine.", "a test reads no outside store")
			}
			path.Text = filepath.Join(s.work, "absent", filepath.Base(path.Text))
			body.Get("with").Members = without(body.Get("with"), "archive", "bad_files")
		}
		return
	}
	runs := slices.ContainsFunc(body.Members, func(m option.Member) bool {
		return m.Key.Text == "use" || s.Catalog.Runtimes[m.Key.Text] != nil
	})
	outputs := body.Get("outputs")
	if !given || body.Kind != option.Object || runs && outputs == nil {
		return
	}
	if outputs == nil {
		outputs = &option.Value{Kind: option.List, Start: body.Start, End: body.End}
		if len(columns) == 0 {
			columns = []string{"value"}
		}
		for _, column := range columns {
			outputs.Items = append(outputs.Items, body.Part(column))
		}
	}
	body.Members = append(slices.DeleteFunc(body.Members, func(m option.Member) bool { return m.Key.Text != "config" }),
		option.Member{Key: body.Part("use"), Value: body.Part(givenKind)}, option.Member{Key: body.Part("outputs"), Value: outputs})
}

func without(object *option.Value, keys ...string) []option.Member {
	return slices.DeleteFunc(object.Members, func(m option.Member) bool { return slices.Contains(keys, m.Key.Text) })
}

// redirect gives a write bolt a folder in the scratch folder. Two that name one file still do, and are refused.
func (s *session) redirect(bolt string, path *option.Value, folders map[string]string) {
	if path == nil || path.Kind != option.String || path.Text == "" {
		return
	}
	target, name := path.Path(), filepath.Base(path.Text)
	if path.Text == "-" || strings.HasPrefix(target, "/dev/") {
		target, name = bolt, "stdout"
	} else if strings.HasSuffix(path.Text, "/") || name == ".." {
		name = "."
	} else if at := strings.IndexAny(path.Text, "%{"); at >= 0 { // The folders that times and fields name are part of the result.
		name = strings.TrimPrefix(filepath.Clean("/"+path.Text[strings.LastIndex(path.Text[:at], "/")+1:]), "/")
	}
	if folders[target] == "" {
		folders[target] = filepath.Join(s.work, "written", strconv.Itoa(len(folders)))
	}
	s.folders[bolt], path.Text = folders[target], filepath.Join(folders[target], name)
	_ = os.MkdirAll(folders[target], 0o700) // The bolt reports a folder that it cannot write in.
}

func (s *session) catalog() component.Catalog {
	catalog := s.Catalog
	catalog.Builtins = maps.Clone(catalog.Builtins)
	if len(s.Given) > 0 {
		catalog.Builtins[givenKind] = func() component.Definition { return new(givenSpout) }
	}
	if create := catalog.Builtins["files"]; create != nil {
		catalog.Builtins["files"] = func() component.Definition { return &tameFiles{filesSpout: create().(filesSpout), given: s.Given} }
	}
	return catalog
}

// A filesSpout is the definition of the built-in "files".
type filesSpout interface {
	component.SpoutDefinition
	component.Preparer
	AssumeColumns(plan *component.Plan, columns []string)
	LeaveFiles() func(context.Context, component.Task) (component.Spout, error)
	Close() error
}

// tameFiles moves no files, and takes its columns from the test's input if there is one.
type tameFiles struct {
	filesSpout
	given map[string][]string
	open  func(context.Context, component.Task) (component.Spout, error)
}

func (t *tameFiles) Prepare(ctx context.Context, plan *component.Plan, tasks int) bool {
	columns := t.given[plan.Name]
	if len(columns) > 0 {
		t.AssumeColumns(plan, columns)
	}
	ok := t.filesSpout.Prepare(ctx, plan, tasks)
	if len(columns) > 0 && plan.Respells != nil {
		plan.FieldsHint = "Those are the columns of the test's input."
	}
	t.open = t.LeaveFiles()
	return ok
}

func (t *tameFiles) OpenSpout(ctx context.Context, task component.Task) (component.Spout, error) {
	return t.open(ctx, task)
}
