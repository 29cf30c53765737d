package script

import (
	"io"
	"time"
)

// A patientReader lets output pile up in the pipe. Programs print a few kilobytes
// at a time, and waking the host for each would cost more than reading them.
type patientReader struct {
	io.Reader
	drained bool
}

func (r *patientReader) Read(buffer []byte) (n int, err error) {
	if r.drained {
		time.Sleep(time.Millisecond)
	}
	n, err = r.Reader.Read(buffer)
	r.drained = n < min(len(buffer), 32<<10)
	return n, err
}
