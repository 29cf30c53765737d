package proxy

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/acker"
	"github.com/topohost/topohost/multilang/internal/process"
	"github.com/topohost/topohost/multilang/plugin/internal/wire"
)

// packInput numbers each tree by its row, from 1, which is how apply finds it again.
func packInput(in *tuple.Batch) *wire.Batch {
	return wire.Pack(in, func(row int) int { return row + 1 })
}

// apply does to the task what a call did, in being the call's input if it had one.
// After a process.Violation it has done nothing. Any other error ends the run.
func (s *supervisor) apply(result *wire.Result, in *tuple.Batch) error {
	if result.Err != "" {
		return result.Err.Err()
	}
	treeOf := func(number int) *acker.Tree {
		if in == nil || number > in.Len() {
			return nil
		}
		return in.Origin(number - 1).Tree
	}
	emits, err := s.unpackEmits(result.Emits, treeOf)
	letters, lettersErr := s.unpackLetters(result.Letters, treeOf)
	if err := errors.Join(err, lettersErr); err != nil {
		return process.Violationf("%w", err)
	}

	if err := errors.Join(s.emit(&result.Effects, emits), result.Changes.Apply(s.task, s.tables)); err != nil {
		return err
	}
	for _, letter := range letters {
		s.task.Reject(letter)
	}
	if c, actions := s.child, result.AfterCommit; actions > 0 {
		s.task.AfterCommit(func() {
			c.due.Add(actions)
			c.sendNews()
		})
	}
	if when := result.WakeAt; when != nil && (s.alarm == nil || when.Before(*s.alarm)) {
		s.alarm = when
	}
	if result.Progress != nil {
		s.task.Progress(result.Progress[0], result.Progress[1])
	}
	for range result.Restarts {
		s.task.Restarted()
	}
	return nil
}

func isViolation(err error) bool { return errors.As(err, new(process.Violation)) }

func (s *supervisor) unpackEmits(packed []wire.Emits, treeOf func(int) *acker.Tree) ([]tuple.Batch, error) {
	emits := make([]tuple.Batch, len(packed))
	for i, p := range packed {
		err := s.checkStream(p.Outlet.Stream)
		if err == nil {
			s.markSources(p.Tuples)
			emits[i], err = s.unpacker.Unpack(p.Tuples, len(s.plan.Outputs[p.Outlet.Stream].Fields), treeOf)
		}
		if err != nil {
			return nil, err
		}
	}
	return emits, nil
}

// markSources tells apart those of a spout's tasks that name no part of their input.
func (s *supervisor) markSources(tuples *wire.Batch) {
	if !s.plan.IsSpout || tuples == nil {
		return
	}
	for i := range tuples.Sources {
		if source := &tuples.Sources[i]; source.File == "" && source.Place == "" {
			source.Task = s.task.Index()
		}
	}
}

func (s *supervisor) checkStream(stream int) error {
	if stream < 0 || stream >= len(s.plan.Outputs) {
		return fmt.Errorf("there is no output %d", stream)
	}
	return nil
}

func (s *supervisor) unpackLetters(packed []wire.Letter, treeOf func(int) *acker.Tree) (letters []component.Letter, err error) {
	for _, p := range packed {
		letter := component.Letter{
			Fields: p.Fields, Origin: tuple.Origin{Source: p.Source, Line: p.Line}, Cause: p.Cause, Detail: p.Detail,
		}
		for field, value := range p.Fields {
			if r := tuple.NewReader(value); r.Next().Check() != nil || r.Err() != nil || r.Len() > 0 {
				return nil, fmt.Errorf("field %q of a dead letter is not a value", field)
			}
		}
		if p.In != nil {
			if p.In.Input < 0 || p.In.Input >= len(s.plan.Inputs) {
				return nil, errors.New("a dead letter's tuple is from none of its inputs")
			}
			if letter.In, err = s.unpacker.Unpack(p.In, len(s.plan.Inputs[p.In.Input].Fields), treeOf); err != nil {
				return nil, err
			}
		}
		letters = append(letters, letter)
	}
	return letters, nil
}

// emit passes on the tuples in the order in which they were emitted.
func (s *supervisor) emit(effects *wire.Effects, emits []tuple.Batch) (err error) {
	taken := make([]int, len(emits))
	for runs := effects.Runs; len(runs) >= 2; runs = runs[2:] {
		i, rows := runs[0], runs[1]
		if i < 0 || i >= len(emits) || rows < 0 || rows > emits[i].Len()-taken[i] {
			return errors.New("the plugin's emits are out of order")
		} else if rows == 0 {
			continue
		}
		var out *tuple.Builder
		if at := effects.Emits[i].Outlet; at.TaskID == 0 {
			out = s.task.Output(at.Stream)
		} else if out, err = s.task.OutputTo(at.Stream, at.TaskID); err != nil {
			return err
		}
		out.Copy(&emits[i], taken[i], taken[i]+rows)
		taken[i] += rows
	}
	return nil
}

func (s *supervisor) answer(q *wire.Question) *wire.Answer {
	var a wire.Answer
	var err error
	switch q.Topic {
	case wire.AskState:
		a.Values, err = s.readState(q.Keys)
	case wire.AskOutlet:
		if err = s.checkStream(q.Outlet.Stream); err == nil {
			_, err = s.task.OutputTo(q.Outlet.Stream, q.Outlet.TaskID)
		}
	case wire.AskTable:
		a.Table, err = s.openTable(q.Table, q.Columns)
	case wire.AskFolder:
		a.Folder, err = s.task.Folder()
	case wire.AskWaiting:
		s.waiting, err = q.Cause != "", s.task.Waiting(q.Cause.Err())
	default:
		err = errors.New("the plugin was built for a newer topohost")
	}
	a.Err = wire.FailureOf(err)
	return &a
}

// readState stops early once it has a lot, because all keys but the first are guesses.
func (s *supervisor) readState(keys [][]byte) (values [][]byte, err error) {
	const enoughBytes = 4 << 20
	for size := 0; len(values) < len(keys) && size < enoughBytes; {
		value, err := s.task.State().Get(keys[len(values)])
		if err != nil {
			return nil, err
		}
		values, size = append(values, bytes.Clone(value)), size+len(value)
	}
	return values, nil
}

// openTable gives a new child the table that an earlier one opened.
func (s *supervisor) openTable(name string, columns []string) (number int, err error) {
	number = slices.IndexFunc(s.tables, func(t wire.Table) bool { return t.Name == name && slices.Equal(t.Columns, columns) })
	if number >= 0 {
		return number, nil
	}
	table, err := s.task.Table(name, columns)
	if err == nil {
		s.tables = append(s.tables, wire.Table{Table: table, Name: name, Columns: columns})
	}
	return len(s.tables) - 1, err
}
