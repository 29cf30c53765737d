// Package convert turns a Flux file or a streamparse project into a topology.
//
// Both are read into a design, in Storm's terms, and the design is assembled into
// the values that a topology file would hold. Every value keeps its place in the
// user's own files, so the loader's problems point there too. Whatever would change
// results is carried over, or else reported.
package convert

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/topohost/topohost/host/internal/topology"
	"github.com/topohost/topohost/host/option"
)

// Flags are host.StormOptions.
type Flags struct {
	Filter      string
	EnvFilter   bool
	Resources   string
	Topology    string
	Environment string
	Config      []string
}

// A Request says what to read.
type Request struct {
	Flags

	Path string
	Set  map[string]string
}

type format string

const (
	native      format = "a topology file"
	flux        format = "a Flux file"
	streamparse format = "a streamparse project"
)

// Open returns the topology that r names, in whichever format it is.
func Open(ctx context.Context, r Request) (*topology.Source, error) {
	return open(r, func(c *converter) { c.convert(ctx) })
}

// Identify is Open for a caller that needs only the name and folder. It runs none of the user's code.
func Identify(r Request) (*topology.Source, error) {
	return open(r, func(c *converter) {
		var name *option.Value
		if c.format == flux {
			if d := c.readFlux(); d != nil {
				name = d.name
			}
		} else if p := c.findProject(); p != nil {
			name = p.name
		}
		if name != nil {
			c.Root = object(name)
			put(c.Root, "name", name)
		}
	})
}

func open(r Request, read func(*converter)) (*topology.Source, error) {
	c, err := newConverter(r)
	if err != nil {
		return nil, err
	}
	if c.format == native {
		return topology.Open(r.Path, r.Set)
	}
	read(c)
	return &c.Source, nil
}

type converter struct {
	topology.Source
	Request

	format  format
	workDir string
	home    string // The folder that the topology's paths are written for, when importing.

	// unquoted has the YAML scalars whose type depends on where they are used.
	unquoted map[*option.Value]bool
	// budget is what is left of the limits on all YAML, with its aliases expanded.
	budget struct{ values, bytes int }
	// fromEnv has the places that --env-filter filled.
	fromEnv []envUse
	// spelling has the text to save for a value that depends on the environment.
	spelling map[*option.Value]string
	// gaps says what stands in for each value that only Java can run. Each has been reported as one problem.
	gaps map[*option.Value]string
}

func newConverter(r Request) (*converter, error) {
	workDir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	c := &converter{
		Source: topology.Source{Reporter: option.NewReporter(), Converted: true}, Request: r,
		format: detect(r.Path), workDir: workDir,
		unquoted: map[*option.Value]bool{}, spelling: map[*option.Value]string{}, gaps: map[*option.Value]string{},
	}
	c.budget.values, c.budget.bytes = maxValues, maxExpandedBytes
	if _, err := os.Stat(r.Path); err != nil && c.format == native {
		hint := ""
		if folder := filepath.Dir(r.Path); isProject(folder) {
			hint = fmt.Sprintf("\n  For the streamparse project there, give its folder, %q, in place of the file.", folder)
		} else if r.Path == "topology.json" {
			hint = "\n  Go to the project's folder, or write a project here with: topohost init"
		}
		return nil, topology.Errorf("cannot read the topology: open %s: %v%s", r.Path, errors.Unwrap(err), hint)
	}
	return c, c.checkFlags()
}

func detect(path string) format {
	info, err := os.Stat(path)
	switch extension := strings.ToLower(filepath.Ext(path)); {
	case err == nil && info.IsDir(), extension == ".py":
		return streamparse
	case extension == ".yaml", extension == ".yml":
		return flux
	case err == nil && info.Mode().IsRegular() && isProjectConfig(path): // A pipe could not be read again.
		return streamparse
	}
	return native
}

func (c *converter) checkFlags() error {
	var problems []string
	check := func(flag string, given bool, formats ...format) {
		if given && !slices.Contains(formats, c.format) {
			problems = append(problems, fmt.Sprintf("%s does not apply to %s, which is %s", flag, c.Path, c.format))
		}
	}
	check("--filter", c.Filter != "", flux)
	check("--env-filter", c.EnvFilter, flux)
	check("--resources", c.Resources != "", flux)
	check("--topology", c.Topology != "", streamparse)
	check("--environment", c.Environment != "", streamparse)
	check("--option", len(c.Config) > 0, flux, streamparse)
	check("--set", len(c.Set) > 0, native, flux)
	if len(problems) > 0 {
		return &topology.Error{Problems: problems}
	}
	return nil
}

func (c *converter) convert(ctx context.Context) {
	var d *design
	if c.format == flux {
		d = c.readFlux()
	} else {
		d = c.readProject(ctx)
	}
	if d != nil {
		c.Root = c.assemble(d)
	}
}

// addFile makes text available for problems to quote.
func (c *converter) addFile(path string, text []byte) topology.File {
	file := topology.File{Path: path, Text: text}
	if len(c.Files) > 0 {
		last := c.Files[len(c.Files)-1]
		file.Start = last.Start + len(last.Text) + 1
	}
	c.Files = append(c.Files, file)
	return file
}

// readFile adds a file, or blames at for its absence. Without at, it is the first file.
func (c *converter) readFile(path string, at *option.Value, hint string) (file topology.File, ok bool) {
	text, err := readLines(path)
	if err != nil {
		if len(c.Files) == 0 {
			c.addFile(path, nil)
		}
		c.Problem(at, hint, "cannot read the file: %v", err)
		return file, false
	}
	return c.addFile(path, text), true
}

// readLines returns a text file in which every line ends in LF.
func readLines(path string) ([]byte, error) {
	text, err := topology.ReadText(path)
	return []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))), err
}

func (c *converter) absolute(path string) string {
	return (&option.Value{Text: path, Base: c.workDir}).Path()
}

func exists(path ...string) bool {
	_, err := os.Stat(filepath.Join(path...))
	return err == nil
}
