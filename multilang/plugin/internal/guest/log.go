package guest

import (
	"context"
	"log/slog"
	"slices"

	"github.com/topohost/topohost/multilang/plugin/internal/wire"
)

// A logHandler passes records to the task's log in the host, which decides what to show. Values cross as text.
type logHandler struct {
	link  *link
	group string
	with  []any
}

func (logHandler) Enabled(context.Context, slog.Level) bool { return true }

func (h logHandler) WithGroup(name string) slog.Handler {
	h.group += name + "."
	return h
}

func (h logHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	h.with = slices.Clone(h.with)
	for _, attr := range attrs {
		h.with = h.appendAttr(h.with, attr)
	}
	return h
}

func (h logHandler) Handle(_ context.Context, record slog.Record) error {
	sent := &wire.Record{Level: record.Level, Message: record.Message, With: h.with}
	for attr := range record.Attrs {
		sent.Attrs = h.appendAttr(sent.Attrs, attr)
	}
	h.link.send(&wire.Message{Log: sent})
	return nil
}

func (h logHandler) appendAttr(to []any, attr slog.Attr) []any {
	return append(to, h.group+attr.Key, attr.Value.Resolve().String())
}
