package window

import (
	"cmp"
	"fmt"
	"math"
	"sync/atomic"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/unstable/eventtime"
)

// maxOverlap is the most windows that one tuple may fall in. It allows a day that slides by the minute.
const maxOverlap = 1500

// When a window is emitted.
const (
	Running = "running" // Whenever it changes.
	Final   = "final"   // When it closes, and as it stands at the end of a run under --once.
	Closed  = "closed"  // Only when it closes.
)

type kind uint8

const (
	whole kind = iota // No window: all of a key's tuples.
	byTime
	bySession
	byCount
)

// Options are what the windowed built-ins have in common.
type Options struct {
	eventtime.Options
	By []*option.Value

	length, slide, gap  time.Duration
	tuples, slideTuples int
	emit                string
	given               struct{ length, slide, gap, tuples, slideTuples, emit *option.Value }
	unsound             struct{ by, length, gap, tuples bool }

	// Plan sets these.
	Purpose
	kind   kind
	closes bool
	byAt   [][]int         // By input.
	late   *eventtime.Late // Nil if no tuple can be late.

	mentioned atomic.Bool // One of the tasks has said why results are missing.
}

// A Purpose is what a built-in wants of its windows.
type Purpose struct {
	Verb   string   // Such as "it counts by".
	Shape  string   // Such as "a count".
	Fields []string // What its Contents emit.
	// Gathers says that it needs windows, emits their ends too, and has no running values.
	Gathers bool
	// Partial says that each batch is emitted by itself and nothing is stored.
	Partial bool
	// Kind and Detail are for the StateLayout.
	Kind   string
	Detail []byte
}

// Declare lists the options, and returns "by".
func (o *Options) Declare(spec *option.Spec, emits ...string) *option.Option {
	by := spec.Names(&o.By, "by", "The fields to group by; [] takes all tuples together.").Tolerate(&o.unsound.by).Otherwise("[]")
	spec.Duration(&o.length, time.Millisecond, "window", `The length of the windows; for a number of tuples, use "tuples".`).
		Note(&o.given.length).Tolerate(&o.unsound.length).More(`For months, put "formatTime(at, '%Y-%m')" in the key with a "map" bolt.`)
	spec.Duration(&o.slide, time.Millisecond, "slide", "The time between the starts of windows that overlap.").Note(&o.given.slide).Tolerate(nil).
		Otherwise(`that of "window"`)
	spec.Duration(&o.gap, time.Millisecond, "session", "The pause that ends a session.").Note(&o.given.gap).Tolerate(&o.unsound.gap).
		More("Tuples of a key that are closer than this are in the same one.")
	spec.Int(&o.tuples, 1, math.MaxInt32, "tuples", "How many of a key's tuples make a window.").Note(&o.given.tuples).Tolerate(&o.unsound.tuples).
		More("They are counted as they arrive.")
	spec.Int(&o.slideTuples, 1, math.MaxInt32, "slide_tuples", "How many tuples lie between the starts of windows that overlap.").
		Note(&o.given.slideTuples).Tolerate(nil).Otherwise(`that of "tuples"`)
	spec.String(&o.emit, "emit", "When a window is emitted.").OneOf(emits...).Note(&o.given.emit).Tolerate(nil).
		Otherwise("[by the kind of window](windows.md#when-a-window-is-emitted)")
	o.Options.Declare(spec)
	return by
}

// Plan checks the options and fills in the plan.
func (o *Options) Plan(plan *component.Plan, purpose Purpose) {
	o.Purpose, o.byAt = purpose, plan.Positions(purpose.Verb, o.By...)
	o.chooseKind(plan)
	o.checkFit(plan)
	timing := o.Options.Plan(plan)
	if o.emit == "" {
		if o.emit = Running; o.Gathers || o.kind == bySession || o.kind == byCount {
			o.emit = Final
		}
	}
	o.closes = o.kind != whole && (o.kind != byTime || o.emit != Running || o.Lateness != nil)
	if plan.OutputsUnknown = plan.OutputsUnknown || o.unsound.by; plan.OutputsUnknown {
		return
	}
	o.planOutputs(plan)
	if o.Partial {
		return
	}
	plan.Keyed, plan.Key, plan.Accumulates, plan.Revises = true, option.Texts(o.By), true, o.emit != Closed
	plan.StateShape = fmt.Sprintf("%s by %q%s", purpose.Shape, plan.Key, o.shape())
	plan.StateLayout = component.StateLayout{Kind: o.Kind, Key: plan.Key, Detail: append([]byte{byte(o.kind)}, o.Detail...)}
	if o.hasTimers() {
		plan.Timing, timing.Horizons = timing, o.horizons(plan.Outputs[0].Fields[len(o.By):])
	}
	if o.closes && o.Time != nil {
		o.late = eventtime.PlanLate(plan)
	}
}

// Plain reports whether values are running, and the windows, if there are any, tumble in time and never close.
func (o *Options) Plain() bool { return o.emit == Running && !o.closes && o.slide == o.length }

// Edges returns where windows in time lie, and whether there are any.
func (o *Options) Edges() (Edges, bool) {
	return Edges{o.length.Milliseconds(), o.slide.Milliseconds(), o.Parser.Zone}, o.kind == byTime
}

