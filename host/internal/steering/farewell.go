package steering

import (
	"encoding/json"
	"io"
	"net"
	"net/http"
	"sync"

	"github.com/topohost/topohost/host/internal/reply"
	"github.com/topohost/topohost/host/internal/secret"
	"github.com/topohost/topohost/host/unstable/api"
)

// A Farewell answers api.EndPath. It takes the connections from the server, which is stopped before the host has ended.
type Farewell struct {
	mu      sync.Mutex
	waiting []net.Conn
	outcome api.Error
}

func (f *Farewell) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		reply.Fail(w, err)
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.waiting = append(f.waiting, conn)
	_, _ = io.WriteString(conn, "HTTP/1.0 200 OK\r\nContent-Type: application/json\r\n\r\n") // The client has gone.
}

// Note records how the latest run has ended.
func (f *Farewell) Note(err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.outcome.Message = ""; err != nil {
		f.outcome.Message = secret.Hide(err.Error())
	}
}

// Say tells those who wait that the host has ended.
func (f *Farewell) Say() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, conn := range f.waiting {
		_ = json.NewEncoder(conn).Encode(f.outcome) // The client has gone.
		_ = conn.Close()
	}
	f.waiting = nil
}
