package multilang

import (
	"fmt"
	"slices"
	"strings"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
)

// A failure is a step that emitted nothing, and why.
type failure struct {
	cause, detail string
	rejected      bool // The tuple is known to be at fault.
	byHost        bool // The child took the step for a success.
}

// A stepReader turns the steps that a child sends into emits.
type stepReader struct {
	tuple.Reader
	task          component.Task
	streams       []component.Stream // With only the fields that the child gives.
	defaultStream int                // -1 if there is none.
	keptWidth     int
}

// A parent is the input tuple that a step belongs to. A tick or a spout's step has none.
type parent struct {
	in     *tuple.Batch
	row    int
	kept   []int // The fields of it that go in front of each emit, with -1 for null.
	origin tuple.Origin
}

func newStepReader(f *function, task component.Task) stepReader {
	r := stepReader{task: task, streams: f.streams, keptWidth: len(f.keptFields)}
	r.defaultStream = r.findStream(component.DefaultStream)
	return r
}

func (r *stepReader) findStream(name string) int {
	return slices.IndexFunc(r.streams, func(s component.Stream) bool { return s.Name == name })
}

// open starts on a "steps" message and returns how many it has.
func (r *stepReader) open(m message) int {
	r.Reader = tuple.NewReader(m.steps)
	return r.Open(tuple.List)
}

// step reads one step, and emits all of it or none. If Err is set afterwards, the message was malformed.
func (r *stepReader) step(p *parent) (f *failure) {
	if r.Peek() == tuple.Null {
		r.Next()
		return nil
	}
	r.task.Begin()
	var err error
	if r.Peek() == tuple.List {
		err = r.values(p, r.defaultStream, component.DefaultStream, 0)
	} else {
		f, err = r.longStep(p)
	}
	if err != nil {
		f = &failure{cause: err.Error(), byHost: true}
	}
	if f != nil || r.Err() != nil {
		r.task.Undo()
	}
	return f
}

func (r *stepReader) longStep(p *parent) (f *failure, err error) {
	var detail string
	for range r.Open(tuple.Map) {
		switch key := text(r.Next()); key {
		case "emit":
			for range r.Open(tuple.List) {
				if emitErr := r.emit(p); err == nil {
					err = emitErr
				}
			}
		case "reject", "fail":
			f = &failure{cause: text(r.Next()), rejected: key == "reject"}
		case "traceback":
			detail = text(r.Next())
		default:
			r.Next()
		}
	}
	if f != nil && detail != f.cause {
		f.detail = detail
	}
	return f, err
}

// emit reads a list of values, or a map that also says where they go.
func (r *stepReader) emit(p *parent) error {
	if r.Peek() == tuple.List {
		return r.values(p, r.defaultStream, component.DefaultStream, 0)
	}
	stream, taskID, values := component.DefaultStream, int64(0), tuple.Value(nil)
	for range r.Open(tuple.Map) {
		switch key, v := text(r.Next()), r.Next(); {
		case key == "stream":
			stream = text(v)
		case key == "task" && v.Kind() == tuple.Int:
			taskID, _ = v.Int()
		case key == "tuple" && v.Kind() == tuple.List:
			values = v
		}
	}
	if values == nil {
		return fmt.Errorf("it emitted on stream %q without a list of values", stream)
	}
	inner := *r
	inner.Reader = tuple.NewReader(values)
	return inner.values(p, r.findStream(stream), stream, int(taskID))
}

// values reads one tuple's list. It consumes the list even when it returns an error.
func (r *stepReader) values(p *parent, stream int, name string, taskID int) error {
	n := r.Open(tuple.List)
	out, err := r.builder(stream, name, taskID, n)
	if err != nil {
		for range n {
			r.Next()
		}
		return err
	}
	for i := range r.keptWidth {
		if p.in != nil && p.kept[i] >= 0 {
			out.Value(p.in.Value(p.row, p.kept[i]))
		} else {
			out.Null()
		}
	}
	if err := out.Read(&r.Reader, n); err != nil {
		return fmt.Errorf("it emitted a tuple in which %w", err)
	}
	// Kept fields are copied for each emit, so a small reply can make a large batch.
	if out.EncodedSize() > 4*maxMessageBytes {
		return fmt.Errorf("what it emits at once, with the kept fields, is over the limit of %d MiB", 4*maxMessageBytes>>20)
	}
	out.End(p.origin)
	return nil
}

func (r *stepReader) builder(stream int, name string, taskID, width int) (*tuple.Builder, error) {
	if stream < 0 {
		var names []string
		for _, s := range r.streams {
			names = append(names, s.Name)
		}
		return nil, fmt.Errorf("it emitted on stream %q, but its streams are %q", name, names)
	}
	if fields := r.streams[stream].Fields; len(fields) != width {
		hint := ""
		if width == 1 {
			hint = " (several values go in a tuple; a list is one value)"
		}
		return nil, fmt.Errorf("it emitted %d value(s) for the %d field(s) %s%s", width, len(fields), strings.Join(fields, ", "), hint)
	}
	return r.task.OutputTo(stream, taskID)
}
