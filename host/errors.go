package host

import (
	"errors"

	"github.com/topohost/topohost/host/internal/cep/policy"
	"github.com/topohost/topohost/host/internal/cluster"
	"github.com/topohost/topohost/host/internal/engine"
	"github.com/topohost/topohost/host/internal/inspect"
	"github.com/topohost/topohost/host/internal/secret"
	"github.com/topohost/topohost/host/internal/statedir"
	"github.com/topohost/topohost/host/internal/store"
	"github.com/topohost/topohost/host/internal/topology"
	"github.com/topohost/topohost/host/unstable/listen"
)

// ErrStateInUse says that another host is running with the same state folder.
var ErrStateInUse = statedir.ErrInUse

// ErrNoInput says that there was nothing to run: every spout takes its fields from files, and has never seen one.
var ErrNoInput = errors.New("there is no input yet")

// IsMistake reports whether err comes from what was asked for, such as a wrong topology, and not from a failure.
func IsMistake(err error) bool {
	return errors.As(err, new(*topology.Error)) || errors.As(err, new(*engine.ShapeError)) || errors.As(err, new(*inspect.Mistake)) ||
		errors.As(err, new(*store.NoTableError)) || errors.As(err, new(*store.NoComponentError)) ||
		errors.As(err, new(*store.FormatError)) || errors.As(err, new(*listen.Mistake)) ||
		errors.As(err, new(*policy.Error)) || errors.As(err, new(*cluster.Refusal)) || errors.Is(err, statedir.ErrNoState)
}

// Redact hides, in text, the secrets of every topology that this process has loaded. A run does so in
// what it logs, but not in the errors that it returns.
func Redact(text string) string { return secret.Hide(text) }
