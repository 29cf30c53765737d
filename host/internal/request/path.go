package request

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/acker"
)

// A Path is what the requests of one spout go through, for as long as its tasks run.
type Path struct {
	// Strays has one for each bolt that anchors and acks for itself.
	Strays []*Stray

	source tuple.Source
	stages [][]Collector
}

// NewPath returns a path with no collectors.
func NewPath(spout string) *Path { return &Path{source: tuple.Source{Spout: spout}} }

// Add adds a collector, after all those that lead to it. Their stages are earlier, counting from 0.
func (p *Path) Add(stage int, c Collector) {
	if stage == len(p.stages) {
		p.stages = append(p.stages, nil)
	}
	p.stages[stage] = append(p.stages[stage], c)
}

// A Stray tells when a bolt last emitted towards a collector outside any tree. That tuple may be of any request under way.
type Stray struct {
	Bolt string
	at   atomic.Pointer[time.Time]
}

// Note says that it is now.
func (s *Stray) Note() { s.at.Store(new(time.Now())) }

func (s *Stray) since(began time.Time) bool {
	at := s.at.Load()
	return at != nil && !at.Before(began)
}

// A Collector is a bolt that waits for all of a request's tuples.
type Collector struct {
	Tasks []*Mailbox
	// Spread says that any of the tasks may have some. Otherwise they all went to the one that Home names.
	Spread bool
}

// Home returns which of a bolt's tasks gets all of a request's tuples. r may be nil.
func (r *Request) Home(tasks int) int {
	if r == nil {
		return 0
	}
	return int(r.number % int64(tasks))
}

func (c Collector) complete(r *Request, tree *acker.Tree) {
	tasks := c.Tasks
	if !c.Spread {
		tasks = tasks[r.Home(len(tasks)):][:1]
	}
	for _, m := range tasks {
		m.mu.Lock()
		m.complete = append(m.complete, Turn{r, tree.Open()})
		m.mu.Unlock()
		m.Wake()
	}
}

// A Mailbox tells one task of a collector for which requests it has had all the tuples.
type Mailbox struct {
	Wake func()

	mu       sync.Mutex
	complete []Turn
}

// Take returns those since the last call.
func (m *Mailbox) Take() (complete []Turn) {
	m.mu.Lock()
	defer m.mu.Unlock()
	complete, m.complete = m.complete, nil
	return complete
}

// A Turn is a task's chance to emit for a request. It acks the Edge afterwards.
type Turn struct {
	*Request
	Edge acker.Edge
}

// Origin returns that of what the task emits.
func (t Turn) Origin() tuple.Origin {
	return tuple.Origin{Source: &t.window.Path.source, Line: t.number, Tree: t.Edge.Tree}
}
