package shell_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/topohost/topohost/host/unstable/shell"
)

func TestAShellReadsBackWhatWasJoined(t *testing.T) {
	args := []string{"{print $1}", "$HOME", "*", "a;b", "~", "", "it's", `"\n"`, "two\nlines", "--n=1", "größe.py"}
	got, err := exec.Command("sh", "-c", shell.Join(append([]string{"printf", "%s|"}, args...))).Output()
	if want := strings.Join(args, "|") + "|"; err != nil || string(got) != want {
		t.Errorf("got %q and %v, want %q", got, err, want)
	}
}

func TestPlainWordsStayBare(t *testing.T) {
	if got, want := shell.Join([]string{"a=b", "./it.py:f", "--n=1"}), "'a=b' ./it.py:f --n=1"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
