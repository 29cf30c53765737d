// Command policies runs made-up withdrawals through a cep bolt: policies FOLDER EVENTS APP [TIME FIELD].
// It prints the number of rows in the stream Found, and the sum of their last field. Siddhi.java makes the same events.
package main

import (
	"context"
	"encoding/json"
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

const topology = `{"name": "policies", "spouts": {"Withdrawals": {"use": "withdrawals"}},
  "bolts": {"watch": {"use": "cep", "inputs": ["Withdrawals"], "with": %s},
            "sum": {"use": "sum", "inputs": [{"from": "watch", "stream": "Found"}]}}}`

const cards = 125_000

// amounts are each card's, in turn. So nine cards in ten have a small withdrawal that waits for a large one.
var amounts = [10]float64{20_000, 50, 500, 500, 500, 60, 500, 500, 500, 500}

var _ component.SpoutDefinition = (*withdrawals)(nil)

type withdrawals struct {
	task       component.Task
	made, upTo int
}

func (*withdrawals) Declare(*option.Spec)      {}
func (*withdrawals) Plan(plan *component.Plan) { plan.Emit("at", "cardNo", "amount") }

func (s *withdrawals) OpenSpout(_ context.Context, task component.Task) (component.Spout, error) {
	s.task = task
	return s, nil
}

func (s *withdrawals) Next(_ context.Context, limit int) (component.Flow, error) {
	out := s.task.Output(0)
	amount, number := make([]byte, 0, 9), []byte("4000000000000000")
	for end := min(s.made+limit, s.upTo); s.made < end; s.made++ {
		round := s.made / cards
		card := s.made * (7919 + 1010*round) % cards // Each round has another order.
		strconv.AppendInt(number[:9], int64(1_000_000+card), 10)
		out.Int(1_700_000_000_000 + int64(s.made))
		out.Text(number)
		out.Value(tuple.AppendFloat(amount, amounts[(round+card)%len(amounts)]))
		out.End(tuple.Origin{})
	}
	if s.made == s.upTo {
		return component.Done, nil
	}
	return component.More, nil
}

type sum struct {
	rows  int
	total float64
}

func (*sum) Declare(*option.Spec) {}
func (*sum) Plan(*component.Plan) {}

func (s *sum) OpenBolt(context.Context, component.Task) (component.Bolt, error) { return s, nil }

func (s *sum) Process(_ context.Context, in tuple.Batch) error {
	for row := range in.Len() {
		s.rows, s.total = s.rows+1, s.total+in.Value(row, in.Width()-1).Float()
	}
	return nil
}

func main() {
	if len(os.Args) < 4 {
		log.Fatal("usage: policies FOLDER EVENTS APP [TIME FIELD]")
	}
	events, err := strconv.Atoi(os.Args[2])
	check(err)
	with := map[string]string{"app": os.Args[3]}
	if len(os.Args) > 4 {
		with["time"] = os.Args[4]
	}
	options, err := json.Marshal(with)
	check(err)
	found, file := new(sum), host.File{Path: filepath.Join(os.Args[1], "policies.json")}
	file.Catalog.Builtins = map[string]func() component.Definition{
		"withdrawals": func() component.Definition { return &withdrawals{upTo: events} },
		"sum":         func() component.Definition { return found },
	}
	check(os.WriteFile(file.Path, fmt.Appendf(nil, topology, options), 0o666))
	host.TuneCollector()
	run, err := file.Open(context.Background(), host.RunOptions{Once: true, Fresh: true})
	check(err)
	check(run.Process(context.Background()))
	fmt.Printf("%d %.0f\n", found.rows, found.total)
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
