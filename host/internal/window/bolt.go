package window

import (
	"context"
	"slices"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/eventtime"
)

// A scheme is a kind of window.
type scheme interface {
	// file puts a tuple in bolt.filed, unless it is late. key is its own to extend.
	file(key []byte, row int, at int64) (inTime bool)
	// settle adds what has been filed to its windows.
	settle()
}

type bolt struct {
	*Options
	task     component.Task
	timed    component.TimedTask // Nil if the plan has no Timing.
	contents Contents
	scheme   scheme
	store    store
	finishing

	in    tuple.Batch
	now   int64   // The watermark or the clock, for the whole batch.
	times []int64 // By row.
	filed groups  // Of rows.

	head       head
	key, spare []byte
	rows       []int32
	labels     [2]Label
}

// Open returns the bolt of one task.
func (o *Options) Open(task component.Task, contents Contents) component.Bolt {
	b := &bolt{Options: o, task: task, contents: contents, store: store{state: task.State()}}
	if o.hasTimers() {
		b.timed = task.(component.TimedTask)
	}
	switch o.kind {
	case whole:
		if b.scheme = (unwindowed{b}); o.emit == Final && !task.Once() && !o.mentioned.Swap(true) {
			task.Log().Warn(`with "emit": "final" and no window, it emits only at the end of a run with --once`)
		}
	case byTime:
		edges, _ := o.Edges()
		b.scheme = &timeWindows{bolt: b, edges: edges}
	case bySession:
		b.scheme = &sessions{bolt: b, gap: o.gap.Milliseconds()}
	case byCount:
		b.scheme = countWindows{b}
	}
	return b
}

func (b *bolt) Process(_ context.Context, in tuple.Batch) error {
	b.in, b.times = in, slices.Grow(b.times[:0], in.Len())[:in.Len()]
	if b.now = b.task.Now().UnixMilli(); b.timed != nil {
		b.now = b.timed.Time()
	}
	b.filed.reset()
	b.contents.Start(&b.in)
	for row := range in.Len() {
		if err := b.read(row); err != nil {
			b.task.Reject(component.Letter{In: in.Slice(row, row+1), Cause: err.Error()})
		}
	}
	b.scheme.settle()
	b.in = tuple.Batch{}
	return b.store.err
}

func (b *bolt) read(row int) (err error) {
	var at int64
	switch {
	case b.kind == whole || b.kind == byCount:
	case b.Time == nil:
		at = b.now
	case b.closes:
		at, err = b.Read(b.timed, &b.in, row)
	default:
		at, err = b.Parse(&b.in, row)
	}
	if err == nil {
		err = b.contents.Read(row, at)
	}
	if err != nil {
		return err
	}
	b.times[row], b.key = at, b.in.Key(b.key, row, b.byAt[b.in.Input])
	if b.key = slices.Grow(b.key, 2*(1+idBytes)); !b.scheme.file(b.key, row, at) {
		return b.late.Divert(b.timed, &b.in, row, at)
	}
	return nil
}

// load reads the head of a key's window into h.
func (b *bolt) load(h *head, owner []byte, id int64) {
	if h.key = appendID(append(h.key[:0], owner...), headTag, id); b.Partial {
		h.decode(nil)
	} else {
		h.decode(b.store.get(h.key))
	}
}

func (b *bolt) stored(h *head) Stored { return Stored{Place{store: &b.store, head: h.key}, h.summary} }

// add puts rows in a window, and emits its running value.
func (b *bolt) add(h *head, rows []int32) {
	h.summary, b.spare = b.contents.Add(b.spare[:0], b.stored(h), rows), h.summary
	h.tuples += int64(len(rows))
	if h.emitted = false; b.emit == Running {
		b.show(h, b.in.Origin(int(rows[len(rows)-1])))
	}
}

func (b *bolt) save(h *head) {
	if !b.Partial {
		b.spare = h.encode(b.spare[:0])
		b.store.set(h.key, b.spare)
	}
}

// show emits a window, unless it has been emitted as it stands.
func (b *bolt) show(h *head, origin tuple.Origin) {
	if h.emitted {
		return
	}
	out := b.task.Output(0)
	for key := b.stored(h).Key(); key.Len() > 0; {
		out.Value(key.Next())
	}
	if b.kind != whole {
		b.showEdge(out, &b.labels[0], h.start)
	}
	if b.emitsEnd() {
		b.showEdge(out, &b.labels[1], h.end)
	}
	b.contents.Emit(out, b.stored(h))
	out.End(origin)
	h.emitted = true
}

func (b *bolt) showEdge(out *tuple.Builder, label *Label, edge int64) {
	if b.kind == byCount {
		out.Int(edge)
	} else {
		out.Text(label.Of(edge))
	}
}

func (b *bolt) free(h *head) {
	b.contents.Free(b.stored(h))
	b.store.set(h.key, nil)
}

// A Label spells times, and remembers the last.
type Label struct {
	at   int64
	text []byte
}

// Of returns text that is valid until the next call.
func (l *Label) Of(at int64) []byte {
	if l.text == nil || at != l.at {
		l.at, l.text = at, eventtime.AppendLabel(l.text[:0], at)
	}
	return l.text
}

// unwindowed keeps all of a key's tuples together.
type unwindowed struct{ *bolt }

func (u unwindowed) file(key []byte, row int, _ int64) bool {
	u.filed.add(key, row)
	return true
}

func (u unwindowed) settle() {
	for n := range u.filed.Len() {
		u.rows = u.filed.items(u.rows[:0], n)
		if u.load(&u.head, u.filed.Key(n), 0); u.head.tuples == 0 && u.timed != nil {
			u.timed.SetTimer(component.Timer{At: endOfTime, Key: u.head.key})
		}
		u.add(&u.head, u.rows)
		u.save(&u.head)
	}
}
