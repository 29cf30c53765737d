package probe

import (
	"net/http"
	"time"

	"github.com/topohost/topohost/host/internal/secret"
	"github.com/topohost/topohost/host/unstable/api"
)

const (
	traceTime = 10 * time.Second
	tracePoll = 5 * time.Millisecond // A tree does not say when it ends, except to its owner.
)

func (p *probes) trace(request *http.Request) (api.Trace, error) {
	t := &tracer{starts: map[string]bool{}}
	if request.FormValue("component") != "" {
		n, err := p.node(request)
		if err != nil {
			return api.Trace{}, err
		} else if len(n.Outputs) == 0 {
			return api.Trace{}, api.Errorf(http.StatusBadRequest, "%s emits nothing; start at a component before it", n)
		}
		t.starts[n.Name] = true
	} else {
		for _, n := range p.topology.Nodes {
			t.starts[n.Name] = n.IsSpout
		}
	}
	patience, err := duration(request, traceTime)
	if err != nil {
		return api.Trace{}, err
	}
	defer p.engine.Watch(t.watcher())()
	poll := time.NewTicker(tracePoll)
	defer poll.Stop()
	for deadline := time.Now().Add(patience); ; {
		if trace, found := t.result(); trace.Finished || found && time.Now().After(deadline) {
			return traceWithoutSecrets(trace), nil
		} else if time.Now().After(deadline) {
			return trace, api.Errorf(http.StatusNotFound, "no tuple that comes from an input record was emitted within %s", patience)
		}
		select {
		case <-poll.C:
		case <-request.Context().Done():
			return api.Trace{}, errStopping
		}
	}
}

func traceWithoutSecrets(trace api.Trace) api.Trace {
	trace.Place = secret.Hide(trace.Place)
	for i, span := range trace.Spans {
		trace.Spans[i].Samples = nil // The tracer may still be adding to its own.
		for _, s := range span.Samples {
			trace.Spans[i].Samples = append(trace.Spans[i].Samples, withoutSecrets(s))
		}
	}
	return trace
}
