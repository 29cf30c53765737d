package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/tuple"
)

// NewWriter returns the definition of a write bolt.
func NewWriter() component.Definition { return new(writeDefinition) }

type writeDefinition struct {
	path, format  *option.Value
	unsoundFormat bool

	appender
	isStream bool // Standard output, a pipe or a device: what is written cannot be looked at again.
	plain    bool
	inputs   []component.Input
	first    atomic.Pointer[writer] // Its task says whether the run is stopping.
}

// A descriptor may lead to a file, but one that is the shell's: --fresh must not empty it.
var descriptorPattern = regexp.MustCompile(`^/dev/(std(out|err)|fd/\d+)$|^/proc/[^/]+/fd/\d+$`)

func (d *writeDefinition) Declare(spec *option.Spec) {
	spec.Name(&d.path, "path", `The file to append to, or "-" for standard output.`).Required().Tolerate(nil)
	spec.Name(&d.format, "format", "How records are written; by default as the extension says.").OneOf("jsonl", "lines").
		Tolerate(&d.unsoundFormat)
}

func (d *writeDefinition) Plan(plan *component.Plan) {
	d.inputs = plan.Inputs
	if d.planFormat(plan); d.path == nil {
		return
	}
	if compressionOf(d.path.Text) != nil {
		plan.Problem(d.path, "Leave out the ending.", "this version does not compress what it writes")
	}
	file, ok := planPlace(plan, d.path)
	if !ok {
		return
	}
	d.disk = file.connect(d.stopping)
	var info fs.FileInfo
	if file.isLocal() {
		info, _ = os.Stat(file.path) // What is wrong with it is reported at the start.
	}
	switch {
	case slices.Contains([]string{"-", "/dev/stdout", "/dev/fd/1"}, d.path.Text):
		d.isStream, plan.Prints, plan.Caveat = true, true, "may print a line again after a crash of the host"
	case info != nil && info.IsDir() || file.path == "/" || strings.HasSuffix(d.path.Text, "/"):
		plan.Problem(d.path, "Name a file inside it.", "%s is a folder", d.path)
	case info != nil && !info.Mode().IsRegular() || descriptorPattern.MatchString(file.String()):
		d.isStream, d.file, plan.Caveat = true, file, "may write a line again after a crash of the host"
	default:
		spelledOut := *d.path // So that two spellings of one file compare equal.
		spelledOut.Text = file.String()
		d.file, plan.Writes, plan.Accumulates = file, &spelledOut, true
	}
}

func (d *writeDefinition) stopping() bool {
	w := d.first.Load()
	return w != nil && w.task.Stopping()
}

func (d *writeDefinition) Close() error {
	if d.disk != nil {
		d.disk.Close()
	}
	return nil
}

func (d *writeDefinition) planFormat(plan *component.Plan) {
	var extension string
	if d.path != nil && !d.unsoundFormat && compressionOf(d.path.Text) == nil {
		extension = formatExtension(d.path.Text)
	}
	several := slices.IndexFunc(plan.Inputs, func(in component.Input) bool { return len(in.Fields) > 1 })
	switch {
	case d.format != nil:
		if d.plain = d.format.Text == "lines"; d.plain && several >= 0 {
			plan.Problem(d.format, `Use "jsonl", or emit one field.`, `"lines" writes a lone field, but %s emits %d`,
				plan.Inputs[several], len(plan.Inputs[several].Fields))
		}
	case extension == ".txt" || extension == ".log":
		if d.plain = several < 0; !d.plain {
			plan.Warn(d.path, `Add "format": "jsonl" to say so.`, "it writes JSON Lines, because its input has several fields")
		}
	case extension != ".jsonl" && slices.Contains(recordExtensions, extension):
		plan.Problem(d.path, `Write to a .jsonl file, or emit whole lines and add "format": "lines".`,
			"this version cannot write %s files", extension)
	}
}

func (d *writeDefinition) Reset(context.Context) error {
	if d.isStream {
		return nil
	}
	if err := d.disk.Truncate(d.file.path, 0); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (d *writeDefinition) OpenBolt(_ context.Context, task component.Task) (component.Bolt, error) {
	w := &writer{writeDefinition: d, task: task}
	for _, input := range d.inputs {
		w.keys = append(w.keys, jsonKeys(input.Fields))
	}
	switch d.file.String() {
	case "":
		w.stream = os.Stdout
		return w, nil
	case "/dev/stderr", "/dev/fd/2": // Opened anew, it and the log could write over each other.
		w.stream = os.Stderr
		return w, nil
	}
	// Opening now reports a wrong path before any input is taken.
	if d.isStream {
		var err error
		w.stream, err = os.OpenFile(d.file.path, os.O_WRONLY|os.O_APPEND, 0)
		return w, err
	} else if !d.first.CompareAndSwap(nil, w) {
		return w, nil
	}
	_, err := d.disk.Claim(d.file.path, false)
	return w, atStart(err)
}

// jsonKeys returns the text that goes before each field's value.
func jsonKeys(fields []string) (keys [][]byte) {
	for i, field := range fields {
		start := ","
		if i == 0 {
			start = ""
		}
		key, _ := tuple.AppendJSON([]byte(start), tuple.AppendText(nil, field), tuple.Display)
		keys = append(keys, append(key, ':'))
	}
	return keys
}

type writer struct {
	*writeDefinition
	task   component.Task
	keys   [][][]byte // By input.
	stream *os.File
	buffer []byte
}

func (w *writer) Process(_ context.Context, in tuple.Batch) error {
	w.buffer = w.buffer[:0]
	component.Steps(w.task, &in, func(row int) error {
		line, err := w.appendRecord(w.buffer, &in, row)
		if err == nil {
			w.buffer = append(line, '\n')
		}
		return err
	})
	if w.stream == nil {
		w.task.Post(w.buffer)
		return nil
	}
	_, err := w.stream.Write(w.buffer)
	return err
}

func (w *writer) appendRecord(dst []byte, in *tuple.Batch, row int) (_ []byte, err error) {
	if w.plain && in.Width() == 1 {
		return tuple.AppendPlain(dst, in.Value(row, 0))
	}
	dst = append(dst, '{')
	for field, key := range w.keys[in.Input] {
		if dst, err = tuple.AppendJSON(append(dst, key...), in.Value(row, field), tuple.Strict); err != nil {
			return nil, fmt.Errorf("field %q: %w", w.inputs[in.Input].Fields[field], err)
		}
	}
	return append(dst, '}'), nil
}

func (w *writer) Close() error {
	if w.stream == nil || w.stream == os.Stdout || w.stream == os.Stderr {
		return nil
	}
	return w.stream.Close()
}
