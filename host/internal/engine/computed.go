package engine

import (
	"fmt"
	"log/slog"
	"math"
	"time"

	"golang.org/x/time/rate"

	"github.com/topohost/topohost/host/internal/expression"
	"github.com/topohost/topohost/host/internal/topology"
	"github.com/topohost/topohost/host/tuple"
)

// A computed is a grouping by an expression.
type computed struct {
	expression *expression.Expression
	byIndex    bool
	tasks      int
	more       []tuple.Value // The number of tasks, as the expression sees it.

	log      *slog.Logger
	warnings rate.Sometimes
	failures int

	value  tuple.Value
	key    tuple.Key
	chosen []int
}

func newComputed(edge *topology.Edge, tasks int, log *slog.Logger) *computed {
	return &computed{
		expression: edge.Expression.Clone(), byIndex: edge.Grouping == topology.Index,
		tasks: tasks, more: []tuple.Value{tuple.AppendInt(nil, int64(tasks))},
		log: log, warnings: rate.Sometimes{First: 3, Interval: 10 * time.Second},
	}
}

// choose gives a tuple on which the expression fails to the first task. Any task can process it, since none is keyed.
func (c *computed) choose(batch *tuple.Batch, row int) []int {
	c.chosen = c.chosen[:0]
	c.expression.Load(batch, row, c.more)
	if err := c.evaluate(); err != nil {
		c.failures++
		c.warnings.Do(func() {
			place := batch.Origin(row).String()
			if place != "" {
				place += ": "
			}
			c.log.Warn(fmt.Sprintf("%sthe grouping failed, so the tuple goes to task 0 (%d so far): %v", place, c.failures, err))
		})
		c.chosen = append(c.chosen[:0], 0)
	}
	return c.chosen
}

func (c *computed) evaluate() (err error) {
	if c.value, err = c.expression.Append(c.value[:0]); err != nil {
		return err
	}
	if !c.byIndex {
		c.key = tuple.KeyOf(c.key, c.value)
		c.chosen = append(c.chosen, owner(c.key.Group(), c.tasks))
		return nil
	}
	if c.value.Kind() != tuple.List {
		return c.add(c.value)
	}
	items, n := c.value.Items()
	for i := 0; i < n && err == nil; i++ {
		err = c.add(items.Next())
	}
	return err
}

func (c *computed) add(v tuple.Value) error {
	index, number := -1.0, v
	if v.Kind() == tuple.Text {
		if parsed, err := tuple.AppendParsed(nil, v, tuple.Int); err == nil {
			number = parsed
		}
	}
	if number.Kind() == tuple.Int {
		n, _ := number.Int()
		index = float64(n)
	} else if number.Kind() == tuple.Float {
		index = number.Float()
	}
	if index < 0 || index >= float64(c.tasks) || index != math.Trunc(index) {
		return fmt.Errorf("it chose task %s, but the indexes are 0 to %d", v, c.tasks-1)
	}
	c.chosen = append(c.chosen, int(index))
	return nil
}
