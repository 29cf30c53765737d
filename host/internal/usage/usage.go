// Package usage asks the system what processes use.
package usage

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// Usage is that of one process, or of several together.
type Usage struct {
	CPU         time.Duration // So far.
	MemoryBytes int64         // Resident now.
}

// Add counts other in.
func (u *Usage) Add(other Usage) {
	u.CPU, u.MemoryBytes = u.CPU+other.CPU, u.MemoryBytes+other.MemoryBytes
}

// Own returns the usage of this process, without its children.
func Own() Usage {
	var used unix.Rusage
	_ = unix.Getrusage(unix.RUSAGE_SELF, &used) // It fails only for wrong arguments.
	return Usage{time.Duration(used.Utime.Nano() + used.Stime.Nano()), read(os.Getpid()).MemoryBytes}
}

// OfGroups returns the usage of each process together with the rest of its group, by PID. The group's
// leader is left out, since that is the host's keeper. A process that has ended uses nothing.
func OfGroups(pids []int) map[int]Usage {
	used, owners := map[int]Usage{}, map[int]int{}
	for _, pid := range pids {
		if group, err := unix.Getpgid(pid); err == nil {
			owners[group] = pid
		}
	}
	if len(owners) == 0 {
		return used
	}
	for _, pid := range allPIDs() {
		group, err := unix.Getpgid(pid)
		if owner, ours := owners[group]; err == nil && ours && (pid != group || pid == owner) {
			sum := used[owner]
			sum.Add(read(pid))
			used[owner] = sum
		}
	}
	return used
}
