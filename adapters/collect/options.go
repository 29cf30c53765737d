package collect

import (
	"slices"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/dustin/go-humanize"

	"github.com/topohost/topohost/adapters/internal/channel"
	"github.com/topohost/topohost/adapters/internal/include"
	"github.com/topohost/topohost/adapters/internal/message"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/tuple"
)

// The fields that "include" can add.
const (
	senderField   = "sender"
	receivedField = "received"
)

var extras = include.Choices{senderField, receivedField}

// spoutOptions are those that every spout here has.
type spoutOptions struct {
	include     []*option.Value
	channelSize int64
	name        string
}

func (o *spoutOptions) declare(spec *option.Spec) {
	extras.Declare(spec, &o.include, `Fields to add at the end: "sender", its IP address, and "received", the time.`)
	spec.Size(&o.channelSize, "channel_size", "How much may wait on disk before senders are held back.").Default("1GiB").
		More("See [the channel](collect.md#the-channel).")
}

// plan takes the fields of an event.
func (o *spoutOptions) plan(plan *component.Plan, fields []string) {
	o.name, plan.StateLayout = plan.Name, component.StateLayout{Kind: component.MsgpackLayout, Key: []string{"of"}}
	if plan.Parallelism > 1 || plan.Start.Running {
		plan.Problem(plan.At, `Remove "parallelism"; the bolts can have it.`, "it has one channel, so it runs as one task that cannot be replaced")
	}
	if plan.Start.Fresh {
		if size := channel.BytesIn(vfs.Default, plan.Start.Folder); size > 0 {
			plan.Warn(plan.At, "Next time, run --once first, which processes them.",
				"--fresh throws away its channel, with up to %s of events that were accepted and not yet processed", humanize.IBytes(uint64(size)))
		}
	}
	for _, name := range extras.Check(plan, o.include) {
		if slices.Contains(fields, name.Text) {
			plan.Problem(name, "", "it has a field %s already", name)
		}
	}
	plan.Emit(slices.Concat(fields, option.Texts(o.include))...)
}

// A decoder appends the fields of an event to out, or nothing if it fails.
type decoder func(out *tuple.Builder, event []byte, sender string, received time.Time) error

func decoderOf(decoding *message.Decoding) decoder {
	d := decoding.NewDecoder()
	return func(out *tuple.Builder, event []byte, _ string, _ time.Time) error { return d.Append(out, event) }
}
