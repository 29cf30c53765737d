package tuple

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"

	"github.com/zeebo/xxh3"
)

// KeyGroups is the number of groups that keys are hashed into. A task owns a
// range of groups. Stored state is filed by group, so this can never change.
const KeyGroups = 1024

// A Key identifies some values, whichever language or codec produced them: its
// group in two bytes, then each value in canonical form. As in Storm, 1, 1.0 and
// "1" are different keys, and the order within a map does not matter.
type Key []byte

// Group returns the key's group.
func (k Key) Group() int { return int(binary.BigEndian.Uint16(k)) }

// Values returns the key's values, encoded one after another, for a Reader.
func (k Key) Values() []byte { return k[min(2, len(k)):] }

// Key returns the key of the given fields of one tuple, reusing buffer.
func (b *Batch) Key(buffer Key, row int, fields []int) Key {
	key := append(buffer[:0], 0, 0)
	for _, field := range fields {
		key = AppendCanonical(key, b.Value(row, field))
	}
	return key.sealed()
}

// KeyOf returns the key of the values that follow one another in encoded, reusing buffer.
func KeyOf(buffer Key, encoded []byte) Key {
	key := append(buffer[:0], 0, 0)
	for r := NewReader(encoded); r.Len() > 0; {
		key = AppendCanonical(key, r.Next())
	}
	return key.sealed()
}

// TextKey returns the key of a single piece of text.
func TextKey(text string) Key { return Key(AppendText([]byte{0, 0}, text)).sealed() }

func (k Key) sealed() Key {
	binary.BigEndian.PutUint16(k, uint16(xxh3.Hash(k.Values())%KeyGroups))
	return k
}

// AppendCanonical appends v in the form that it has in a Key.
func AppendCanonical(dst []byte, v Value) []byte {
	switch v.Kind() {
	case Text:
		return AppendText(dst, v.Content())
	case Bytes:
		return AppendBytes(dst, v.Content())
	case Int:
		n, fits := v.Int()
		if fits {
			return AppendInt(dst, n)
		}
		return AppendUint(dst, uint64(n))
	case Float:
		return AppendFloat(dst, canonicalFloat(v.Float()))
	case List:
		items, n := v.Items()
		dst = AppendListHeader(dst, n)
		for range n {
			dst = AppendCanonical(dst, items.Next())
		}
		return dst
	case Map:
		items, n := v.Items()
		pairs := make([][]byte, n)
		for i := range pairs {
			pairs[i] = AppendCanonical(AppendCanonical(nil, items.Next()), items.Next())
		}
		slices.SortFunc(pairs, bytes.Compare)
		return append(AppendMapHeader(dst, n), bytes.Join(pairs, nil)...)
	default:
		return append(dst, v...)
	}
}

func canonicalFloat(f float64) float64 {
	switch {
	case math.IsNaN(f):
		return math.NaN()
	case f == 0:
		return 0 // Negative zero too.
	}
	return f
}
