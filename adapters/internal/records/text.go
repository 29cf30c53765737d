package records

import "bytes"

// EndsLinesInReturns reports whether text that starts so ends its lines in a lone carriage return, as spreadsheets on a Mac can save it.
// It may be UTF-16.
func EndsLinesInReturns(start []byte) bool {
	return bytes.IndexByte(start, '\n') < 0 && bytes.IndexByte(bytes.TrimRight(start, "\r\x00"), '\r') >= 0
}

// IsASCII reports whether text reads the same in UTF-8 and in the encodings that extend ASCII.
func IsASCII(text []byte) bool {
	var all byte
	for _, c := range text {
		all |= c
	}
	return all < 0x80
}
