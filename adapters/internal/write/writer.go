package write

import (
	"context"
	"os"
	"slices"

	"github.com/topohost/topohost/adapters/internal/encode"
	"github.com/topohost/topohost/adapters/internal/sink"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
)

// A writer is one task of a write bolt. It encodes rows, and leaves the files to its definition.
type writer struct {
	*definition
	task    component.Task
	layouts []rowLayout // By input.
	stream  *os.File
	marked  bool
	namer   *namer // For a path with times or fields.

	buffer, sortKey, row []byte
}

// A rowLayout makes rows of the tuples of one input.
type rowLayout struct {
	*encode.Encoder
	row    []tuple.Value // A column that the input lacks stays null.
	places []fieldPlace
}

// A fieldPlace says which column a field goes to.
type fieldPlace struct{ field, column int }

func newWriter(d *definition, task component.Task) *writer {
	w := &writer{definition: d, task: task}
	if d.paths != nil {
		w.namer = newNamer(d.paths)
	}
	for _, input := range d.inputs {
		format := d.format
		if d.sink.IsText() && format.Kind != encode.CSV { // Each line can have fields of its own.
			format.Columns = d.written(input)
		}
		layout := rowLayout{Encoder: encode.NewEncoder(format), row: slices.Repeat([]tuple.Value{tuple.NullValue}, len(format.Columns))}
		for field, name := range input.Fields {
			if column := slices.Index(format.Columns, name); column >= 0 {
				layout.places = append(layout.places, fieldPlace{field, column})
			}
		}
		w.layouts = append(w.layouts, layout)
	}
	return w
}

func (w *writer) openStream() (err error) {
	switch w.file.String() {
	case "":
		w.stream = os.Stdout
	case "/dev/stderr", "/dev/fd/2": // Opened anew, it and the log could write over each other.
		w.stream = os.Stderr
	default:
		w.stream, err = os.OpenFile(w.file.Path, os.O_WRONLY|os.O_APPEND, 0)
	}
	if header := w.format.Header(); err == nil && header != nil {
		w.streamHeader.Do(func() { _, err = w.stream.Write(header) })
	}
	return err
}

func (w *writer) Process(_ context.Context, in tuple.Batch) error {
	if w.buffer = w.buffer[:0]; w.namer != nil {
		w.postNamed(&in)
		return nil
	}
	component.Steps(w.task, &in, func(row int) error {
		extended, err := w.appendRow(w.buffer, &in, row)
		if err == nil {
			w.buffer = extended
		}
		return err
	})
	if w.stream != nil {
		_, err := w.stream.Write(w.buffer)
		return err
	}
	w.task.Post(w.buffer)
	if w.sink.IsText() {
		w.suggestBOM(w.task.Log(), w.buffer)
	}
	if w.sink.Keyed && !w.marked && len(w.buffer) > 0 {
		w.marked = true
		return w.markState()
	}
	return nil
}

// postNamed posts each row with the name of its file.
func (w *writer) postNamed(in *tuple.Batch) {
	now := w.task.Now()
	component.Steps(w.task, in, func(row int) error {
		name, err := w.namer.name(in, row, now)
		if err == nil {
			w.row, err = w.appendRow(w.row[:0], in, row)
		}
		if err == nil {
			w.buffer = sink.AppendNamed(w.buffer, name, w.row)
			w.suggestBOM(w.task.Log(), w.row)
		}
		return err
	})
	w.task.Post(w.buffer)
}

func (w *writer) appendRow(dst []byte, in *tuple.Batch, row int) ([]byte, error) {
	layout := &w.layouts[in.Input]
	for _, at := range layout.places {
		layout.row[at.column] = in.Value(row, at.field)
	}
	if w.sink.IsText() {
		return layout.AppendRow(dst, layout.row)
	}
	text, err := layout.Check(layout.row)
	if !w.sink.Keyed {
		return sink.AppendRow(dst, layout.row), err
	}
	w.suggestBOM(w.task.Log(), text)
	w.sortKey = sink.AppendSortKey(w.sortKey[:0], in, row, w.keyAt[in.Input])
	return sink.AppendKeyed(dst, w.sortKey, layout.row), err
}

// markState stands for the rows, which are in the component's folder: only a component with state has its shape checked.
func (w *writer) markState() error {
	for name := "rows"; ; name += "." {
		if key := tuple.TextKey(name); w.task.Owns(key) {
			return w.task.State().Set(key, tuple.AppendText(nil, "in the file"))
		}
	}
}

func (w *writer) Close() error {
	if w.stream == nil || w.stream == os.Stdout || w.stream == os.Stderr {
		return nil
	}
	return w.stream.Close()
}
