package probe

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"net/http"
	"slices"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/engine"
	"github.com/topohost/topohost/host/internal/reply"
	"github.com/topohost/topohost/host/internal/topology"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/api"
)

const (
	maxRate = 10_000
	// waitingBytes is what may wait for a slow client. Further samples are not taken.
	waitingBytes = 4 << 20
)

// A tap samples what one component emits or receives.
type tap struct {
	node    *topology.Node
	stream  string // Empty means all.
	input   bool
	limiter *rate.Limiter
	samples chan api.Sample
	room    *semaphore.Weighted
}

func (p *probes) tap(w http.ResponseWriter, request *http.Request) {
	t, err := p.newTap(request)
	if err != nil {
		reply.Fail(w, err)
		return
	}
	defer p.engine.Watch(t.watcher())()
	w.Header().Set("Content-Type", "application/jsonl")
	encoder, response := json.NewEncoder(w), http.NewResponseController(w)
	encoder.SetEscapeHTML(false)
	for len(t.samples) > 0 || response.Flush() == nil {
		select {
		case s := <-t.samples:
			if t.room.Release(int64(len(s.Tuple))); encoder.Encode(withoutSecrets(s)) != nil {
				return
			}
		case <-request.Context().Done():
			if len(t.samples) == 0 { // The last of a run that has ended are still sent.
				return
			}
		}
	}
}

func (p *probes) newTap(request *http.Request) (*tap, error) {
	n, err := p.node(request)
	if err != nil {
		return nil, err
	}
	perSecond, err := number(request, "rate", api.DefaultTapRate, maxRate)
	if err != nil {
		return nil, err
	}
	burst := int(math.Ceil(perSecond))
	t := &tap{
		node: n, stream: request.FormValue("stream"), limiter: rate.NewLimiter(rate.Limit(perSecond), burst),
		samples: make(chan api.Sample, burst), room: semaphore.NewWeighted(waitingBytes),
	}
	switch input := request.FormValue("input"); {
	case input != "" && input != "true" && input != "false":
		return nil, api.Errorf(http.StatusBadRequest, "input must be true or false, not %q", input)
	case input == "true" && n.IsSpout:
		return nil, api.Errorf(http.StatusBadRequest, "%s has no input", n)
	default:
		t.input = input == "true" || input == "" && len(n.Outputs) == 0 && !n.IsSpout
	}
	if names := t.streams(); t.stream != "" && !slices.Contains(names, t.stream) {
		return nil, api.Errorf(http.StatusNotFound, "%s has no stream %q. %s", n, t.stream, option.Suggest(t.stream, "It has", names))
	}
	return t, nil
}

func (t *tap) streams() (names []string) {
	if t.input {
		for _, in := range t.node.Inputs {
			names = append(names, in.Name)
		}
		return names
	}
	for _, out := range t.node.Outputs {
		names = append(names, out.Name)
	}
	return names
}

func (t *tap) watcher() *engine.Watcher {
	if !t.input {
		return &engine.Watcher{Emitted: t.see}
	}
	return &engine.Watcher{Began: func(by engine.Place, batch tuple.Batch, _ int64) {
		if by.Component == t.node.Name {
			t.see(by, t.node.Inputs[batch.Input].Stream, batch)
		}
	}}
}

// see takes as many of the tuples as the rate allows: one at random from each of that many stretches of the batch.
func (t *tap) see(by engine.Place, stream component.Stream, batch tuple.Batch) {
	if by.Component != t.node.Name || t.stream != "" && stream.Name != t.stream {
		return
	}
	now := time.Now()
	n := min(batch.Len(), int(t.limiter.TokensAt(now)), cap(t.samples)-len(t.samples))
	if n <= 0 || !t.limiter.AllowN(now, n) {
		return
	}
	for i := range n {
		from, to := i*batch.Len()/n, (i+1)*batch.Len()/n
		if !t.offer(sample(by, stream, &batch, from+rand.IntN(to-from))) {
			return
		}
	}
}

func (t *tap) offer(s api.Sample) bool {
	if !t.room.TryAcquire(int64(len(s.Tuple))) {
		return false
	}
	select {
	case t.samples <- s:
		return true
	default:
		t.room.Release(int64(len(s.Tuple)))
		return false
	}
}
