// Command noisy is a plugin that counts each line, and prints in every way that it can.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/multilang/plugin"
)

var earlyStdout = os.Stdout

func main() {
	fmt.Print("a banner\nand half a line")
	plugin.Serve(func() component.Definition { return new(noisy) })
	fmt.Println("served")
}

type noisy struct{ task component.Task }

func (*noisy) Declare(*option.Spec) {}

func (*noisy) Plan(plan *component.Plan) {
	plan.Keyed, plan.Key = true, []string{"line"}
	plan.Emit("line", "count")
}

func (*noisy) OpenBolt(_ context.Context, task component.Task) (component.Bolt, error) {
	return &noisy{task}, nil
}

func (n *noisy) Process(_ context.Context, in tuple.Batch) error {
	component.Steps(n.task, &in, func(row int) error {
		act(string(in.Value(row, 0).Content()))
		key := in.Key(nil, row, []int{0})
		stored, err := n.task.State().Get(key)
		count := int64(0)
		if stored != nil {
			count, _ = tuple.Value(stored).Int()
		}
		out := n.task.Output(0)
		out.Value(in.Value(row, 0))
		out.Int(count + 1)
		out.End(in.Origin(row))
		if err != nil {
			return err
		}
		return n.task.State().Set(key, tuple.AppendInt(nil, count+1))
	})
	return nil
}

func act(line string) {
	switch line {
	case "print":
		fmt.Println("from Println")
		fmt.Fprintln(earlyStdout, "from an early copy of Stdout")
		log.Print("from log, with ", os.Getenv("GREETING"))
	case "pause":
		time.Sleep(5 * time.Millisecond)
	case "stick":
		helper := exec.Command("sleep", "600")
		if helper.Start() == nil {
			_ = os.WriteFile("pids", fmt.Appendln(nil, os.Getpid(), helper.Process.Pid), 0o666)
		}
		time.Sleep(time.Hour)
	}
}
