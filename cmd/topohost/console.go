package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/topohost/topohost/host"
	"github.com/topohost/topohost/host/unstable/tooling"
)

// A console is standard error. On a terminal it keeps a footer below what is printed.
type console struct {
	isTerminal bool
	// json, if set, takes all that is printed or logged.
	json slog.Handler

	mu     sync.Mutex
	footer []string
}

var standardError = &console{isTerminal: isTerminal(os.Stderr)}

func (c *console) setFormat(format string) error {
	switch format {
	case "text":
		c.json = nil
	case "json":
		c.json, c.isTerminal = tooling.JSONLog(os.Stderr), false
	default:
		return errors.New("the formats are text and json")
	}
	return nil
}

// fail prints the error that ends the command.
func (c *console) fail(text string) {
	if c.json != nil {
		slog.New(c.json).Error(strings.TrimPrefix(text, "topohost: "))
	} else {
		c.print(printable(host.Redact(text)) + "\n")
	}
}

func (c *console) print(text string) {
	if c.json != nil {
		slog.New(c.json).Info(strings.TrimSuffix(text, "\n"))
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.redraw(text, c.footer)
}

func (c *console) setFooter(lines []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	// A line that scrolled away could not be erased again; nor could one that wrapped.
	if _, height, err := term.GetSize(int(os.Stderr.Fd())); err == nil && height > 1 {
		lines = lines[:min(len(lines), height-1)]
	}
	c.redraw("", lines)
}

func (c *console) redraw(text string, footer []string) {
	if len(c.footer) > 0 {
		text = fmt.Sprintf("\x1b[%dF\x1b[J%s", len(c.footer), text)
	}
	if c.footer = footer; len(footer) > 0 {
		const stopWrapping, wrap = "\x1b[?7l", "\x1b[?7h"
		text += stopWrapping + strings.Join(footer, "\n") + wrap + "\n"
	}
	fmt.Fprint(os.Stderr, text)
}

func (c *console) handler() slog.Handler {
	if c.json != nil {
		return c.json
	}
	return logHandler{console: c}
}

// A logHandler prints records for people: the time, the component and the message.
type logHandler struct {
	console *console
	prefix  string
}

func (logHandler) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelInfo }
func (h logHandler) WithGroup(string) slog.Handler                  { return h }

func (h logHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	for _, attr := range attrs {
		h.prefix += attr.Value.String() + ": "
	}
	return h
}

func (h logHandler) Handle(_ context.Context, record slog.Record) error {
	level := map[slog.Level]string{slog.LevelWarn: "warning: ", slog.LevelError: "error: "}[record.Level]
	h.console.print(record.Time.Format(time.TimeOnly) + " " + level + indent(printable(host.Redact(h.prefix+record.Message))) + "\n")
	return nil
}
