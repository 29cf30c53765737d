package topology

import (
	"context"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
)

// Options say how to load a file.
type Options struct {
	Catalog component.Catalog
	// ToRun says that tasks will be opened, so all subprocesses may as well start now.
	ToRun bool
	// Clustered says that several hosts will share it.
	Clustered bool
	// Start, unless nil, gives each Plan its Start.
	Start func(plan *component.Plan) component.Start
	// Named, unless nil, becomes that of every Plan.
	Named map[string]bool
}

// Load checks a topology. Problems in it are returned as an *Error.
func Load(ctx context.Context, source *Source, o Options) (*Topology, error) {
	l := newLoader(source)
	if l.catalog, l.Clustered = o.Catalog, o.Clustered; o.Named != nil {
		l.named = o.Named
	}
	if l.root != nil {
		if source.variables != nil {
			source.variables.reportUnused(l.Reporter)
		}
		l.decode(o.Catalog)
		l.prepare(ctx, o)
		l.wire()
		l.checkRequests()
		l.checkFiles()
		l.checkClaims()
		l.cut()
		l.findGuarantees()
	}
	if err := errors.Join(ctx.Err(), l.finish()); err != nil {
		l.Close()
		return nil, err
	}
	return &l.Topology, nil
}

// Identify returns the name and folder of a topology, whatever else is wrong with it.
func Identify(source *Source) (name, dir string, err error) {
	l := newLoader(source)
	if l.root != nil {
		spec := option.Spec{Open: func(string) bool { return true }}
		l.declareName(&spec)
		if spec.Decode(l.Reporter, l.root, l.root) {
			return l.Name, l.Dir, nil
		}
	}
	return "", "", l.finish()
}

type loader struct {
	Topology
	option.Reporter

	source *Source
	root   *option.Value // Nil if the file cannot be parsed.
	asked  *option.Value // The "guarantee".
	named  map[string]bool
}

func newLoader(source *Source) *loader {
	source.learnSecrets()
	return &loader{Topology: Topology{Dir: source.Dir}, Reporter: source.Reporter, source: source, root: source.Root, named: map[string]bool{}}
}

func (l *loader) finish() error {
	var errs []string
	if errs, l.Warnings = render(l.source.Files, l.Problems()); len(errs) == 0 {
		return nil
	} else if l.source.Converted {
		return &Error{Problems: errs, Warnings: l.Warnings}
	}
	return &Error{Problems: errs}
}

// The name becomes that of a folder.
var namePattern = regexp.MustCompile(`^[\pL\pN_][\pL\pM\pN_. -]*$`)

func (l *loader) declareName(spec *option.Spec) {
	spec.Func("name", "The topology's name, which also names its state folder.", func(v *option.Value) error {
		if v.Kind != option.String || !namePattern.MatchString(v.Text) || utf8.RuneCountInString(v.Text) > 64 {
			return errors.New(`must be up to 64 letters, digits, spaces, "_", "-" and ".", starting with a letter or digit`)
		}
		l.Name = v.Text
		return nil
	}).Required().Shaped(option.AName()).More(`It is up to 64 letters, digits, spaces, "_", "-" and ".".`)
}

func (l *loader) declare(spec *option.Spec, spouts, bolts **option.Value) {
	l.declareName(spec)
	spec.Object(spouts, "spouts", "The components that bring tuples in, by name.").Required()
	spec.Object(bolts, "bolts", "The components that process tuples, by name.")
	spec.Object(&l.config, "config", "Settings for the host and for every component.").Shaped(configShape(true)).
		More("Keys that the host does not know are passed to the components.")
	spec.Any(&l.asked, "guarantee", "The guarantee that every path must have.").OneOf(levelNames...).
		Otherwise("the strongest that each path [can have](guarantees.md)")
}

func (l *loader) decode(catalog component.Catalog) {
	var spouts, bolts *option.Value
	spec := option.Spec{Open: func(key string) bool { return key == "$schema" }}
	l.declare(&spec, &spouts, &bolts)
	spec.Decode(l.Reporter, l.root, l.root)
	if spouts != nil && len(spouts.Members) == 0 {
		l.Problem(spouts, `For example: "logs": {"use": "files", "with": {"path": "*.log"}}`, "there are no spouts")
	}

	l.Settings = component.DefaultSettings
	var settings option.Spec
	l.Settings.Declare(&settings, true)
	settings.Decode(l.Reporter, l.config, l.root)
	warnOfReplacedKeys(l.Reporter, l.config)

	for _, member := range spouts.Entries() {
		l.Nodes = append(l.Nodes, l.decodeNode(catalog, member, true))
	}
	for _, member := range bolts.Entries() {
		if spouts.Get(member.Key.Text) != nil {
			l.Problem(member.Key, "Rename one of them.", "%q names both a spout and a bolt", member.Key.Text)
			continue
		}
		l.Nodes = append(l.Nodes, l.decodeNode(catalog, member, false))
	}
	l.numberTasks()
}

// numberTasks counts from 1 through the components in order of name, as Storm does.
func (l *loader) numberTasks() {
	ids, next := map[string][]int{}, 1
	for _, n := range slices.SortedFunc(slices.Values(l.Nodes), func(a, b *Node) int { return strings.Compare(a.Name, b.Name) }) {
		n.TaskIDs = ids
		for range n.Parallelism {
			ids[n.Name] = append(ids[n.Name], next)
			next++
		}
	}
}

func (l *loader) prepare(ctx context.Context, o Options) {
	var all sync.WaitGroup
	for _, n := range l.Nodes {
		if n.Guarantee = l.askedLevel(); o.Start != nil {
			n.Start = o.Start(&n.Plan)
		}
		if preparer, ok := n.Definition.(component.Preparer); ok && n.sound {
			tasks := 0
			if o.ToRun {
				tasks = n.Parallelism
			}
			all.Go(func() { n.sound = preparer.Prepare(ctx, &n.Plan, tasks) })
		}
	}
	all.Wait()
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
