// Package house has the tests of rules that hold for the whole module. Those about imports are in .golangci.yml.
package house

import (
	"flag"
	"go/ast"
	"go/build"
	"go/doc"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"
)

const (
	root    = "../../.."
	listing = root + "/docs/go-api.txt"
	marker  = "Unstable:"
)

var update = flag.Bool("update", false, "rewrite docs/go-api.txt")

func TestThePromisedAPIIsAsListed(t *testing.T) {
	var lines []string
	for _, p := range publicPackages(t) {
		for _, entry := range p.entries {
			lines = append(lines, p.dir+": "+entry+"\n")
		}
	}
	got := []byte(strings.Join(lines, ""))
	if *update {
		if err := os.WriteFile(listing, got, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(listing)
	if err != nil {
		t.Fatal(err)
	}
	if changes := diff.Diff("promised", want, "exported", got); changes != nil {
		t.Errorf("%s\nA released line must stay. Promise a new one with make reference, or say %q in its comment.", changes, marker)
	}
}

// Were it otherwise, a change to something unstable would break a promise.
func TestThePromisedAPIMentionsOnlyPromisedTypes(t *testing.T) {
	packages, promised := publicPackages(t), map[string]bool{}
	for _, p := range packages {
		for _, name := range p.types {
			promised[path.Base(p.dir)+"."+name] = true
		}
	}
	standard := []string{"context", "io", "slog", "time"}
	typeName := regexp.MustCompile(`\b(?:(\w+)\.)?([A-Z]\w+)`)
	for _, p := range packages {
		for _, mention := range p.mentions {
			for _, match := range typeName.FindAllStringSubmatch(mention, -1) {
				if from := match[1]; from == "" && promised[path.Base(p.dir)+"."+match[2]] || promised[match[0]] || slices.Contains(standard, from) {
					continue
				}
				t.Errorf("%s promises %s, but %s is not promised", p.dir, mention, match[0])
			}
		}
	}
}

// A surface is what one package promises.
type surface struct {
	dir      string
	entries  []string // A line for each declaration, field and method.
	types    []string // The names that it declares.
	mentions []string // The types of the entries.
}

func publicPackages(t *testing.T) (all []*surface) {
	err := fs.WalkDir(os.DirFS(root), ".", func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() || dir == "." {
			return err
		} else if name := entry.Name(); name[0] == '.' || name == "internal" || name == "unstable" || name == "testdata" {
			return fs.SkipDir
		}
		if found, err := build.ImportDir(filepath.Join(root, dir), 0); err == nil && !found.IsCommand() {
			all = append(all, readSurface(t, dir, found))
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func readSurface(t *testing.T, dir string, found *build.Package) *surface {
	positions := token.NewFileSet()
	var files []*ast.File
	var comments []*ast.CommentGroup
	for _, name := range found.GoFiles {
		file, err := parser.ParseFile(positions, filepath.Join(found.Dir, name), nil, parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		files, comments = append(files, file), append(comments, file.Comments...)
	}
	p, err := doc.NewFromFiles(positions, files, dir)
	if err != nil {
		t.Fatal(err)
	}
	s := &surface{dir: dir}
	s.addValues(p.Consts, p.Vars)
	s.addFuncs(p.Funcs)
	for _, declared := range p.Types {
		if !strings.Contains(declared.Doc, marker) {
			s.addType(declared.Decl.Specs[0].(*ast.TypeSpec), comments)
			s.addFuncs(declared.Methods)
		}
		s.addValues(declared.Consts, declared.Vars)
		s.addFuncs(declared.Funcs)
	}
	return s
}

func (s *surface) add(lead string, of ast.Expr) {
	spelt := types.ExprString(of)
	s.entries, s.mentions = append(s.entries, lead+" "+spelt), append(s.mentions, spelt)
}

func (s *surface) addValues(constants, variables []*doc.Value) {
	for _, group := range slices.Concat(constants, variables) {
		for _, name := range group.Names {
			if !strings.Contains(group.Doc, marker) && token.IsExported(name) {
				s.entries = append(s.entries, group.Decl.Tok.String()+" "+name)
			}
		}
	}
}

func (s *surface) addFuncs(funcs []*doc.Func) {
	for _, f := range funcs {
		lead := ""
		if f.Recv != "" {
			lead = "(" + f.Recv + ")."
		}
		if !strings.Contains(f.Doc, marker) {
			s.add(lead+f.Name, f.Decl.Type)
		}
	}
}

func (s *surface) addType(spec *ast.TypeSpec, comments []*ast.CommentGroup) {
	name := spec.Name.Name
	s.types = append(s.types, name)
	var members *ast.FieldList
	switch body := spec.Type.(type) {
	case *ast.StructType:
		members, s.entries = body.Fields, append(s.entries, "type "+name+" struct")
	case *ast.InterfaceType:
		members, s.entries = body.Methods, append(s.entries, "type "+name+" interface")
	default:
		s.add("type "+name, body)
		return
	}
	for _, member := range members.List {
		if slices.ContainsFunc(comments, func(c *ast.CommentGroup) bool {
			coversRest := c.Pos() > members.Pos() && c.Pos() < member.Pos() && strings.Contains(c.Text(), marker+" the fields from here on")
			return coversRest || c == member.Doc && strings.Contains(c.Text(), marker)
		}) {
			continue
		}
		if member.Names == nil {
			s.add(name+" embeds", member.Type)
		}
		for _, memberName := range member.Names {
			s.add(name+"."+memberName.Name, member.Type)
		}
	}
}
