package multilang

import (
	"bytes"
	"fmt"
	"strconv"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/multilang/internal/process"
)

// positionKey files a position by task, which is sound because the StateShape fixes how many there are.
func positionKey(task component.Task) tuple.Key { return tuple.TextKey(strconv.Itoa(task.Index())) }

// storedPosition returns where a spout's task resumes, or nil.
func (f *function) storedPosition(task component.Task) ([]byte, error) {
	stored, err := task.State().Get(positionKey(task))
	if err != nil || stored == nil || f.provided == nil {
		return nil, err
	}
	if _, err := f.children[task.Index()].codec.appendValue(nil, stored); err != nil {
		return nil, fmt.Errorf("its stored position cannot be sent: %w; install msgpack for this component", err)
	}
	return bytes.Clone(stored), nil
}

// takeStretch reads a position and the steps that lead up to it. A checkpoint cannot fall between them.
func (s *spout) takeStretch() error {
	position, err := s.reader.openStretch()
	if err != nil {
		return err
	} else if err := checkState(positionName, position); err != nil {
		return fatalError{err}
	}
	for range s.reader.Open(tuple.List) {
		s.takeStep()
	}
	if err := s.reader.Err(); err != nil {
		// Some of it has been emitted, so a new child would repeat that.
		return fatalError{fmt.Errorf("it broke the protocol: %w", err)}
	}
	if !bytes.Equal(position, s.position) {
		s.position, s.deaths = append(s.position[:0], position...), 0
	}
	return nil
}

// openStretch returns the position of a stretch, whose list of steps is next.
func (r *stepReader) openStretch() (tuple.Value, error) {
	n, position := r.Open(tuple.List), r.Next()
	if n != 2 || r.Peek() != tuple.List {
		return nil, process.Violationf("a step of a spout that resumes is a list of a position and a list of steps")
	}
	return position, nil
}
