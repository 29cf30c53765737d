package tuple

import (
	"slices"
	"unicode/utf8"
)

// A Builder assembles batches. Append a tuple's values in order, then End it.
type Builder struct {
	batch Batch
	slack int // How many batches in a row have used little of the buffers.
}

// NewBuilder returns a builder of tuples with width fields.
func NewBuilder(width int) *Builder {
	return &Builder{batch: Batch{width: width}}
}

// Len returns the number of finished tuples.
func (b *Builder) Len() int { return b.batch.Len() }

// Origin returns where a finished tuple came from.
func (b *Builder) Origin(row int) Origin { return b.batch.Origin(row) }

// EncodedSize returns the bytes of the values appended so far.
func (b *Builder) EncodedSize() int { return len(b.batch.data) }

// Value appends v, which must come from a Batch or an Append function.
func (b *Builder) Value(v Value) { b.close(append(b.open(), v...)) }

// Text appends UTF-8 text.
func (b *Builder) Text(text []byte) { b.close(AppendText(b.open(), text)) }

// Int appends a whole number.
func (b *Builder) Int(n int64) { b.close(AppendInt(b.open(), n)) }

// Null appends null.
func (b *Builder) Null() { b.close(AppendNull(b.open())) }

// Read appends the next n values of r, which may come from outside. If one is
// not allowed in a tuple it still consumes all n, and returns why.
func (b *Builder) Read(r *Reader, n int) (err error) {
	data := b.open()
	input, bounds, size := r.data, b.batch.bounds, 0
	for range n {
		// Short text is most of all data, and this loop sees every value that a subprocess emits.
		if size < len(input) && input[size]&0xe0 == codeFixText {
			start := size + 1
			if size = start + int(input[size]&0x1f); size <= len(input) && !startsASCII(input[start:], size-start) && !utf8.Valid(input[start:size]) {
				err = errText
			}
		} else {
			r.data = input[min(size, len(input)):]
			v := r.Next()
			if v.Kind() == Text && !utf8.Valid(v.Content()) {
				err = errText
			} else if v.Kind() >= List && err == nil {
				err = v.Check()
			}
			size += len(v)
		}
		bounds = append(bounds, uint32(len(data)+size))
	}
	if size > len(input) || r.err != nil {
		r.fail(errMalformed)
		return r.err
	}
	r.data = input[size:]
	b.batch.data, b.batch.bounds = append(data, input[:size]...), bounds
	return err
}

// End finishes the tuple whose values were just appended.
func (b *Builder) End(origin Origin) {
	b.open()
	b.batch.origins.add(origin)
	if len(b.batch.bounds) != b.Len()*b.batch.width+1 {
		panic("tuple: a tuple was ended with the wrong number of values")
	}
}

// Copy appends the tuples of from between rows start and end.
func (b *Builder) Copy(from *Batch, start, end int) {
	bounds := from.bounds[start*from.width : end*from.width+1]
	data := b.open()
	shift := uint32(len(data)) - bounds[0]
	for _, bound := range bounds[1:] {
		b.batch.bounds = append(b.batch.bounds, bound+shift)
	}
	b.batch.data = append(data, from.data[bounds[0]:bounds[len(bounds)-1]]...)
	for row := start; row < end; row++ {
		b.batch.origins.add(from.Origin(row))
	}
}

// Truncate drops everything after the first rows tuples, an unfinished one included.
//
// Unstable: it is for the host itself.
func (b *Builder) Truncate(rows int) {
	if b.batch.bounds != nil {
		b.batch = b.batch.Slice(0, rows)
		b.batch.data = b.batch.data[:b.batch.bounds[len(b.batch.bounds)-1]]
	}
}

// Take returns the finished tuples and empties the builder.
//
// They are a copy of just their size, which is how queues count them. That costs no more than
// clearing new buffers would, and the builder's own stay in the processor's cache and seldom grow.
func (b *Builder) Take() Batch {
	own := &b.batch
	batch := Batch{width: own.width}
	if own.bounds == nil {
		return batch
	} else if own.Len() > 0 {
		batch.data, batch.bounds = slices.Clone(own.data), slices.Clone(own.bounds)
		batch.origins = origins{slices.Clone(own.origins.runs), slices.Clone(own.origins.rows)}
	}

	const mostKeptBytes, mostSlack = 2 << 20, 64
	room := cap(own.data) + 4*cap(own.bounds) + 8*cap(own.origins.rows)
	if b.slack++; 8*batch.Size() > room {
		b.slack = 0
	}
	if room > mostKeptBytes || b.slack > mostSlack {
		*b = Builder{batch: Batch{width: own.width}}
	} else {
		clear(own.origins.runs)
		own.data, own.bounds, own.origins = own.data[:0], own.bounds[:1], origins{own.origins.runs[:0], own.origins.rows[:0]}
	}
	return batch
}

// open returns the values so far. A builder that is never used holds no memory.
func (b *Builder) open() []byte {
	if b.batch.bounds == nil {
		b.batch.bounds = make([]uint32, 1, 1+b.batch.width)
	}
	return b.batch.data
}

func (b *Builder) close(data []byte) {
	b.batch.data = data
	b.batch.bounds = append(b.batch.bounds, uint32(len(data)))
}

// Join returns the tuples of batches, which have the same fields and input, as one batch.
//
// Unstable: it is for the host itself.
func Join(batches []Batch) Batch {
	rows, bytes := 0, 0
	for _, batch := range batches {
		rows += batch.Len()
		bytes += int(batch.bounds[len(batch.bounds)-1] - batch.bounds[0])
	}
	first := &batches[0]
	b := Builder{batch: Batch{
		Input: first.Input, Sender: first.Sender, width: first.width, edges: joinEdges(batches, rows),
		data: make([]byte, 0, bytes), bounds: make([]uint32, 1, 1+rows*first.width), origins: origins{rows: make([]rowOrigin, 0, rows)},
	}}
	for i := range batches {
		b.Copy(&batches[i], 0, batches[i].Len())
	}
	return b.batch
}
