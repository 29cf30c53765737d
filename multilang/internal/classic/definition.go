// Package classic runs spouts and bolts that speak Storm's multilang protocol.
//
// They take part in tuple trees themselves: they anchor, ack and fail. Where Storm
// would end its worker, a subprocess is restarted alone or the slip is explained and
// passed over. Replaying a failed tree is left to whoever started it.
package classic

import (
	"context"
	"strings"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/multilang/internal/process"
	"github.com/topohost/topohost/multilang/internal/wire"
)

// A Definition is a component that runs a command.
type Definition struct {
	command    process.Command
	serializer wire.Serializer
	with       *option.Value
	plan       *component.Plan
}

// New returns the definition of a command. An empty serializer leaves the choice to the config.
func New(command process.Command, serializer string, with *option.Value) *Definition {
	return &Definition{command: command, serializer: wire.Serializer(serializer), with: with}
}

// Plan implements component.Definition.
func (d *Definition) Plan(plan *component.Plan) {
	d.plan, plan.Outputs = plan, plan.Declared
	plan.Tracks, plan.Addresses, plan.Language = true, true, d.command.Language()
	if plan.Replays = "is given a tuple again after a failure"; plan.IsSpout {
		plan.Replays = "decides for itself what to replay"
	}
	if plan.IsSpout && len(plan.Outputs) == 0 {
		plan.Problem(plan.At, `Name its fields: add "outputs": ["…"].`, "it does not say what it emits")
		plan.OutputsUnknown = true
	}
	if d.serializer != "" {
		return
	}
	d.serializer = wire.JSON
	if class := plan.Config.Get("topology.multilang.serializer"); class != nil {
		if name := strings.ToLower(class.Text); strings.Contains(name, "messagepack") || strings.Contains(name, "msgpack") {
			d.serializer = wire.Msgpack
		} else if !strings.Contains(name, "json") {
			plan.Problem(class, `Set "serializer" to "json" or "msgpack".`, "the serializer %s is not one that the host has", class)
		}
	}
}

// OpenBolt implements component.BoltDefinition.
func (d *Definition) OpenBolt(ctx context.Context, task component.Task) (component.Bolt, error) {
	b := newBolt(d, task)
	if err := b.open(ctx); err != nil || !d.plan.Start.Running || b.conn == nil {
		return b, err
	}
	return b, b.prove(ctx)
}

// OpenSpout implements component.SpoutDefinition.
func (d *Definition) OpenSpout(ctx context.Context, task component.Task) (component.Spout, error) {
	s := newSpout(d, task)
	return s, s.open(ctx)
}
