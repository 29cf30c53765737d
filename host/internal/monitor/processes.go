package monitor

import (
	"time"

	"github.com/topohost/topohost/host/internal/engine"
	"github.com/topohost/topohost/host/internal/usage"
	"github.com/topohost/topohost/host/unstable/api"
)

// Looking at processes costs more the more there are, so it is done less often
// if it would take more than these shares of a core: for the history, and for a request.
const unaskedShare, askedShare = 0.001, 0.01

// processes follows the host and the subprocesses of each task.
type processes struct {
	last *used
	cost time.Duration // Of the last look.
}

// used is what one look found. It does not change.
type used struct {
	at    time.Time
	host  process
	tasks [][]process // Like the Readings of each component.
}

type process struct {
	usage.Usage
	cores float64 // Since the look before.
}

func (p *processes) look(o *engine.Observation, share float64) *used {
	elapsed := o.At.Sub(p.last.at)
	if p.last.tasks != nil && (elapsed < samplePeriod*9/10 || p.cost.Seconds() > share*elapsed.Seconds()) {
		return p.last
	}
	var pids []int
	for _, c := range o.Components {
		for i := range c.Readings {
			pids = append(pids, c.Readings[i].PIDs...)
		}
	}
	began := time.Now()
	groups, own := usage.OfGroups(pids), usage.Own()
	// On a busy machine a look may mostly be waiting, so one slow look does not put off the next for long.
	p.cost = min(time.Since(began), 2*p.cost+time.Millisecond)

	now := &used{at: o.At, host: p.last.host.next(own, elapsed), tasks: make([][]process, len(o.Components))}
	for c := range o.Components {
		for i, reading := range o.Components[c].Readings {
			sum := usage.Usage{CPU: reading.EndedCPU}
			for _, pid := range reading.PIDs {
				sum.Add(groups[pid])
			}
			now.tasks[c] = append(now.tasks[c], p.last.task(c, i).next(sum, elapsed))
		}
	}
	p.last = now
	return now
}

// next keeps CPU time from going back, as it would when a process has just ended. What came before the first look is no rate.
func (p process) next(now usage.Usage, elapsed time.Duration) process {
	if now.CPU = max(now.CPU, p.CPU); p.Usage == (usage.Usage{}) && now.MemoryBytes > 0 {
		return process{Usage: now}
	}
	return process{now, per((now.CPU - p.CPU).Seconds(), elapsed.Seconds())}
}

func (u *used) task(component, index int) process {
	if component >= len(u.tasks) || index >= len(u.tasks[component]) {
		return process{}
	}
	return u.tasks[component][index]
}

// component sums the processes of a component's tasks.
func (u *used) component(component int) (sum process) {
	if component < len(u.tasks) {
		for _, p := range u.tasks[component] {
			sum.add(p)
		}
	}
	return sum
}

// all sums every process of the topology.
func (u *used) all() process {
	sum := u.host
	for c := range u.tasks {
		sum.add(u.component(c))
	}
	return sum
}

func (p *process) add(other process) {
	p.Add(other.Usage)
	p.cores += other.cores
}

func (p process) shown(pid int) *api.Process {
	return &api.Process{PID: pid, CPU: round(p.cores), MemoryBytes: p.MemoryBytes}
}
