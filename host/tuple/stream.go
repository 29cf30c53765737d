package tuple

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
)

// ErrBadStream marks an error from AppendFromStream that is the fault of the data.
//
// Unstable: it is for the host itself.
var ErrBadStream = errors.New("the data is not msgpack that can be taken")

// AppendFromStream appends the next msgpack value of from, which may have up to limit
// bytes. It waits for no byte beyond that value, and its memory grows only as bytes arrive.
//
// Unstable: it is for the host itself.
func AppendFromStream(dst []byte, from *bufio.Reader, limit int) ([]byte, error) {
	const piece = 1 << 20
	start := len(dst)
	for owed := 1; owed > 0; owed-- {
		head, err := from.Peek(1)
		if err == nil {
			head, err = from.Peek(int(formats[head[0]].head))
		}
		if err != nil {
			return dst, err
		}
		f, n := header(head)
		size := int(f.head)
		switch f.kind {
		case List:
			owed += n
		case Map:
			owed += 2 * n
		default:
			size += n
		}
		if f.head == 0 {
			return dst, fmt.Errorf("%w: it has a code that msgpack does not use", ErrBadStream)
		} else if len(dst)-start+size+owed-1 > limit {
			return dst, fmt.Errorf("%w: it is over the limit of %d MiB", ErrBadStream, limit>>20)
		}
		for ; size > 0; size -= piece {
			end := len(dst) + min(size, piece)
			dst = slices.Grow(dst, end-len(dst))
			if _, err := io.ReadFull(from, dst[len(dst):end]); err != nil {
				return dst, err
			}
			dst = dst[:end]
		}
	}
	return dst, nil
}
