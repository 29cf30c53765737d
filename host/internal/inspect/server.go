package inspect

import (
	"encoding/json"
	"errors"
	"net/http"

	"github.com/topohost/topohost/host/internal/store"
)

// QueryPath is the route that Print asks.
const QueryPath = "/query"

// Queries answers at QueryPath.
func Queries(st *store.Store) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) { respond(w, request, st) }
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
