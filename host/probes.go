package host

import "net/http"

type probeAnswer struct {
	Status string `json:"status"`
}

func alive(*http.Request) (probeAnswer, error) { return probeAnswer{"ok"}, nil }
