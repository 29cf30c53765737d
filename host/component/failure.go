package component

import "log/slog"

// Failure marks a warning as being about something that went wrong, so that the UI lists it
// among the component's errors: task.Log().Warn(message, component.Failure()).
func Failure() slog.Attr { return slog.Bool("failure", true) }
