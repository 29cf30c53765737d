package topology

import (
	"fmt"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/topohost/topohost/host/internal/secret"
	"github.com/topohost/topohost/host/option"
)

const maxFileBytes = 1 << 20

// A Source is a topology as values, and the files that they point into. Open
// makes one of a topology file; a converter builds one from files of other kinds.
type Source struct {
	option.Reporter

	Files []File
	Root  *option.Value // Nil if there is none, for a reason already reported.
	Dir   string        // The folder that its subprocesses and its state start from.
	// Converted says that warnings may explain errors, and so are listed with them.
	Converted bool

	variables *variables
}

// A File is the text of one file. The places of its values count from Start.
type File struct {
	Path  string
	Text  []byte
	Start int
}

// Open reads the topology file in path and fills in its variables.
func Open(path string, set map[string]string) (*Source, error) {
	text, err := ReadText(path)
	if err != nil {
		return nil, Errorf("cannot read the topology: %v", err)
	}
	workDir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	s := &Source{Reporter: option.NewReporter(), Files: []File{{Path: path, Text: text}}}
	s.Dir = (&option.Value{Text: filepath.Dir(path), Base: workDir}).Path()
	s.variables = &variables{set: set, fileDir: s.Dir, workDir: workDir, used: map[string]bool{}}
	if s.Root = parse(s.Reporter, text, s.variables); s.Root != nil && s.Root.Kind != option.Object {
		s.Problem(s.Root, `Start with {"name": …, "spouts": {…}, "bolts": {…}}.`, "a topology is an object, not %s", s.Root)
		s.Root = nil
	}
	return s, nil
}

// ReadText returns a file of limited size, without its byte order mark.
func ReadText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	decoded := transform.NewReader(file, unicode.BOMOverride(transform.Nop))
	text, err := io.ReadAll(io.LimitReader(decoded, maxFileBytes+1))
	if err == nil && len(text) > maxFileBytes {
		return nil, fmt.Errorf("%s is larger than 1 MiB, the limit for a topology file", path)
	}
	return text, err
}

// learnSecrets must come before anything is said of the source.
func (s *Source) learnSecrets() {
	if secret.Learn(s.Root); s.Root == nil {
		for _, file := range s.Files {
			secret.LearnSource(file.Text)
		}
	}
}
