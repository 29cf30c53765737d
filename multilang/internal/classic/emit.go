package classic

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/multilang/internal/wire"
)

// emit passes on a tuple, and answers with the tasks that it went to if the process waits for that.
// A tuple that cannot be emitted becomes a dead letter; parent is then called for the input that led to it.
func (c *child) emit(ctx context.Context, m *wire.Message, origin tuple.Origin, parent func() tuple.Batch) error {
	receiver, err := m.Receiver()
	if err != nil {
		return err
	}
	answered := receiver == 0 && !m.NoTaskIDs
	if answered {
		c.wantsTaskIDs = true
		// The answer must not include the receivers of earlier tuples.
		if _, err := c.task.Send(ctx); err != nil {
			return err
		}
	}
	if err := c.output(m, receiver, origin); err == nil {
		c.badEmits = 0
	} else if c.badEmits++; c.badEmits >= c.settings.FailureRun && c.task.Once() && !c.settings.Blameless {
		return fmt.Errorf("%d emits in a row were wrong, so it is taken to be at fault. The last: %w", c.badEmits, err)
	} else {
		letter := component.Letter{In: parent(), Origin: origin, Cause: err.Error(), Detail: "message: " + m.Body.String()}
		if letter.In.Len() == 0 && m.Tuple != nil && m.Tuple.Check() == nil {
			letter.Fields = map[string]tuple.Value{"emitted": m.Tuple}
		}
		c.task.Reject(letter)
	}
	if !answered {
		return nil
	}
	receivers, err := c.task.Send(ctx)
	c.out = c.serializer.AppendTaskIDs(c.out, receivers)
	return err
}

func (c *child) output(m *wire.Message, receiver int, origin tuple.Origin) error {
	if len(c.plan.Outputs) == 0 {
		c.notices.warnOnce(`it emits tuples, which are dropped because it has no "outputs"`)
		return nil
	}
	stream, err := c.stream(m.Stream)
	if err != nil {
		return err
	}
	if m.Tuple == nil || m.Tuple.Kind() != tuple.List {
		return fmt.Errorf(`it emitted %s as its "tuple", which is not a list`, m.Get("tuple"))
	}
	values, n := m.Tuple.Items()
	if declared := c.plan.Outputs[stream]; n != len(declared.Fields) {
		if !slices.ContainsFunc(c.plan.Readers, func(r component.Reader) bool { return r.Stream == declared.Name }) {
			return nil // As on a Storm cluster, where a stream that nothing reads may be declared anyhow.
		}
		return fmt.Errorf("it emitted %d value(s) for the %d field(s) %s", n, len(declared.Fields), strings.Join(declared.Fields, ", "))
	}
	out, err := c.task.OutputTo(stream, receiver)
	if err != nil {
		return err
	}
	if err := out.Read(&values, n); err != nil {
		out.Truncate(out.Len())
		return fmt.Errorf("it emitted a tuple in which %w", err)
	}
	out.End(origin)
	return nil
}

// stream returns which of the outputs an emit names.
func (c *child) stream(name tuple.Value) (int, error) {
	if name == nil {
		name = defaultStream
	}
	for i, stream := range c.plan.Outputs {
		if name.Kind() == tuple.Text && string(name.Content()) == stream.Name {
			return i, nil
		}
	}
	var names []string
	for _, stream := range c.plan.Outputs {
		names = append(names, stream.Name)
	}
	return 0, fmt.Errorf(`it emitted on stream %s, but its "outputs" are the streams %q`, name, names)
}

var defaultStream = tuple.AppendText(nil, component.DefaultStream)