// KeyFields returns where an input has the "by" fields.
func (o *Options) KeyFields(input int) []int { return o.byAt[input] }

func (o *Options) chooseKind(plan *component.Plan) {
	o.kind = whole
	for i, choice := range []struct {
		given   *option.Value
		unsound bool
	}{{o.given.length, o.unsound.length}, {o.given.gap, o.unsound.gap}, {o.given.tuples, o.unsound.tuples}} {
		if o.kind != whole && choice.given != nil {
			plan.Problem(choice.given, `Keep one of "window", "session" and "tuples".`, "it can have only one kind of window")
		} else if o.kind == whole && (choice.given != nil || choice.unsound) {
			o.kind = byTime + kind(i)
		}
	}
	o.slide, o.slideTuples = cmp.Or(o.slide, o.length), cmp.Or(o.slideTuples, o.tuples)
	checkSlide(plan, o.given.slide, o.length.Milliseconds(), o.slide.Milliseconds())
	checkSlide(plan, o.given.slideTuples, int64(o.tuples), int64(o.slideTuples))
}

func checkSlide(plan *component.Plan, given *option.Value, length, slide int64) {
	switch {
	case length == 0:
	case slide > length:
		plan.Problem(given, "Slide by no more than a window's length.", "tuples between one window and the next would be in none")
	case length > maxOverlap*slide:
		plan.Problem(given, "Slide further, or shorten the windows.", "a tuple would be in %d windows, and the limit is %d",
			(length+slide-1)/slide, maxOverlap)
	}
}

// checkFit reports the options that do not go with the kind of window.
func (o *Options) checkFit(plan *component.Plan) {
	refuse := func(hint, message string, options ...*option.Value) {
		for _, given := range options {
			if given != nil {
				plan.Problem(given, hint, "%s", message)
			}
		}
	}
	const addLength, needsLength = `Add a length, such as "window": "1h".`, `this has no effect without "window"`
	switch o.kind {
	case whole:
		if refuse(addLength, needsLength, o.Time, o.Zone); o.Gathers {
			plan.Problem(plan.At, `Add "window": "1h", "session": "30m" or "tuples": 100.`, "it does not say what its windows are")
		} else if o.emit == Closed {
			refuse(`For totals at the end of --once, use "final". Or add a length, such as "window": "1h".`,
				"without a window nothing ever closes", o.given.emit)
		}
	case byCount:
		refuse("Remove it.", `windows of "tuples" go by the order of arrival`, o.Time, o.Zone)
	}
	if o.kind != byTime {
		refuse(`Add a length, such as "window": "1h"; windows of "tuples" slide by "slide_tuples".`, needsLength, o.given.slide)
	}
	if o.kind != byCount {
		refuse(`Add a number, such as "tuples": 100.`, `this has no effect without "tuples"`, o.given.slideTuples)
	}
	if o.Partial {
		refuse("Move it to the bolt that combines the parts.", `with "per": "task" each batch is emitted at once, and nothing stays open`,
			o.given.gap, o.given.tuples, o.given.emit, o.Lateness, o.Idle)
	} else if o.kind == byTime && o.Lateness == nil && !o.Gathers && cmp.Or(o.emit, Running) == Running {
		refuse(`Add "lateness", or "emit": "final".`, "this has no effect, since the windows never close", o.Idle)
	}
}

func (o *Options) emitsEnd() bool { return o.Gathers || o.kind == bySession }

func (o *Options) hasTimers() bool { return o.emit == Final || o.closes && o.kind != byCount }

func (o *Options) planOutputs(plan *component.Plan) {
	fields := option.Texts(o.By)
	if o.kind != whole || o.Gathers {
		fields = append(fields, "window")
	}
	if o.emitsEnd() {
		fields = append(fields, "window_end")
	}
	plan.Emit(append(fields, o.Fields...)...)
	plan.Carried = option.Texts(o.By)
}

func (o *Options) shape() (words string) {
	switch o.kind {
	case whole:
		if o.emit == Final {
			words = ", emitting final values" // Keys that were stored without a timer would not be found.
		}
	case byTime:
		if words = fmt.Sprintf(" in %s windows", o.length); o.slide != o.length {
			words += fmt.Sprintf(" every %s", o.slide)
		}
		if words += o.Options.Shape(); o.closes {
			words += " that close" // Windows that were stored without a timer never would.
		}
	case bySession:
		words = fmt.Sprintf(" in sessions%s that end after %s", o.Options.Shape(), o.gap)
	case byCount:
		words = fmt.Sprintf(" in windows of %d tuples every %d, emitting %s values", o.tuples, o.slideTuples, o.emit)
	}
	return words
}

// horizons takes the names of the fields that follow the key.
func (o *Options) horizons(fields []string) map[string]func(int64) int64 {
	horizons := map[string]func(int64) int64{}
	if edges, inTime := o.Edges(); inTime {
		horizons[fields[0]] = func(now int64) int64 {
			if now == component.Never {
				return now
			}
			return min(now, edges.holding(nil, now)[0].start)
		}
	}
	if o.emitsEnd() && o.kind != byCount {
		horizons[fields[1]] = func(now int64) int64 { return now }
	}
	return horizons
}
