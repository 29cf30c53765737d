package guest

import (
	"context"
	"errors"
	"fmt"
	"io"

	"google.golang.org/grpc"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/unstable/capability"
	"github.com/topohost/topohost/multilang/plugin/internal/wire"
)

const compileIn = "Compile it into a program that embeds the host."

// A session is the life of one process: plans, and then at most one task.
type session struct {
	*link
	create func() component.Definition

	definition component.Definition
	plan       *component.Plan
	task       *task
	spout      component.Spout
	bolt       component.Bolt
}

func newSession(create func() component.Definition, stream grpc.ServerStream) *session {
	return &session{link: newLink(stream), create: create}
}

func (s *session) serve() {
	defer reportPanic()
	for request := range s.calls {
		result := new(wire.Result)
		err := s.perform(s.stream.Context(), request, result)
		if s.task != nil {
			result.Effects, err = s.task.takeEffects(), errors.Join(err, s.task.failure)
		}
		result.Err = wire.FailureOf(err)
		s.send(&wire.Message{Result: result})
	}
}

func (s *session) perform(ctx context.Context, request *wire.Request, result *wire.Result) (err error) {
	switch request.Call {
	case wire.CallPlan:
		s.makePlan(ctx, &request.Plan.Plan, request.With)
		result.Outcome, result.Problems = wire.OutcomeOf(s.plan), s.plan.Problems()
	case wire.CallReads:
		result.Yes = s.plan.Reads(request.Path)
	case wire.CallOpen:
		err = s.open(ctx, &request.Plan.Plan, request.Opening)
		_, result.Yes = s.bolt.(component.Finisher)
	case wire.CallNext:
		result.Flow, err = s.spout.Next(ctx, request.Limit)
	case wire.CallProcess:
		if err := s.task.accept(request.In); err != nil {
			exit(1, "in its input %v", err) // So the host finds the tuple, and sets it aside.
		}
		err = s.bolt.Process(ctx, s.task.in)
	case wire.CallTick:
		if ticker, ok := s.bolt.(component.Ticker); ok {
			err = ticker.Tick(ctx)
		}
	case wire.CallFinish:
		result.Yes, err = s.bolt.(component.Finisher).Finish(ctx)
	case wire.CallClose:
		s.actions.wait()
		err = errors.Join(closeAny(s.spout), closeAny(s.bolt))
		_ = closeAny(s.definition) // The host ignores this error of a built-in's too.
	default:
		err = fmt.Errorf("the plugin does not know call %d; build it with this version of topohost", request.Call)
	}
	return err
}

func closeAny(v any) error {
	if closer, ok := v.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}

// makePlan takes a new definition through the steps that the host takes a built-in through.
func (s *session) makePlan(ctx context.Context, plan *component.Plan, with *option.Value) {
	_ = closeAny(s.definition) // It was only the first of a cycle's two plans.
	s.definition, s.plan, plan.Reporter = s.create(), plan, option.NewReporter()
	var spec option.Spec
	sound := s.checkRole()
	if sound {
		s.definition.Declare(&spec)
		sound = spec.Decode(plan.Reporter, with, plan.At)
	}
	if preparer, ok := s.definition.(component.Preparer); ok && sound {
		sound = preparer.Prepare(ctx, plan, 1)
	}
	if !sound {
		plan.OutputsUnknown = true
		return
	}
	s.definition.Plan(plan)
	if _, is := s.definition.(component.Outbox); is {
		plan.Problem(plan.At, compileIn, "a plugin cannot be an Outbox, which must outlast the processes of its tasks")
	}
	if plan.Tracks {
		plan.Problem(plan.At, compileIn, "a plugin cannot set Plan.Tracks, because tuple trees exist only in the host")
	}
	if plan.Prints {
		plan.Problem(plan.At, `Emit to a "write" bolt whose "path" is "-".`, "a plugin cannot set Plan.Prints, because what it prints goes to the log")
	}
}

func (s *session) checkRole() bool {
	_, canSpout := s.definition.(component.SpoutDefinition)
	_, canBolt := s.definition.(component.BoltDefinition)
	switch plan := s.plan; {
	case !canSpout && !canBolt:
		plan.Problem(plan.At, "It needs the method OpenBolt or OpenSpout of package component.",
			"the plugin's %T is neither a spout nor a bolt", s.definition)
	case plan.IsSpout && !canSpout:
		plan.Problem(plan.At, `Move it under "bolts".`, "the plugin is a bolt")
	case !plan.IsSpout && !canBolt:
		plan.Problem(plan.At, `Move it under "spouts".`, "the plugin is a spout")
	default:
		return true
	}
	return false
}

// open first completes the plan, which the definition may have kept, with what the host works out last.
func (s *session) open(ctx context.Context, final *component.Plan, opening *wire.Opening) (err error) {
	copy(s.plan.Inputs, final.Inputs)
	s.plan.Readers, s.plan.Acking, s.plan.Settings = final.Readers, final.Acking, final.Settings
	s.task = newTask(ctx, s.link, s.plan, opening)
	if s.plan.IsSpout {
		spout, err := s.definition.(component.SpoutDefinition).OpenSpout(ctx, s.task)
		if err == nil {
			s.spout = spout
		}
		return err
	}
	bolt, err := s.definition.(component.BoltDefinition).OpenBolt(ctx, s.task)
	if err != nil {
		return err
	}
	s.bolt = bolt
	var kind string
	switch bolt.(type) {
	case component.Pipeline:
		kind = "Pipeline"
	case component.Flusher:
		kind = "Flusher"
	case capability.Settler:
		kind = "Settler"
	default:
		return nil
	}
	return fmt.Errorf("a plugin cannot be a %s, because the tuples that it holds between calls would be lost with its process. "+
		"Keep them in Task.State, or compile it into a program that embeds the host", kind)
}
