package process

import (
	"errors"
	"os"
	"time"
)

// An Output is a pipe from the process. It ends soon after the process does, even
// if a descendant that left the group still holds it open.
type Output struct {
	*os.File
	exited chan struct{}
}

func (o *Output) Read(buffer []byte) (int, error) {
	select {
	case <-o.exited:
		o.limitWait()
	default:
	}
	n, err := o.File.Read(buffer)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		err = os.ErrClosed
	}
	return n, err
}

func (o *Output) limitWait() { _ = o.SetReadDeadline(time.Now().Add(time.Second)) }
