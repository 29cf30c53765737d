package script

import (
	"errors"
	"testing"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/acker"
)

type idleTask struct{ component.Task }

func (idleTask) Now() time.Time { return time.Time{} }
func (idleTask) Wake()          {}

func TestInputsShareTheFateOfTheirBatchsOutput(t *testing.T) {
	for _, fate := range []error{nil, errors.New("refused")} {
		builder, spout := tuple.NewBuilder(0), acker.New(func() {})
		for range 3 {
			builder.End(tuple.Origin{})
		}
		in := builder.Take()
		in = in.Rooted([]int32{0, 1, 2}, spout.Start(3, time.Time{}, nil))

		a := newAnchors(new(component.Plan), idleTask{})
		output := a.origin([]parcel{{in: in}}).Tree.Open()
		a.release()
		for row := range in.Len() {
			in.Edge(row).Ack()
		}
		if a.collect(); len(spout.Collect(time.Time{})) > 0 {
			t.Fatal("an input's tree ended before its output was settled")
		}
		if fate == nil {
			output.Ack()
		} else {
			output.Fail(fate)
		}
		a.collect()
		outcomes := spout.Collect(time.Time{})
		if len(outcomes) != 3 || !errors.Is(outcomes[2].Failure, fate) {
			t.Errorf("the outcomes are %v, want 3 with %v", outcomes, fate)
		}
	}
}
