package redis

import (
	"bytes"
	"strconv"
	"sync"
)

const slots = 16384

// slotOf returns the part of a cluster that has a key: the CRC-16 (XMODEM) of the key, or of the tag in its first braces.
func slotOf(key []byte) int {
	if _, rest, opened := bytes.Cut(key, []byte("{")); opened {
		if end := bytes.IndexByte(rest, '}'); end > 0 {
			key = rest[:end]
		}
	}
	var crc uint16
	for _, b := range key {
		x := crc>>8 ^ uint16(b)
		x ^= x >> 4
		crc = crc<<8 ^ x<<12 ^ x<<5 ^ x
	}
	return int(crc % slots)
}

// slotTags has for each slot the least number that, as a tag, puts a key there.
var slotTags = sync.OnceValue(func() []string {
	tags := make([]string, slots)
	for n, left := 0, slots; left > 0; n++ {
		tag := strconv.Itoa(n)
		if slot := slotOf([]byte(tag)); tags[slot] == "" {
			tags[slot], left = tag, left-1
		}
	}
	return tags
})
