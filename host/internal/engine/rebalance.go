package engine

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/topology"
	"github.com/topohost/topohost/host/unstable/api"
)

// Rebalance gives components other numbers of tasks, for the rest of the run. Their new tasks are opened
// while the old ones work, and take over at a checkpoint. After an error nothing has changed.
func (e *Engine) Rebalance(ctx context.Context, parallelism map[string]int) (news string, err error) {
	if e.shared != nil {
		return "", api.Errorf(http.StatusBadRequest, `a host of a cluster cannot be rebalanced while it runs. Add hosts, or change "parallelism" and restart them one by one`)
	}
	err = e.inTurn(ctx, func(ctx context.Context) error {
		crews, err := e.chooseCrews(parallelism)
		if err != nil || len(crews) == 0 {
			news = "there is nothing to change"
			return err
		}
		e.rebalancing.Store(true)
		defer e.rebalancing.Store(false)
		changes := describeCrews(crews)
		e.Log.Info("rebalancing " + changes)
		pause, err := e.replace(ctx, crews)
		if err != nil {
			e.Log.Warn("the rebalance has changed nothing: " + reasonOf(err))
			return err
		}
		news = fmt.Sprintf("rebalanced %s, with a pause of %s", changes, pause.Round(100*time.Microsecond))
		e.Log.Info(news)
		for _, c := range crews {
			if c.node.Tracks {
				news += fmt.Sprintf("\n%s has new processes, without what the old ones kept in memory", c.node)
			}
		}
		news += "\nThis lasts until the run ends; to keep it, set \"parallelism\" in the topology file"
		return nil
	})
	if err != nil {
		return "", fmt.Errorf("nothing was rebalanced: %w", err)
	}
	return news, nil
}

func reasonOf(err error) string {
	if err == context.Canceled { //nolint:errorlint // Wrapped, it would be a component's.
		return "whoever asked for it has gone"
	}
	return err.Error()
}

func describeCrews(crews []*crew) string {
	var changes []string
	for _, c := range crews {
		changes = append(changes, fmt.Sprintf("%s from %d to %s", c.node, len(c.node.tasks), english.Plural(c.size, "task", "")))
	}
	return english.WordSeries(changes, "and")
}

// chooseCrews returns a crew, yet to be planned, for each component that needs new tasks.
func (e *Engine) chooseCrews(parallelism map[string]int) (crews []*crew, err error) {
	if err := e.checkNumbers(parallelism); err != nil {
		return nil, err
	}
	needed := map[string]bool{}
	for _, n := range e.nodes {
		if size, named := parallelism[n.Name]; !named || size == len(n.tasks) {
			continue
		}
		needed[n.Name] = true
		for i, edge := range n.Edges {
			if sender := n.producers[i]; edge.Grouping == topology.Direct && parallelism[sender.Name] == 0 {
				return nil, api.Errorf(http.StatusBadRequest, "%s sends to the tasks of %s directly, and knows only those that there were when it started. "+
					"Name it too, with the %s that it has, to start it again", sender, n, english.Plural(len(sender.tasks), "task", ""))
			} else if edge.Grouping == topology.Direct {
				needed[sender.Name] = true
			}
		}
	}
	for _, n := range e.nodes {
		if needed[n.Name] && n.IsSpout && n.Replays != "" && !n.Tracks {
			return nil, api.Errorf(http.StatusBadRequest, "%s %s, so new tasks would repeat or lose its tuples", n, n.Replays)
		} else if needed[n.Name] {
			crews = append(crews, &crew{node: n, size: parallelism[n.Name]})
		}
	}
	return crews, nil
}

func (e *Engine) checkNumbers(parallelism map[string]int) error {
	for _, name := range slices.Sorted(maps.Keys(parallelism)) {
		n, err := e.topology.Find(name)
		if err != nil {
			return err
		}
		if size := parallelism[name]; size < 1 || size > component.MaxParallelism {
			return api.Errorf(http.StatusBadRequest, "%s can have from 1 to %d tasks, not %d", n, component.MaxParallelism, size)
		} else if most := n.Settings.MaxTasks; most > 0 && size > most {
			return api.Errorf(http.StatusBadRequest, "%s can have at most %s (topology.max.task.parallelism)", n, english.Plural(most, "task", ""))
		}
	}
	return nil
}

// replace returns how long input was held up. It returns once the tasks that are not needed, old or new, have ended.
func (e *Engine) replace(ctx context.Context, crews []*crew) (pause time.Duration, err error) {
	ids := e.numberTasks(crews)
	defer eachCrew(crews, (*crew).dismiss) //nolint:errcheck // It has none.
	if err := eachCrew(crews, func(c *crew) error { return c.prepare(ctx, e, ids) }); err != nil {
		return 0, err
	}
	began := time.Now()
	err = e.changeOver(ctx, crews)
	return time.Since(began), err
}

// numberTasks returns the IDs of all tasks as they will be. No task's changes, since subprocesses that go on have been told them.
func (e *Engine) numberTasks(crews []*crew) map[string][]int {
	ids, last := map[string][]int{}, 0
	for _, n := range e.nodes {
		ids[n.Name], last = n.ids[:len(n.tasks)], max(last, slices.Max(n.ids))
	}
	for _, c := range crews {
		for n := c.node; len(n.ids) < c.size; last++ {
			n.ids = append(n.ids, last+1)
		}
		ids[c.node.Name] = c.node.ids[:c.size]
	}
	return ids
}

// changeOver installs the crews at a committed cut. That is the first, unless their components have unfinished
// trees. Those get a while to finish, with the spouts paused, because a tree that moves is begun again.
func (e *Engine) changeOver(ctx context.Context, crews []*crew) error {
	var nodes []*node
	for _, c := range crews {
		if !c.node.Requests { // No checkpoint tells of those; see holdRequests.
			nodes = append(nodes, c.node)
		}
	}
	defer e.setPaused(&e.draining, false)
	for tries, inTime := newTries(nodes), true; ; inTime = tries.again() {
		installed := false
		err := e.standStill(ctx, nodes, func(found findings) error {
			busy := slices.ContainsFunc(nodes, func(n *node) bool { return n.anyTask(func(p *progress) bool { return p.busy }) })
			looping := slices.IndexFunc(nodes, (*node).hasTuplesOnTheWay)
			switch {
			case inTime && (found.declined || busy || looping >= 0):
				e.setPaused(&e.draining, true)
				return nil
			case found.declined:
				return api.Errorf(http.StatusConflict, "tuples keep failing, so no checkpoint can be committed")
			case looping >= 0:
				return api.Errorf(http.StatusConflict, "tuples are still going round the cycle of %s", nodes[looping])
			}
			installed = true
			return e.install(ctx, crews)
		})
		if err != nil || installed {
			return err
		}
	}
}

// hasTuplesOnTheWay reports whether any wait to come to the node's tasks, or have left them and wait. Behind a barrier, only a cycle can have such.
func (n *node) hasTuplesOnTheWay() bool {
	return slices.ContainsFunc(n.tasks, func(t *task) bool {
		return slices.ContainsFunc(slices.Concat(t.inbox.lanes, t.lanes), func(l *lane) bool { return len(l.items) > 0 })
	})
}
