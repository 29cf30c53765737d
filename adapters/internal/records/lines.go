package records

import "bytes"

// EndsLinesInReturns reports whether text that starts so ends its lines in a lone carriage return, as spreadsheets on a Mac can save it.
// It may be UTF-16.
func EndsLinesInReturns(start []byte) bool {
	return bytes.IndexByte(start, '\n') < 0 && bytes.IndexByte(bytes.TrimRight(start, "\r\x00"), '\r') >= 0
}
