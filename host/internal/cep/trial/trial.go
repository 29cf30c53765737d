// Package trial runs a policy on JSON lines, with no topology around it.
package trial

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"log/slog"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/topohost/topohost/host/internal/cep/policy"
	"github.com/topohost/topohost/host/internal/siddhi/check"
	"github.com/topohost/topohost/host/internal/siddhi/run"
	"github.com/topohost/topohost/host/tuple"
)

const maxLineBytes = 16 << 20

// A Trial prints a line for each row, or with Alerts for each alert.
type Trial struct {
	Policy *policy.Policy
	Alerts bool
	Log    *slog.Logger

	machine       *run.Machine
	out           *bufio.Writer
	line, faults  int
	dropped       map[*check.Query]bool
	packed, shown []byte
}

// Run reports each line that it cannot use, and returns their number.
func (t *Trial) Run(in io.Reader, out io.Writer) (faults int, err error) {
	t.machine = run.New(t.Policy.App, rand.Text(), run.DefaultLimits, t)
	t.out, t.dropped = bufio.NewWriter(out), map[*check.Query]bool{}
	lines := bufio.NewScanner(transform.NewReader(flushing{in, t.out}, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(make([]byte, 64<<10), maxLineBytes)
	for t.line = 1; lines.Scan(); t.line++ {
		if line := bytes.TrimSpace(lines.Bytes()); len(line) == 0 {
			continue
		} else if err := t.take(line); err != nil {
			t.report(err)
		}
	}
	if err := t.out.Flush(); err != nil || lines.Err() == nil {
		return t.faults, err
	}
	return t.faults, fmt.Errorf("line %d, which may have up to %d MiB: %w", t.line, maxLineBytes>>20, lines.Err())
}

// flushing shows what there is before it waits for more input.
type flushing struct {
	in  io.Reader
	out *bufio.Writer
}

func (f flushing) Read(into []byte) (int, error) {
	if err := f.out.Flush(); err != nil {
		return 0, err
	}
	return f.in.Read(into)
}

func (t *Trial) report(fault error) {
	t.faults++
	t.Log.Warn(fmt.Sprintf("line %d: %v", t.line, fault))
}

func (t *Trial) print(object tuple.Value) {
	t.shown, _ = tuple.AppendJSON(t.shown[:0], object, tuple.Display) // Display never fails.
	_, _ = t.out.Write(append(t.shown, '\n'))                         // Flush returns the error too.
}

// Row is part of run.Listener, as are the rest.
func (t *Trial) Row(q *check.Query, row *run.Event) {
	if t.Alerts {
		return
	}
	t.packed = tuple.AppendText(tuple.AppendText(tuple.AppendMapHeader(t.packed[:0], 2), "stream"), q.Into.Name)
	t.packed = tuple.AppendListHeader(tuple.AppendText(t.packed, "values"), len(row.Values))
	for _, v := range row.Values {
		t.packed = v.AppendTuple(t.packed)
	}
	t.print(t.packed)
}

// Alert prints one.
func (t *Trial) Alert(q *check.Query, row *run.Event, causes []run.Cause) {
	if t.Alerts {
		t.packed = t.Policy.AppendAlert(t.packed[:0], t.machine.Now(), q, row, causes)
		t.print(policy.AppendAlertObject(nil, t.packed))
	}
}

// Suppressed prints nothing.
func (*Trial) Suppressed(*check.Query) {}

// Dropped warns once for each query.
func (t *Trial) Dropped(q *check.Query, _ int) {
	if !t.dropped[q] {
		t.dropped[q] = true
		t.Log.Warn(fmt.Sprintf("line %d: %s", t.line, policy.OverLimit(q, t.machine.Limits)))
	}
}

// Failed counts as a fault of the line in hand.
func (t *Trial) Failed(q *check.Query, cause error) {
	t.report(fmt.Errorf("query %q: %w", q.Name, cause))
}
