package host

import (
	"io"
	"log/slog"

	"github.com/topohost/topohost/host/internal/journal"
	"github.com/topohost/topohost/host/internal/secret"
)

// Redact hides, in text, the secrets of every topology that this process has loaded. A run does so in what it logs.
func Redact(text string) string { return secret.Hide(text) }

// JSONLog returns a handler that writes one object a line, with the members of an api.LogEntry but for its number.
func JSONLog(to io.Writer) slog.Handler { return journal.JSONHandler(to) }
