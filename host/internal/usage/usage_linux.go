package usage

import (
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// tick is the unit of times in /proc, on every architecture that Go has.
const tick = 10 * time.Millisecond

func allPIDs() (pids []int) {
	all, _ := procfs.AllProcs() // Without /proc there is nothing to tell.
	for _, p := range all {
		pids = append(pids, p.PID)
	}
	return pids
}

// read includes the CPU time of the children that the process has waited for.
func read(pid int) Usage {
	p, err := procfs.NewProc(pid)
	if err != nil {
		return Usage{}
	}
	stat, err := p.Stat()
	if err != nil {
		return Usage{}
	}
	return Usage{time.Duration(int(stat.UTime+stat.STime)+stat.CUTime+stat.CSTime) * tick, int64(stat.ResidentMemory())}
}

// MachineMemory returns how many bytes the machine has, or 0 if it does not tell.
func MachineMemory() int64 {
	var info unix.Sysinfo_t
	_ = unix.Sysinfo(&info) // It then stays empty.
	return int64(info.Totalram) * int64(info.Unit)
}
