package stormapi

import (
	"encoding/json"
	"net/http"
	"runtime"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/usage"
	"github.com/topohost/topohost/host/unstable/api"
)

// A load is what the host and its subprocesses use now. It stands for what Storm's scheduler has assigned.
type load struct {
	tasks                  int
	hostMem, childMem, cpu float64
}

func loadOf(s *api.Status) load {
	l, cores, childBytes := load{hostMem: megabytes(s.Host.MemoryBytes)}, s.Host.CPU, int64(0)
	for _, c := range s.Components {
		if l.tasks += len(c.Tasks); c.Child != nil {
			cores, childBytes = cores+c.Child.CPU, childBytes+c.Child.MemoryBytes
		}
	}
	l.childMem, l.cpu = megabytes(childBytes), float64(int(1000*cores))/10
	return l
}

func (l load) mem() float64 { return l.hostMem + l.childMem }

type machine struct {
	SlotsTotal int     `json:"slotsTotal"`
	SlotsUsed  int     `json:"slotsUsed"`
	SlotsFree  int     `json:"slotsFree"`
	TotalMem   float64 `json:"totalMem"`
	TotalCPU   float64 `json:"totalCpu"`
	AvailMem   float64 `json:"availMem"`
	AvailCPU   float64 `json:"availCpu"`
}

func machineUnder(l load) machine {
	mem, cpu := megabytes(usage.MachineMemory()), float64(100*runtime.NumCPU())
	return machine{SlotsTotal: 1, SlotsUsed: 1, TotalMem: mem, TotalCPU: cpu, AvailMem: max(mem-l.mem(), 0), AvailCPU: max(cpu-l.cpu, 0)}
}

type scheduling struct {
	SchedulerDisplayResource bool `json:"schedulerDisplayResource"`
}

func (q *query) clusterSummary() (any, error) {
	l := loadOf(new(q.Status(0)))
	m := machineUnder(l)
	return struct {
		machine
		scheduling
		StormVersion   string  `json:"stormVersion"`
		Supervisors    int     `json:"supervisors"`
		Topologies     int     `json:"topologies"`
		ExecutorsTotal int     `json:"executorsTotal"`
		TasksTotal     int     `json:"tasksTotal"`
		MemUtil        decimal `json:"memAssignedPercentUtil"`
		CPUUtil        decimal `json:"cpuAssignedPercentUtil"`
	}{m, scheduling{}, version, 1, 1, l.tasks, l.tasks, decimal(100 * l.mem() / max(m.TotalMem, 1)), decimal(100 * l.cpu / m.TotalCPU)}, nil
}

// configuration is the topology's, over the settings that dashboards look for.
func (q *query) configuration(name string) (map[string]any, error) {
	config := map[string]any{
		"topology.name": name, "storm.id": q.ID(), "topology.workers": 1, "topology.stats.sample.rate": 1,
		"topology.debug": q.Settings.Debug, "topology.acker.executors": q.Settings.Ackers,
		"topology.enable.message.timeouts": q.Settings.MessageTimeouts,
		component.MessageTimeoutKey:        q.Settings.MessageTimeout.Seconds(), component.MaxPendingKey: nil,
	}
	var own map[string]json.RawMessage
	err := json.Unmarshal(q.Config, &own)
	for key, value := range own {
		config[key] = value
	}
	return config, err
}

func (q *query) clusterConfiguration() (any, error) { return q.configuration(q.Status(0).Name) }

func (q *query) nimbusSummary() (any, error) {
	type nimbus struct {
		hostPort
		Status        string `json:"status"`
		Version       string `json:"version"`
		Uptime        string `json:"nimbusUpTime"`
		UptimeSeconds int    `json:"nimbusUpTimeSeconds"`
	}
	up := uptimeOf(q.Status(0).UptimeSeconds)
	return map[string][]nimbus{"nimbuses": {{hostPort{q.host, q.port}, "Leader", version, up.Uptime, up.UptimeSeconds}}}, nil
}

type supervisor struct {
	ID   string `json:"id"`
	Host string `json:"host"`
	uptime
	machine
	UsedMem     float64 `json:"usedMem"`
	UsedCPU     float64 `json:"usedCpu"`
	Version     string  `json:"version"`
	Blacklisted bool    `json:"blacklisted"`
}

type supervisors struct {
	scheduling
	Supervisors []supervisor `json:"supervisors"`
	Workers     []worker     `json:"workers,omitempty"`
}

func (q *query) supervisors(s *api.Status) supervisors {
	l := loadOf(s)
	return supervisors{Supervisors: []supervisor{{
		ID: q.host, Host: q.host, uptime: uptimeOf(s.UptimeSeconds), machine: machineUnder(l), UsedMem: l.mem(), UsedCPU: l.cpu, Version: version,
	}}}
}

func (q *query) supervisorSummary() (any, error) { return q.supervisors(new(q.Status(0))), nil }

func (q *query) supervisorPage() (any, error) {
	for _, parameter := range []string{"id", "host"} {
		if name := q.request.URL.Query().Get(parameter); name != "" && name != q.host {
			return nil, api.Errorf(http.StatusNotFound, "there is no supervisor %q; the only one is %q", name, q.host)
		}
	}
	s := q.Status(0)
	page := q.supervisors(&s)
	page.Workers = q.workers(&s)
	return page, nil
}

type assigned struct {
	OnHeap  float64 `json:"assignedMemOnHeap"`
	OffHeap float64 `json:"assignedMemOffHeap"`
	CPU     float64 `json:"assignedCpu"`
}

type worker struct {
	hostPort
	uptime
	assigned
	SupervisorID      string         `json:"supervisorId"`
	TopologyID        string         `json:"topologyId"`
	TopologyName      string         `json:"topologyName"`
	Owner             string         `json:"owner"`
	ExecutorsTotal    int            `json:"executorsTotal"`
	ComponentNumTasks map[string]int `json:"componentNumTasks"`
}

func (q *query) workers(s *api.Status) []worker {
	l, tasks := loadOf(s), map[string]int{}
	for _, c := range s.Components {
		tasks[c.Name] = len(c.Tasks)
	}
	return []worker{{
		hostPort{q.host, q.port}, uptimeOf(s.UptimeSeconds), assigned{l.hostMem, l.childMem, l.cpu}, q.host, q.ID(), s.Name, owner(), l.tasks, tasks,
	}}
}

func (q *query) topologyWorkers() (any, error) {
	return map[string][]hostPort{"hostPortList": {{q.host, q.port}}}, nil
}

func (q *query) historySummary() (any, error) {
	return map[string][]string{"topo-history": {q.ID()}}, nil
}
