package check

import (
	"maps"
	"slices"

	"github.com/topohost/topohost/host/internal/siddhi/syntax"
	"github.com/topohost/topohost/host/internal/siddhi/value"
	"github.com/topohost/topohost/host/option"
)

// A parameter stores its argument in the window, if that is of the right kind.
type parameter func(w *Window, argument *Expr) (fits bool)

var windows = map[string]struct {
	kind       WindowKind
	usage      string
	required   int
	parameters []parameter
}{
	"length":            {Sliding, "100", 1, []parameter{length}},
	"time":              {Sliding, "1 min", 1, []parameter{timeSpan}},
	"timeLength":        {Sliding, "1 min, 100", 2, []parameter{timeSpan, length}},
	"externalTime":      {Sliding, "a long attribute, 1 min", 2, []parameter{timeAttribute, timeSpan}},
	"lengthBatch":       {Batch, "100 [, true]", 1, []parameter{length, streaming}},
	"timeBatch":         {Batch, "1 min [, start] [, true]", 1, []parameter{timeSpan, startOrStreaming, streaming}},
	"externalTimeBatch": {Batch, "a long attribute, 1 min [, start [, timeout [, true]]]", 2, []parameter{timeAttribute, timeSpan, start, timeout, replace}},
}

func window(call *syntax.Call, names scope) Window {
	form, found := windows[call.Name]
	if !found {
		fail(call.Pos, "window %q is not supported. %s", call.Name, option.Suggest(call.Name, "The windows are", slices.Sorted(maps.Keys(windows))))
	}
	const usage = "write it as #window.%s(%s)"
	if n := len(call.Arguments); n < form.required || n > len(form.parameters) {
		fail(call.Pos, "the window has %d arguments; "+usage, n, call.Name, form.usage)
	}
	w := Window{Kind: form.kind, Length: -1, Span: -1}
	for i, argument := range call.Arguments {
		if !form.parameters[i](&w, names.expression(argument)) {
			fail(argument.Pos, "the window cannot take this; "+usage, call.Name, form.usage)
		}
	}
	if w.Kind == Batch && w.Span == 0 {
		fail(call.Pos, "a batch must last more than 0")
	} else if w.Length == 0 {
		w.Kind = Sliding // Each event expires at once, either way.
	}
	return w
}

func amount(to *int64, e *Expr) bool {
	*to = e.Constant.Bits
	return e.Constant.Type.Whole() && *to >= 0 && *to <= maxSpan
}

func flag(to *bool, e *Expr) bool {
	*to = e.Constant.True()
	return e.Constant.Type == value.Bool
}

func isTime(e *Expr) bool { return e.Op == Attribute && e.Type == value.Long && e.Slot == Candidate }

func length(w *Window, e *Expr) bool    { return amount(&w.Length, e) && e.Type == value.Int }
func timeSpan(w *Window, e *Expr) bool  { return amount(&w.Span, e) }
func timeout(w *Window, e *Expr) bool   { return amount(&w.Timeout, e) }
func streaming(w *Window, e *Expr) bool { return flag(&w.Streaming, e) }
func replace(w *Window, e *Expr) bool   { return flag(&w.Replace, e) }

func timeAttribute(w *Window, e *Expr) bool {
	w.Time = e
	return isTime(e)
}

func start(w *Window, e *Expr) bool {
	w.Start = e
	return e.Constant.Type.Whole() || w.Time != nil && isTime(e)
}

func startOrStreaming(w *Window, e *Expr) bool {
	if e.Type == value.Bool {
		return streaming(w, e)
	}
	return start(w, e)
}
