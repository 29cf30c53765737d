package write

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/topohost/topohost/adapters/internal/filesystem"
	"github.com/topohost/topohost/adapters/internal/place"
)

func TestADeliveryIsFinishedWhereverItWasCutShort(t *testing.T) {
	const earlier, data = "fig\n", "plum\npear\n"
	for name, c := range map[string]struct{ found, want string }{
		"not begun":        {earlier, earlier + data},
		"in a line":        {earlier + "plum\npe", earlier + data},
		"finished":         {earlier + data, earlier + data},
		"by a power cut":   {earlier + "pl\x00\x00\x00pea", earlier + data},
		"then appended to": {earlier + data + "mine\n", earlier + data + "mine\n"},
		"then rewritten":   {"something else\n", "something else\n" + data},
		"then emptied":     {"", data},
	} {
		path := filepath.Join(t.TempDir(), "out")
		a := appender{file: place.Place{Path: path}, disk: filesystem.Local}
		must(t, os.WriteFile(path, []byte(earlier), 0o666))
		mark, err := a.Mark(t.Context(), nil)
		must(t, err)
		must(t, os.WriteFile(path, []byte(c.found), 0o666))
		must(t, a.Deliver(t.Context(), mark, []byte(data)))
		if got, _ := os.ReadFile(path); string(got) != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAnotherKindOfBoltsOutputIsNotAppended(t *testing.T) {
	a := appender{file: place.Place{Path: filepath.Join(t.TempDir(), "out")}, disk: filesystem.Local}
	if err := a.Deliver(t.Context(), []byte("\x81\xa5table\xa1t"), []byte("rows")); err == nil || !strings.Contains(err.Error(), "another kind of bolt") {
		t.Errorf("got %v", err)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
