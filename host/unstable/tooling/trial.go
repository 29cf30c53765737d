package tooling

import (
	"cmp"
	"io"
	"log/slog"

	"github.com/topohost/topohost/host/internal/cep/policy"
	"github.com/topohost/topohost/host/internal/cep/trial"
	"github.com/topohost/topohost/host/internal/topology"
)

// A PolicyTrial runs a file of SiddhiQL without a topology, as "topohost cep" does.
type PolicyTrial struct {
	Path   string
	Alerts bool // Print alerts, and not rows.
	Log    *slog.Logger
}

// Run reads events and writes results as JSON lines. It logs each line that it cannot use, and returns their number.
func (t PolicyTrial) Run(events io.Reader, results io.Writer) (faults int, err error) {
	text, err := policy.ReadText(t.Path)
	if err != nil {
		return 0, topology.Errorf("cannot read the app: %v", err)
	}
	p, err := policy.Parse(policy.NameOf(t.Path), t.Path, text)
	if err != nil {
		return 0, err
	}
	return (&trial.Trial{Policy: p, Alerts: t.Alerts, Log: cmp.Or(t.Log, slog.Default())}).Run(events, results)
}
