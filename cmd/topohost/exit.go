package main

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/spf13/cobra"

	"github.com/topohost/topohost/adapters/table"
	"github.com/topohost/topohost/host"
	"github.com/topohost/topohost/host/unstable/api"
	"github.com/topohost/topohost/multilang"
)

// The exit statuses.
const (
	exitDone        = 0
	exitFailed      = 1
	exitMistake     = 2
	exitDeadLetters = 3
	exitStateInUse  = 4
	exitNotRunning  = 5
)

// errDeadLetters ends a run whose summary has already said so.
var errDeadLetters = errors.New("the run made dead letters")

// A usageError is a mistake that shows only once a command has started.
type usageError string

func (e usageError) Error() string { return string(e) }

// isRefusal reports whether a host found what was asked of it wrong.
func isRefusal(err error) bool {
	var answer *api.Error
	return errors.As(err, &answer) && (answer.Status == http.StatusBadRequest || answer.Status == http.StatusNotFound)
}

// isLocked reports whether the state is held by a replay of dead letters, which cannot be steered.
func isLocked(err error) bool {
	var answer *api.Error
	return errors.As(err, &answer) && answer.Status == http.StatusLocked
}

// conclude reports how a command ended, and returns the exit status. wellFormed says that its arguments and flags had passed.
func conclude(command *cobra.Command, wellFormed bool, err error) int {
	switch {
	case err == nil:
		return exitDone
	case errors.Is(err, errDeadLetters):
		return exitDeadLetters
	case !wellFormed || errors.Is(err, multilang.ErrBadCheck):
		standardError.fail(fmt.Sprintf("topohost: %v\nUsage: %s\nSee %s --help.", err, command.UseLine(), command.CommandPath()))
		return exitMistake
	case host.IsMistake(err) || errors.Is(err, table.ErrMistake), errors.As(err, new(usageError)), isRefusal(err):
		standardError.fail(err.Error())
		return exitMistake
	}
	standardError.fail("topohost: " + indent(host.Redact(err.Error())))
	if errors.Is(err, host.ErrStateInUse) || isLocked(err) {
		return exitStateInUse
	} else if errors.Is(err, api.ErrNotRunning) {
		return exitNotRunning
	}
	return exitFailed
}
