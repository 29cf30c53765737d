package posted

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// A Progress notes how many of a delivery's tuples are done, to spare a server that cannot tell repeats from them after a crash.
// That need not be durable, or even succeed. Note none past a refusal, which the next run has to meet again to make its dead letter.
type Progress struct {
	Folder   string // Task.Folder.
	Delivery string // One line that names it.
}

func (p Progress) path() string { return filepath.Join(p.Folder, "progress") }

// Note writes over the last note, so that there is no moment with none.
func (p Progress) Note(done int) {
	if file, err := os.OpenFile(p.path(), os.O_WRONLY|os.O_CREATE, 0o600); err == nil {
		_, _ = fmt.Fprintf(file, "%s %020d\n", p.Delivery, done)
		_ = file.Close()
	}
}

// Done returns what was last noted of the delivery, or 0.
func (p Progress) Done() (done int) {
	noted, _ := os.ReadFile(p.path()) // Without it, all is sent again.
	if count, is := strings.CutPrefix(string(noted), p.Delivery+" "); is {
		_, _ = fmt.Sscanf(count, "%d\n", &done)
	}
	return done
}
