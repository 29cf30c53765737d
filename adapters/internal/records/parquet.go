package records

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/topohost/topohost/host/tuple"
)

// A BadRow is the error for a row of a Parquet file that no tuple can hold. The next can be read.
type BadRow struct{ error }

// A Parquet reads the rows of one file. It holds a page and a dictionary of each column that is wanted.
type Parquet struct {
	file    *parquet.File
	columns []*node // All that the file has.
	fields  []*node // Nil for one that is null.
	cursors []*cursor

	group   int   // The next row group.
	left    int64 // The rows that the open one has yet to give.
	skip    int64 // The rows that were read before.
	encoded []byte
	fault   error // Of the row.
}

// guard turns a panic into an error. The library has them for some damaged files, and a cursor for any failure.
func guard(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%v", cause)
	}
}

// OpenParquet reads a file's footer.
func OpenParquet(from io.ReaderAt, size int64) (_ *Parquet, err error) {
	defer guard(&err)
	const readAhead = 128 << 10
	file, err := parquet.OpenFile(from, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true), parquet.ReadBufferSize(readAhead))
	if err != nil {
		return nil, err
	}
	p, elements := &Parquet{file: file}, []format.SchemaElement(file.Metadata().Schema[1:])
	for _, column := range file.Root().Columns() {
		// An index that pandas adds is none of the user's columns.
		if n := newNode(column, &elements); !strings.HasPrefix(n.name, "__index_level_") {
			p.columns = append(p.columns, n)
		}
	}
	return p, nil
}

// Columns returns the names of the file's columns.
func (p *Parquet) Columns() (names []string) {
	for _, column := range p.columns {
		names = append(names, column.name)
	}
	return names
}

// Rows returns how many the file has.
func (p *Parquet) Rows() int64 { return p.file.NumRows() }

// Choose says what to read, and after how many rows. It fails if the file lacks a column that is needed.
func (p *Parquet) Choose(w *Wanted, after int64, warn func(note string)) error {
	at, notes, err := w.bind(p.Columns())
	p.fields, p.skip = make([]*node, len(at)), after
	for field, column := range at {
		if column >= 0 {
			p.fields[field] = p.columns[column]
			p.cursors = append(p.cursors, p.columns[column].cursors...)
		}
	}
	for _, note := range notes {
		warn(note)
	}
	return err
}

// Append appends the next row's values to out, or returns io.EOF. After an error, some of them may have been.
func (p *Parquet) Append(out *tuple.Builder) (err error) {
	defer guard(&err)
	for p.left <= 0 {
		if p.group == len(p.file.RowGroups()) {
			return io.EOF
		}
		p.openGroup()
	}
	p.left--
	var bad error
	for _, field := range p.fields {
		if field == nil {
			out.Null()
			continue
		}
		p.fault = nil
		if p.encoded = p.appendNode(p.encoded[:0], field); p.fault == nil && tuple.Value(p.encoded).Kind() >= tuple.List {
			p.fault = tuple.Value(p.encoded).Check()
		}
		if out.Value(p.encoded); p.fault != nil {
			bad = BadRow{fmt.Errorf("column %q: %w", field.name, p.fault)}
		}
	}
	return bad
}

func (p *Parquet) openGroup() {
	group := p.file.RowGroups()[p.group]
	passed := min(p.skip, group.NumRows())
	p.group, p.skip, p.left = p.group+1, p.skip-passed, group.NumRows()-passed
	if p.Close(); p.left == 0 {
		return
	}
	for _, c := range p.cursors {
		c.pages = group.ColumnChunks()[c.column].Pages()
		for range passed {
			for c.next(); c.repeats() > 0; {
				c.next()
			}
		}
	}
}

// Close gives back the pages that are held.
func (p *Parquet) Close() {
	for _, c := range p.cursors {
		if c.pages != nil {
			parquet.Release(c.page)
			_ = c.pages.Close() // It only frees memory.
			*c = cursor{column: c.column, buffer: c.buffer}
		}
	}
}

// A cursor walks the values of one leaf column within a row group.
type cursor struct {
	column         int
	pages          parquet.Pages
	page           parquet.Page
	values         parquet.ValueReader
	buffer, unread []parquet.Value
}

// more reports whether there is another value. It can spoil the bytes of those before.
func (c *cursor) more() bool {
	if c.buffer == nil {
		c.buffer = make([]parquet.Value, 256)
	}
	for len(c.unread) == 0 {
		if c.values == nil {
			parquet.Release(c.page)
			var err error
			if c.page, err = c.pages.ReadPage(); errors.Is(err, io.EOF) {
				return false
			} else if err != nil {
				panic(err)
			}
			c.values = c.page.Values()
		}
		n, err := c.values.ReadValues(c.buffer)
		if err != nil && !errors.Is(err, io.EOF) {
			panic(err)
		}
		if c.unread = c.buffer[:n]; err != nil || n == 0 {
			c.values = nil
		}
	}
	return true
}

func (c *cursor) peek() *parquet.Value {
	if len(c.unread) == 0 && !c.more() {
		panic("a column has fewer values than the file has rows")
	}
	return &c.unread[0]
}

func (c *cursor) next() *parquet.Value {
	value := c.peek()
	c.unread = c.unread[1:]
	return value
}

// repeats returns the depth of the list that the next value continues, or 0.
func (c *cursor) repeats() int {
	if len(c.unread) == 0 && !c.more() {
		return 0
	}
	return c.unread[0].RepetitionLevel()
}
