//go:build !linux

package usage

import (
	"time"

	"github.com/shirou/gopsutil/v4/mem"
	"github.com/shirou/gopsutil/v4/process"
)

func allPIDs() (pids []int) {
	all, _ := process.Pids() // If the system does not tell, nothing is shown.
	for _, pid := range all {
		pids = append(pids, int(pid))
	}
	return pids
}

func read(pid int) (used Usage) {
	p := process.Process{Pid: int32(pid)}
	if times, err := p.Times(); err == nil {
		used.CPU = time.Duration((times.User + times.System) * float64(time.Second))
	}
	if memory, err := p.MemoryInfo(); err == nil {
		used.MemoryBytes = int64(memory.RSS)
	}
	return used
}

// MachineMemory returns how many bytes the machine has, or 0 if it does not tell.
func MachineMemory() int64 {
	memory, err := mem.VirtualMemory()
	if err != nil {
		return 0
	}
	return int64(memory.Total)
}
