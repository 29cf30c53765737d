package tuple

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
	origins origins
	edges   []uint64 // By row, if any tuple is in a tree.
}

// Len returns the number of tuples.
func (b *Batch) Len() int { return len(b.origins.rows) }

// Size returns the memory that the tuples take, in bytes.
func (b *Batch) Size() int {
	if b.Len() == 0 {
		return 0
	}
	const boundSize = 4
	return int(b.bounds[len(b.bounds)-1]-b.bounds[0]) + boundSize*len(b.bounds) + b.origins.size()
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
func (b *Batch) Origin(row int) Origin { return b.origins.at(row) }

// Slice returns the tuples from row from up to row to, without copying.
func (b *Batch) Slice(from, to int) Batch {
	slice := *b
	slice.bounds = b.bounds[from*b.width : to*b.width+1]
	slice.origins.rows = b.origins.rows[from:to]
	if b.edges != nil {
		slice.edges = b.edges[from:to]
	}
	return slice
}

// Width returns the number of fields in each tuple.
func (b *Batch) Width() int { return b.width }
