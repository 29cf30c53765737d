package journal

import (
	"context"
	"io"
	"log/slog"
	"strconv"
	"strings"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/secret"
	"github.com/topohost/topohost/host/unstable/api"
)

// LevelUnshown is for a failure that is worth keeping, though the console has seen enough of its kind.
const LevelUnshown = slog.LevelInfo - 1

// Keep returns a logger that hides secrets, keeps each message, and passes it on to next.
func (j *Journal) Keep(next *slog.Logger) *slog.Logger {
	if k, ok := next.Handler().(keeper); ok && k.journal == j {
		return next
	}
	return slog.New(keeper{Handler: next.Handler(), journal: j})
}

type keeper struct {
	slog.Handler
	journal   *Journal
	component string
	task      *int
}

func (k keeper) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= LevelUnshown || k.Handler.Enabled(ctx, level)
}

func (k keeper) WithGroup(name string) slog.Handler {
	k.Handler = k.Handler.WithGroup(name)
	return k
}

func (k keeper) WithAttrs(attrs []slog.Attr) slog.Handler {
	for _, attr := range attrs {
		if attr.Key == "component" {
			k.component, k.task = readLabel(attr.Value.String())
		}
	}
	k.Handler = k.Handler.WithAttrs(attrs)
	return k
}

func (k keeper) Handle(ctx context.Context, record slog.Record) error {
	record.Message = secret.Hide(record.Message)
	entry := api.LogEntry{Time: record.Time, Level: levelName(record.Level), Component: k.component, Task: k.task, Message: record.Message}
	if record.Level >= slog.LevelInfo {
		k.journal.add(logged, entry)
	}
	if entry.Level = levelName(slog.LevelError); isFailure(record) {
		k.journal.add(failed, entry)
	} else if record.Level >= slog.LevelError {
		k.journal.add(reported, entry)
	}
	if record.Level == LevelUnshown || !k.Handler.Enabled(ctx, record.Level) {
		return nil
	}
	return k.Handler.Handle(ctx, record)
}

func isFailure(record slog.Record) (found bool) {
	record.Attrs(func(attr slog.Attr) bool {
		found = attr.Equal(component.Failure())
		return !found
	})
	return found
}

// readLabel takes apart what the console shows, such as: bolt "count"[2].
func readLabel(label string) (name string, task *int) {
	_, rest, _ := strings.Cut(label, " ")
	quoted, err := strconv.QuotedPrefix(rest)
	if err != nil {
		return label, nil
	}
	name, _ = strconv.Unquote(quoted) // QuotedPrefix has checked it.
	if index, err := strconv.Atoi(strings.Trim(rest[len(quoted):], "[]")); err == nil {
		task = &index
	}
	return name, task
}

func levelName(level slog.Level) string {
	switch {
	case level >= slog.LevelError:
		return "error"
	case level >= slog.LevelWarn:
		return "warning"
	}
	return "info"
}

// JSONHandler writes one object a line, with the members of an api.LogEntry and no secrets.
func JSONHandler(to io.Writer) slog.Handler {
	return slog.NewJSONHandler(to, &slog.HandlerOptions{ReplaceAttr: func(_ []string, attr slog.Attr) slog.Attr {
		switch level, isLevel := attr.Value.Any().(slog.Level); {
		case isLevel:
			return slog.String(attr.Key, levelName(level))
		case attr.Key == slog.MessageKey:
			return slog.String("message", secret.Hide(attr.Value.String()))
		case attr.Key == "component" && attr.Value.Kind() == slog.KindString:
			name, task := readLabel(attr.Value.String())
			if task == nil {
				return slog.Any(attr.Key, componentName(name))
			}
			return slog.Group("", attr.Key, componentName(name), "task", *task)
		}
		_, isName := attr.Value.Any().(componentName)
		if text := attr.Value.String(); !isName && attr.Value.Kind() != slog.KindTime && secret.Hide(text) != text {
			return slog.String(attr.Key, secret.Hide(text))
		}
		return attr
	}})
}

// A componentName is no longer a label. The handler offers what it is given back for replacing again.
type componentName string
