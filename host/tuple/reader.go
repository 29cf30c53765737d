package tuple

import (
	"errors"
	"fmt"
	"unicode/utf8"
)

// MaxDepth is how deeply lists and maps may nest within one value.
const MaxDepth = 100

const (
	codeFixMap  = 0x80
	codeFixList = 0x90
	codeFixText = 0xa0
	codeNull    = 0xc0
	codeFalse   = 0xc2
	codeTrue    = 0xc3
	codeBytes8  = 0xc4
	codeExt8    = 0xc7
	codeFloat32 = 0xca
	codeFloat64 = 0xcb
	codeUint8   = 0xcc
	codeInt8    = 0xd0
	codeFixExt1 = 0xd4
	codeText8   = 0xd9
	codeList16  = 0xdc
	codeMap16   = 0xde
	codeFixNeg  = 0xe0
)

// A format is what the first byte of a value says about the rest.
type format struct {
	kind  Kind
	head  uint8 // Bytes before the content or the items; 0 marks the one unused code.
	count uint8 // How many of those, after the first, hold a length.
	fixed uint8 // The length, when count is 0.
}

var formats = func() (table [256]format) {
	for code := range 256 {
		switch {
		case code < codeFixMap || code >= codeFixNeg:
			table[code] = format{kind: Int, head: 1}
		case code < codeFixList:
			table[code] = format{kind: Map, head: 1, fixed: uint8(code - codeFixMap)}
		case code < codeFixText:
			table[code] = format{kind: List, head: 1, fixed: uint8(code - codeFixList)}
		case code < codeNull:
			table[code] = format{kind: Text, head: 1, fixed: uint8(code - codeFixText)}
		default:
			table[code] = format{kind: Foreign}
		}
	}
	table[codeNull] = format{kind: Null, head: 1}
	table[codeFalse] = format{kind: Bool, head: 1}
	table[codeTrue] = table[codeFalse]
	table[codeFloat32] = format{kind: Float, head: 1, fixed: 4}
	table[codeFloat64] = format{kind: Float, head: 1, fixed: 8}
	for i := range 5 {
		size := uint8(1) << i
		table[codeFixExt1+i] = format{kind: Foreign, head: 2, fixed: size}
		if size <= 8 {
			table[codeUint8+i] = format{kind: Int, head: 1, fixed: size}
			table[codeInt8+i] = table[codeUint8+i]
		}
		if size <= 4 {
			table[codeText8+i] = format{kind: Text, head: 1 + size, count: size}
			table[codeBytes8+i] = format{kind: Bytes, head: 1 + size, count: size}
			table[codeExt8+i] = format{kind: Foreign, head: 2 + size, count: size}
		}
		if size == 2 || size == 4 {
			table[codeList16+i-1] = format{kind: List, head: 1 + size, count: size}
			table[codeMap16+i-1] = format{kind: Map, head: 1 + size, count: size}
		}
	}
	return table
}()

func bigEndian(data []byte) (n uint64) {
	for _, b := range data {
		n = n<<8 | uint64(b)
	}
	return n
}

var (
	errMalformed = errors.New("the data is not well-formed msgpack")
	errTooDeep   = fmt.Errorf("lists and maps are nested more than %d deep", MaxDepth)
	errForeign   = errors.New("a value is of a type that tuples cannot hold, such as a whole number beyond 64 bits or text that is not Unicode")
	errText      = errors.New("some text is not valid UTF-8")
	errMapKey    = errors.New("a map has a list or a map as a key")
)

// A Reader walks encoded values without copying them. It is safe on any bytes:
// after the first fault it returns nulls and zeros, and Err says what went wrong.
type Reader struct {
	data []byte
	err  error
}

// NewReader reads the values in data.
func NewReader(data []byte) Reader { return Reader{data: data} }

// Err returns the first fault met.
func (r *Reader) Err() error { return r.err }

// Len returns the number of unread bytes.
func (r *Reader) Len() int { return len(r.data) }

// Peek returns the kind of the next value.
func (r *Reader) Peek() Kind {
	if len(r.data) == 0 {
		return Null
	}
	return formats[r.data[0]].kind
}

// Open enters the next value, a List or a Map, and returns its number of items or pairs.
func (r *Reader) Open(want Kind) int {
	f, n := header(r.data)
	switch {
	case f.head == 0 || n > len(r.data):
		r.fail(errMalformed)
	case f.kind != want:
		r.fail(fmt.Errorf("found %s where %s belongs", f.kind, want))
	default:
		r.data = r.data[f.head:]
		return n
	}
	return 0
}

// Next returns the next value whole.
func (r *Reader) Next() Value {
	end := 0
	// Counting what is still owed, instead of recursing, makes any depth safe.
	for owed := 1; owed > 0; owed-- {
		f, n := header(r.data[end:])
		end += int(f.head)
		switch f.kind {
		case List:
			owed += n
		case Map:
			owed += 2 * n
		default:
			end += n
		}
		if f.head == 0 || end > len(r.data) {
			r.fail(errMalformed)
			return Value{codeNull}
		}
	}
	v := r.data[:end:end]
	r.data = r.data[end:]
	return v
}

func (r *Reader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
	r.data = nil
}

// header returns the format and length of the value that data starts with; head is 0 if there is none.
func header(data []byte) (format, int) {
	if len(data) == 0 {
		return format{}, 0
	}
	f := formats[data[0]]
	if f.count == 0 {
		return f, int(f.fixed)
	}
	if len(data) < int(f.head) {
		return format{}, 0
	}
	return f, int(bigEndian(data[1 : 1+f.count]))
}

// Check reports why a tuple may not hold v, if it may not.
func (v Value) Check() error {
	r := NewReader(v)
	return r.check(0)
}

func (r *Reader) check(depth int) error {
	kind := r.Peek()
	switch {
	case kind == Foreign:
		return errForeign
	case kind < List:
		if v := r.Next(); v.Kind() == Text && !utf8.Valid(v.Content()) {
			return errText
		}
		return r.err
	case depth == MaxDepth:
		return errTooDeep
	}
	for range r.Open(kind) {
		if kind == Map {
			if key := r.Peek(); key == List || key == Map {
				return errMapKey
			}
			if err := r.check(depth); err != nil {
				return err
			}
		}
		if err := r.check(depth + 1); err != nil {
			return err
		}
	}
	return r.err
}
