package tuple

import (
	"strconv"
	"unicode/utf8"

	"github.com/topohost/topohost/host/unstable/acker"
)

// A Source is where a run of tuples entered the topology.
type Source struct {
	Spout string
	File  string // Empty unless the spout reads files.
	// Place is for other sources with parts. It goes in front of an Origin's Line, as in "topic orders, partition 3, offset".
	Place string
	// Task is the index of a spout's task whose input has no parts. It tells such sources apart between hosts.
	Task int
	// Replayed says that the tuples were dead letters, so it says nothing of a bolt if they fail.
	Replayed bool
}

// An Origin is the input record that a tuple descends from. Tuples made on a tick have none.
type Origin struct {
	Source *Source
	Line   int64 // The line of the file, or the number of the spout's tuple, from 1.
	// Tree is nil where checkpoints cover the tuple. Passing an Origin on anchors the new tuple to the old.
	//
	// Unstable: it is for the host itself.
	Tree *acker.Tree
}

// Replayed reports whether the tuple descends from a dead letter.
func (o Origin) Replayed() bool { return o.Source != nil && o.Source.Replayed }

// String names the place, or returns "" if there is none.
func (o Origin) String() string {
	switch line := strconv.FormatInt(o.Line, 10); {
	case o.Source == nil || o.Source.Spout == "" && o.Source.File == "":
		return ""
	case o.Source.File != "":
		return o.Source.File + ":" + line
	case o.Source.Place != "":
		return o.Source.Place + " " + line
	default:
		return "tuple " + line + " of " + o.Source.Spout
	}
}

// A Batch is a sequence of tuples with the same fields. It is immutable, so it
// can be shared, sliced and kept.
type Batch struct {
	// Input says which of the receiving bolt's inputs the batch arrived on.
	Input int
	// Sender is the ID of the task that it came from.
	Sender int

	width   int
	data    []byte
	bounds  []uint32 // Value i is data[bounds[i]:bounds[i+1]], counting row by row.
	origins []Origin
	edges   []uint64 // By row, if any tuple is in a tree.
}

// Len returns the number of tuples.
func (b *Batch) Len() int { return len(b.origins) }

// Size returns the memory that the tuples take, in bytes.
func (b *Batch) Size() int {
	if len(b.origins) == 0 {
		return 0
	}
	const boundSize, originSize = 4, 24
	return int(b.bounds[len(b.bounds)-1]-b.bounds[0]) + boundSize*len(b.bounds) + originSize*len(b.origins)
}

// Value returns one field of one tuple.
func (b *Batch) Value(row, field int) Value {
	i := row*b.width + field
	start, end := b.bounds[i], b.bounds[i+1]
	return b.data[start:end:end]
}

// Row returns all the values of one tuple, as Builder.Read takes them.
func (b *Batch) Row(row int) []byte { return b.data[b.bounds[row*b.width]:b.bounds[(row+1)*b.width]] }

// Origin returns where a tuple came from.
func (b *Batch) Origin(row int) Origin { return b.origins[row] }

// Slice returns the tuples from row from up to row to, without copying.
func (b *Batch) Slice(from, to int) Batch {
	slice := *b
	slice.bounds = b.bounds[from*b.width : to*b.width+1]
	slice.origins = b.origins[from:to]
	if b.edges != nil {
		slice.edges = b.edges[from:to]
	}
	return slice
}

// Width returns the number of fields in each tuple.
func (b *Batch) Width() int { return b.width }

// A Builder assembles batches. Append a tuple's values in order, then End it.
type Builder struct {
	batch Batch
	// The sizes of the last batch, which predict those of the next.
	lastRows, lastBytes int
}

// NewBuilder returns a builder of tuples with width fields.
func NewBuilder(width int) *Builder {
	return &Builder{batch: Batch{width: width}}
}

// Len returns the number of finished tuples.
func (b *Builder) Len() int { return b.batch.Len() }

// Origin returns where a finished tuple came from.
func (b *Builder) Origin(row int) Origin { return b.batch.origins[row] }

// Bytes returns the encoded size of the values appended so far.
func (b *Builder) Bytes() int { return len(b.batch.data) }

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
	b.batch.origins = append(b.batch.origins, origin)
	if len(b.batch.bounds) != len(b.batch.origins)*b.batch.width+1 {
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
	b.batch.origins = append(b.batch.origins, from.origins[start:end]...)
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
func (b *Builder) Take() Batch {
	batch := b.batch
	b.batch = Batch{width: batch.width}
	b.lastRows, b.lastBytes = batch.Len(), len(batch.data)
	// Queues count a batch by its Size, so one far smaller than predicted must not keep its buffers.
	if cap(batch.data) > 4*len(batch.data)+1024 && batch.Len() > 0 {
		exact := Builder{batch: b.batch}
		exact.Copy(&batch, 0, batch.Len())
		return exact.batch
	}
	return batch
}

// open allocates at the first value, so that an idle builder holds no memory.
func (b *Builder) open() []byte {
	if b.batch.bounds == nil {
		b.allocate()
	}
	return b.batch.data
}

func (b *Builder) allocate() {
	const mostPredicted = 1 << 20
	rows, bytes := b.lastRows+b.lastRows/8, min(b.lastBytes+b.lastBytes/8, mostPredicted)
	b.batch.data = make([]byte, 0, bytes)
	b.batch.bounds = make([]uint32, 1, 1+min(rows*b.batch.width, mostPredicted))
	b.batch.origins = make([]Origin, 0, min(rows, mostPredicted))
}

func (b *Builder) close(data []byte) {
	b.batch.data = data
	b.batch.bounds = append(b.batch.bounds, uint32(len(data)))
}

// Join returns the tuples of batches, which have the same fields and input, as one batch.
//
// Unstable: it is for the host itself.
func Join(batches []Batch) Batch {
	b := Builder{batch: Batch{Input: batches[0].Input, Sender: batches[0].Sender, width: batches[0].width}}
	for _, batch := range batches {
		b.lastRows += batch.Len()
		b.lastBytes += int(batch.bounds[len(batch.bounds)-1] - batch.bounds[0])
	}
	for i := range batches {
		b.Copy(&batches[i], 0, batches[i].Len())
	}
	b.batch.edges = joinEdges(batches, b.lastRows)
	return b.batch
}
