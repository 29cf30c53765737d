package process

import (
	"os"

	"golang.org/x/sys/unix"
)

// widen lets a pipe hold whole batches. Beyond the user's quota it stays narrow, and only slower.
func widen(pipe *os.File) { _, _ = unix.FcntlInt(pipe.Fd(), unix.F_SETPIPE_SZ, 1<<20) }
