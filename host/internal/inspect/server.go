package inspect

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/topohost/topohost/host/internal/store"
)

// Serve answers queries about st until stop is called, after which st is no longer in use.
func Serve(listener net.Listener, st *store.Store) (stop func()) {
	var inUse sync.RWMutex
	var stopped bool
	server := &http.Server{ReadHeaderTimeout: 10 * time.Second}
	server.Handler = http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		inUse.RLock()
		defer inUse.RUnlock()
		if stopped {
			panic(http.ErrAbortHandler)
		}
		respond(w, request, st)
	})
	go func() { _ = server.Serve(listener) }() // It returns only when stopped.
	return func() {
		// A reader that is slow, such as a pager, must not keep the host from ending.
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		defer cancel()
		if server.Shutdown(ctx) != nil {
			_ = server.Close()
		}
		inUse.Lock()
		defer inUse.Unlock()
		stopped = true
	}
}

func respond(w http.ResponseWriter, request *http.Request, st *store.Store) {
	var q Query
	if err := json.NewDecoder(http.MaxBytesReader(w, request.Body, 1<<20)).Decode(&q); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	var mistake *Mistake
	if err := q.answer(st, w); errors.As(err, &mistake) {
		w.WriteHeader(http.StatusNotFound)
		_ = json.NewEncoder(w).Encode(mistake) // The client reports an answer that it cannot read.
	} else if err != nil {
		panic(http.ErrAbortHandler) // Breaking off is the only way to fail an answer that has begun.
	}
}
