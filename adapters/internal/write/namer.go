package write

import (
	"bytes"
	"cmp"
	"fmt"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/itchyny/timefmt-go"

	"github.com/topohost/topohost/adapters/internal/filesystem"
	"github.com/topohost/topohost/host/tuple"
)

const (
	// File systems take names of 255 bytes. The rest is for the time and number of a rotated file.
	maxNameBytes = 224
	// macOS takes paths of 1,024 bytes. The rest is for the folder.
	maxPathBytes = 768
	// mostChecked is how many names a task remembers to have found sound.
	mostChecked = 20_000
)

// What stands for the values that would leave no name. No other is escaped to these, as they are not hexadecimal.
const (
	nullName  = "%null"
	emptyName = "%empty"
)

// A namer fills in a pathTemplate, for one task.
type namer struct {
	*pathTemplate
	second   int64    // The time that filled is for.
	filled   [][]byte // The literals.
	checked  map[string]bool
	path     []byte
	unquoted []byte
}

func newNamer(p *pathTemplate) *namer { return &namer{pathTemplate: p, checked: map[string]bool{}} }

// name returns the path of a tuple's file within the folder. It is valid until the next call.
func (n *namer) name(in *tuple.Batch, row int, at time.Time) (_ []byte, err error) {
	if n.timeAt != nil {
		if at, err = n.times.Parse(in.Value(row, n.timeAt[in.Input][0])); err != nil {
			return nil, fmt.Errorf("the path cannot be made: %w", err)
		}
	}
	if n.filled == nil || n.hasTime && at.Unix() != n.second {
		n.fillTimes(at)
	}
	n.path = append(n.path[:0], n.filled[0]...)
	for i, position := range n.Positions[in.Input] {
		if err := n.appendValue(in.Value(row, position)); err != nil {
			return nil, fmt.Errorf("the path cannot be made: field %q: %w", n.Fields[i], err)
		}
		n.path = append(n.path, n.filled[i+1]...)
	}
	if n.checked[string(n.path)] {
		return n.path, nil
	}
	return n.path, n.check(string(n.path))
}

func (n *namer) fillTimes(at time.Time) {
	if n.second = at.Unix(); n.filled == nil {
		n.filled = make([][]byte, len(n.Literals))
	}
	for i, literal := range n.Literals {
		n.filled[i] = timefmt.AppendFormat(n.filled[i][:0], at.In(cmp.Or(n.times.Zone, time.UTC)), literal)
	}
}

func (n *namer) appendValue(v tuple.Value) (err error) {
	switch n.unquoted, err = tuple.AppendPlain(n.unquoted[:0], v); {
	case err != nil:
		return err
	case v.Kind() == tuple.Null:
		n.path = append(n.path, nullName...)
	case len(n.unquoted) == 0:
		n.path = append(n.path, emptyName...)
	case len(n.unquoted) > maxNameBytes:
		return fmt.Errorf("it has %d bytes, and a name can have %d", len(n.unquoted), maxNameBytes)
	default:
		n.path = appendEscaped(n.path, n.unquoted)
	}
	return nil
}

// appendEscaped appends text as a part of a file's name, with %XX as in a URL for all but letters, digits, "-", "." and "_".
// The last two are escaped where they would hide a file, from people or from Hadoop: at the start, and in "._".
func appendEscaped(dst, text []byte) []byte {
	const digits = "0123456789ABCDEF"
	for i := 0; i < len(text); {
		c, size := utf8.DecodeRune(text[i:])
		if unicode.IsLetter(c) || unicode.IsDigit(c) || c == '-' || i > 0 && (c == '.' || c == '_' && text[i-1] != '.' || unicode.IsMark(c)) {
			dst = append(dst, text[i:i+size]...)
		} else {
			for _, b := range text[i : i+size] {
				dst = append(dst, '%', digits[b>>4], digits[b&15])
			}
		}
		i += size
	}
	return dst
}

// check refuses a name whose rows could not be delivered, or must not be.
func (n *namer) check(name string) error {
	if err := checkLength(n.path); err != nil {
		return fmt.Errorf("the path cannot be made: %w", err)
	}
	path := n.firstFile(name)
	err := n.plan.MayWrite(n.folder.Prefix() + path)
	if err == nil && n.folder.IsLocal() {
		err = filesystem.CheckBelow(n.folder.Path, path)
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", n.folder.Prefix()+path, err)
	}
	if len(n.checked) == mostChecked {
		clear(n.checked)
	}
	n.checked[name] = true
	return nil
}

func checkLength(path []byte) error {
	for name := range bytes.SplitSeq(path, []byte("/")) {
		if len(name) > maxNameBytes {
			return fmt.Errorf("a name in it has %d bytes, over the limit of %d", len(name), maxNameBytes)
		}
	}
	if len(path) > maxPathBytes {
		return fmt.Errorf("it has %d bytes after its folder, over the limit of %d", len(path), maxPathBytes)
	}
	return nil
}
