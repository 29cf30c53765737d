package transform

import (
	"context"
	"fmt"
	"log/slog"
	"strings"

	"golang.org/x/time/rate"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/carry"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/tuple"
)

// NewLog returns the definition of a log bolt.
func NewLog() component.Definition { return new(logging) }

type logging struct {
	level  slog.Level
	rate   int
	fields []*option.Value

	passed, shown carry.Fields
	limiter       *rate.Limiter // The tasks share it.
}

func (*logging) Manual() component.Manual {
	return component.Manual{
		Summary: "Shows tuples in the host's log, and passes them on.", Page: "transforms.md#log",
		Example: `{"inputs": ["orders"], "with": {"fields": ["id", "amount"], "rate": 5}}`,
	}
}

func (l *logging) Declare(spec *option.Spec) {
	levels := map[string]slog.Level{"info": slog.LevelInfo, "warning": slog.LevelWarn, "error": slog.LevelError}
	spec.Func("level", "The level to log at.", func(v *option.Value) error { l.level = levels[v.Text]; return nil }).
		OneOf("info", "warning", "error").Default("info").Tolerate(nil)
	spec.Int(&l.rate, 1, 10_000, "rate", "The most tuples to show in a second.").Default("10").Tolerate(nil)
	spec.Names(&l.fields, "fields", "The fields to show, if not all.").Tolerate(nil)
}

func (l *logging) Plan(plan *component.Plan) {
	l.passed = carry.All(plan)
	if l.shown = l.passed; l.fields != nil {
		l.shown = carry.Named(plan, "it shows", l.fields)
	}
	l.limiter = rate.NewLimiter(rate.Limit(l.rate), l.rate)
	plan.Revises = carry.Revises(plan)
	l.passed.Emit(plan)
}

func (l *logging) OpenBolt(_ context.Context, task component.Task) (component.Bolt, error) {
	return &logBolt{logging: l, task: task}, nil
}

type logBolt struct {
	*logging
	task    component.Task
	skipped int
}

func (b *logBolt) Process(ctx context.Context, in tuple.Batch) error {
	b.passed.Copy(b.task.Output(0), &in, 0, in.Len())
	if !b.task.Log().Enabled(ctx, b.level) {
		return nil
	}
	row := 0
	for now := b.task.Now(); row < in.Len() && b.limiter.AllowN(now, 1); row++ {
		members := make([]string, len(b.shown.Names))
		for nth, name := range b.shown.Names {
			members[nth] = fmt.Sprintf("%q: %s", name, b.shown.Value(&in, row, nth))
		}
		message := "{" + strings.Join(members, ", ") + "}"
		if b.skipped > 0 {
			message += fmt.Sprintf(" (%d before it were not shown)", b.skipped)
		}
		b.task.Log().Log(ctx, b.level, message)
		b.skipped = 0
	}
	b.skipped += in.Len() - row
	return nil
}

func (b *logBolt) Close() error {
	if b.skipped > 0 {
		b.task.Log().Log(context.Background(), b.level, fmt.Sprintf(`%d more were not shown; "rate" allows %d a second`, b.skipped, b.rate))
	}
	return nil
}
