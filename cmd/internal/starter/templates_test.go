package starter

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/topohost/topohost/examples"
)

func TestNothingThatARunLeavesInAnExampleCanBeEmbedded(t *testing.T) {
	patterns, err := exec.Command("go", "list", "-f", `{{join .EmbedPatterns "\n"}}`, "../../../examples").Output()
	if err != nil {
		t.Fatal(err)
	}
	for _, pattern := range strings.Fields(string(patterns)) {
		if info, err := fs.Stat(examples.Templates, pattern); err != nil || info.IsDir() {
			t.Errorf("%s is embedded, and is not the name of one file", pattern)
		}
		name, within, _ := strings.Cut(pattern, "/")
		at := slices.IndexFunc(Templates, func(template Template) bool { return template.Name == name })
		if at < 0 || slices.Contains(Templates[at].Outputs, within) {
			t.Errorf("%s is embedded, and is not a template's source", pattern)
		}
	}
}

func TestAWriteThatFailsLeavesNothingBehind(t *testing.T) {
	parent := t.TempDir()
	// The first folder can be made, and the second has too long a name.
	_, err := Templates[0].Write(filepath.Join(parent, "new", strings.Repeat("x", 300)), nil)
	if left, _ := os.ReadDir(parent); err == nil || len(left) > 0 {
		t.Errorf("got error %v, and left %v", err, left)
	}
}
