// Command acker runs whole numbers through three Go components: acker FOLDER TUPLES GUARANTEE.
// It prints their sum, as the last component saw it.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strconv"

	"github.com/topohost/topohost/host"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/tuple"
)

const topology = `{"name": "acker", "guarantee": "${GUARANTEE}",
  "spouts": {"numbers": {"use": "numbers"}},
  "bolts": {"relay": {"use": "relay", "inputs": ["numbers"]}, "sum": {"use": "sum", "inputs": ["relay"]}}}`

// A stage is what the three components have in common. Each has one task.
type stage struct{ task component.Task }

func (*stage) Declare(*option.Spec)      {}
func (*stage) Plan(plan *component.Plan) { plan.Emit("n") }

var (
	_ component.SpoutDefinition = (*numbers)(nil)
	_ component.BoltDefinition  = (*adder)(nil)
)

type numbers struct {
	stage
	last, upTo int64
}

func (s *numbers) OpenSpout(_ context.Context, task component.Task) (component.Spout, error) {
	s.task = task
	return s, nil
}

func (s *numbers) Next(_ context.Context, limit int) (component.Flow, error) {
	out := s.task.Output(0)
	for range min(int64(limit), s.upTo-s.last) {
		s.last++
		out.Int(s.last)
		out.End(tuple.Origin{})
	}
	if s.last == s.upTo {
		return component.Done, nil
	}
	return component.More, nil
}

// An adder sums its input, and if it relays also emits each tuple, anchored.
type adder struct {
	stage
	relays bool
	total  int64
}

func (a *adder) OpenBolt(_ context.Context, task component.Task) (component.Bolt, error) {
	a.task = task
	return a, nil
}

func (a *adder) Process(_ context.Context, in tuple.Batch) error {
	out := a.task.Output(0)
	for row := range in.Len() {
		n, _ := in.Value(row, 0).Int()
		if a.total += n; a.relays {
			out.Int(n)
			out.End(in.Origin(row))
		}
	}
	return nil
}

func main() {
	if len(os.Args) != 4 {
		log.Fatal("usage: acker FOLDER TUPLES GUARANTEE")
	}
	upTo, err := strconv.ParseInt(os.Args[2], 10, 64)
	check(err)
	sum := new(adder)
	file := host.File{Path: filepath.Join(os.Args[1], "acker.json"), Set: map[string]string{"GUARANTEE": os.Args[3]}}
	file.Catalog.Builtins = map[string]func() component.Definition{
		"numbers": func() component.Definition { return &numbers{upTo: upTo} },
		"relay":   func() component.Definition { return &adder{relays: true} },
		"sum":     func() component.Definition { return sum },
	}
	check(os.WriteFile(file.Path, []byte(topology), 0o666))
	host.TuneCollector()
	run, err := file.Open(context.Background(), host.RunOptions{Once: true, Fresh: true})
	check(err)
	check(run.Process(context.Background()))
	fmt.Println(sum.total)
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
