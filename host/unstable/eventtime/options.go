// Package eventtime is what the bolts that go by their tuples' own times share:
// the options, reading each tuple's time, and what becomes of a late tuple.
package eventtime

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/timestamp"
)

const defaultIdle = 10 * time.Second

// Options are "time", "time_format", "zone", "lateness" and "idle". Each is nil unless it is given.
type Options struct {
	Time, Format, Zone, Lateness, Idle *option.Value
	// Parser is set by Plan.
	Parser timestamp.Parser

	lateness, idle time.Duration
	unsound        bool // "time" is.
	fields         []*option.Value
	at             []int // By input.
}

// Declare lists the options.
func (o *Options) Declare(spec *option.Spec) {
	spec.Name(&o.Time, "time", "The field with a tuple's time; without it, arrival time is used.").Tolerate(&o.unsound).
		More("See [how times are read](builtins.md#times).")
	o.declareRest(spec)
}

// DeclareByInput is Declare for a bolt that reads "time" itself, which may then be anything, and calls UseFields.
func (o *Options) DeclareByInput(spec *option.Spec) {
	spec.Any(&o.Time, "time", "The field with a tuple's time, or an object with one for each input.").Tolerate(&o.unsound).
		Shaped(option.Either(option.AName(), option.MapOf(option.AName()))).Otherwise("arrival time").
		More("The other options of [event time](watermarks.md) apply to all the inputs.")
	o.declareRest(spec)
}

func (o *Options) declareRest(spec *option.Spec) {
	spec.Name(&o.Format, "time_format", "How times are written, if not as ISO 8601 or epoch time.").Tolerate(nil).
		Offer("%d/%m/%Y %H:%M", timestamp.Seconds, timestamp.Milliseconds, timestamp.Spreadsheet).More("It is a strftime pattern, or a kind of number.")
	spec.Name(&o.Zone, "zone", "The zone of times that name none, and of the windows' edges.").Tolerate(nil).
		Otherwise("UTC").Offer("Asia/Shanghai")
	spec.Duration(&o.lateness, 0, "lateness", "How far out of order tuples may come.").Note(&o.Lateness).Tolerate(nil).
		More("It applies within one split, and the [watermark](watermarks.md) stays that far behind.")
	spec.Duration(&o.idle, time.Millisecond, "idle", "How long a silent file or other split is waited for.").Note(&o.Idle).Tolerate(nil).
		Otherwise(strconv.Quote(defaultIdle.String()))
}

// UseFields names the time field of each input, for a bolt whose inputs differ. Call it before Plan, if Time is set.
func (o *Options) UseFields(byInput []*option.Value) { o.fields = byInput }

// Plan checks the options. It returns the Timing for the plan of a bolt that sets timers.
func (o *Options) Plan(plan *component.Plan) *component.Timing {
	for _, given := range []*option.Value{o.Format, o.Lateness, o.Idle} {
		if given != nil && o.Time == nil && !o.unsound {
			plan.Problem(given, `Name the field with "time".`, `this has no effect without "time"`)
		}
	}
	o.Parser, o.at = timestamp.Configured(plan.Reporter, o.Format, o.Zone), nil
	if o.Time == nil {
		return new(component.Timing)
	}
	for i, input := range plan.Inputs {
		o.at = append(o.at, input.Positions(plan.Reporter, "it takes times from", []*option.Value{o.field(i)})[0])
	}
	return &component.Timing{
		Field: o.field(0).Text, FieldByInput: option.Texts(o.fields),
		Lateness: o.lateness, Patient: o.Lateness == nil, Idle: cmp.Or(o.idle, defaultIdle),
	}
}

func (o *Options) field(input int) *option.Value {
	if o.fields != nil {
		return o.fields[input]
	}
	return o.Time
}

// Shape returns the words that these options add to a StateShape.
func (o *Options) Shape() (words string) {
	if o.Time != nil {
		words = fmt.Sprintf(" of %q", o.Time.Text)
	}
	if o.Zone != nil {
		words += " in zone " + o.Zone.Text
	}
	return words
}

// Read returns a tuple's time, and reports it for the watermark. Without "time" it returns the task's. An error is the tuple's fault.
func (o *Options) Read(task component.TimedTask, in *tuple.Batch, row int) (int64, error) {
	if o.Time == nil {
		return task.Time(), nil
	}
	at, err := o.Parse(in, row)
	if err == nil {
		task.Observe(in.Origin(row), at)
	}
	return at, err
}

// Parse is Read for a bolt that has "time" and no watermark.
func (o *Options) Parse(in *tuple.Batch, row int) (int64, error) {
	t, err := o.Parser.Parse(in.Value(row, o.at[in.Input]))
	if errors.Is(err, timestamp.ErrSpelling) {
		return 0, fmt.Errorf(`field %q: %w; for other spellings, set "time_format"`, o.field(in.Input).Text, err)
	} else if err != nil {
		return 0, fmt.Errorf("field %q: %w", o.field(in.Input).Text, err)
	}
	return t.UnixMilli(), nil
}

// AppendLabel appends a time as windows are labelled: 2014-01-09T08:00:00Z.
func AppendLabel(dst []byte, at int64) []byte {
	return time.UnixMilli(at).UTC().AppendFormat(dst, time.RFC3339Nano)
}
