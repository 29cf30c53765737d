package channel

import (
	"encoding/binary"
	"hash/crc32"
)

// A record is a header and a body. The header has three numbers: the length of the body, its checksum, and a checksum of
// those two and the record's offset. The body has a sequence number, the sender's ID unless that is 0, and the entry.
const headerBytes = 12

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func appendRecord(dst []byte, offset int64, sequence Sequence, entry []byte) []byte {
	start := len(dst)
	dst = binary.AppendUvarint(append(dst, make([]byte, headerBytes)...), sequence.Number)
	if sequence.Number > 0 {
		dst = append(dst, sequence.sender[:]...)
	}
	dst = append(dst, entry...)
	header, body := dst[start:], dst[start+headerBytes:]
	binary.LittleEndian.PutUint32(header, uint32(len(body)))
	binary.LittleEndian.PutUint32(header[4:], crc32.Checksum(body, castagnoli))
	binary.LittleEndian.PutUint32(header[8:], headerChecksum(header, offset))
	return dst
}

// headerChecksum depends on the offset, so that neither stale blocks nor an entry's own bytes pass for a record.
func headerChecksum(header []byte, offset int64) uint32 {
	return crc32.Update(uint32(offset)^uint32(offset>>32), castagnoli, header[:8])
}

// recordSize returns the size of the record that data starts with, or 0 if it has no sound header.
func recordSize(data []byte, offset int64) int {
	if len(data) < headerBytes || binary.LittleEndian.Uint32(data[8:]) != headerChecksum(data, offset) {
		return 0
	}
	return headerBytes + int(binary.LittleEndian.Uint32(data))
}

// parseRecord reads the record that data starts with. Its size is 0 unless it is whole and sound.
func parseRecord(data []byte, offset int64) (sequence Sequence, entry []byte, size int) {
	if size = recordSize(data, offset); size <= headerBytes || size > len(data) {
		return sequence, nil, 0
	}
	body := data[headerBytes:size]
	if binary.LittleEndian.Uint32(data[4:]) != crc32.Checksum(body, castagnoli) {
		return sequence, nil, 0
	}
	number, used := binary.Uvarint(body)
	if sequence.Number = number; number > 0 {
		used += copy(sequence.sender[:], body[used:])
	}
	return sequence, body[used:], size
}

// damagedBytes returns how much of data comes before its first sound record.
func damagedBytes(data []byte, offset int64) int {
	for at := range data {
		if _, _, size := parseRecord(data[at:], offset+int64(at)); size > 0 {
			return at
		}
	}
	return len(data)
}
