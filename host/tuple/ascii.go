package tuple

import "encoding/binary"

const shortTextBytes = 32

// highBits, from shortTextBytes-n on, has the top bit of n bytes set.
var highBits = func() (bits [2 * shortTextBytes]byte) {
	for i := range shortTextBytes {
		bits[i] = 0x80
	}
	return bits
}()

// startsASCII reports whether the first n bytes of data, up to shortTextBytes, are known to be ASCII. It takes
// no branch on n, which the processor would guess wrong for every other field. Near the end of data it says no.
func startsASCII(data []byte, n int) bool {
	if len(data) < shortTextBytes {
		return false
	}
	text, mask := (*[shortTextBytes]byte)(data), (*[shortTextBytes]byte)(highBits[shortTextBytes-n:])
	le := binary.LittleEndian
	return le.Uint64(text[:])&le.Uint64(mask[:])|le.Uint64(text[8:])&le.Uint64(mask[8:])|le.Uint64(text[16:])&le.Uint64(mask[16:])|le.Uint64(text[24:])&le.Uint64(mask[24:]) == 0
}
