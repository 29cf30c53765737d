package classic

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/multilang/internal/wire"
)

// notices keeps what a subprocess does again and again from burying the rest of the log.
type notices struct {
	log    *slog.Logger
	recent map[string]*rate.Sometimes // By format.
	said   map[string]bool
}

func newNotices(log *slog.Logger) notices {
	return notices{log, map[string]*rate.Sometimes{}, map[string]bool{}}
}

// often logs the first few of a kind, and then one now and then.
func (n notices) often(level slog.Level, format string, args ...any) {
	if n.recent[format] == nil {
		n.recent[format] = &rate.Sometimes{First: 5, Interval: 2 * time.Second}
	}
	n.recent[format].Do(func() { n.log.Log(context.Background(), level, fmt.Sprintf(format, args...)) })
}

func (n notices) warn(format string, args ...any) { n.often(slog.LevelWarn, format, args...) }

func (n notices) warnOnce(format string, args ...any) {
	if !n.said[format] {
		n.said[format] = true
		n.log.Warn(fmt.Sprintf(format, args...))
	}
}

func (n notices) stray(text []byte) {
	if len(text) > 0 {
		n.warnOnce("it prints to standard output, which carries the protocol. The stray text is logged and skipped; standard error is safer")
	}
	for line := range bytes.Lines(text) {
		n.log.Info(strings.ToValidUTF8(strings.TrimRight(string(line), "\r\n"), "\uFFFD"))
	}
}

// note acts on a message that means the same from a spout and from a bolt.
func (c *child) note(m *wire.Message) {
	switch m.Command {
	case wire.Stray:
		c.notices.stray(m.Body)
	case wire.Log:
		if level, shown := logLevel(m.Get("level")); shown || c.settings.Debug {
			c.task.Log().Log(context.Background(), level, strings.TrimSpace(m.Text("msg")))
		}
	case wire.Error:
		c.lastError = strings.TrimSpace(m.Text("msg"))
		c.notices.often(slog.LevelError, "%s", c.lastError)
	case wire.Metrics:
		c.task.Measure(m.Text("name"), measured(m.Get("params")))
	default:
		c.notices.warn("it sent the command %s, which means nothing from it and is ignored", m.Command)
	}
}

// logLevel reads Storm's levels, of which trace and debug are not shown.
func logLevel(v tuple.Value) (_ slog.Level, shown bool) {
	const trace, debug, info, warn, failure = 0, 1, 2, 3, 4
	level := int64(info)
	if v.Kind() == tuple.Int {
		level, _ = v.Int()
	}
	switch level {
	case warn:
		return slog.LevelWarn, true
	case failure:
		return slog.LevelError, true
	}
	return slog.LevelInfo, level != trace && level != debug
}

// measured returns a metric's number. Any other value counts as 1, as with Storm's counters.
func measured(v tuple.Value) float64 {
	switch v.Kind() {
	case tuple.Int:
		n, _ := v.Int()
		return float64(n)
	case tuple.Float:
		return v.Float()
	}
	return 1
}

// gist returns the line of an error report that says most: in a traceback, the last that is not indented.
func gist(report string) string {
	for _, line := range slices.Backward(strings.Split(report, "\n")) {
		if line != "" && line[0] != ' ' && line[0] != '\t' {
			return fmt.Sprintf("%.300s", line)
		}
	}
	return ""
}

func (c *child) debugf(format string, args ...any) {
	if c.settings.Debug {
		c.task.Log().Info(fmt.Sprintf(format, args...))
	}
}
