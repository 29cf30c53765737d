package script

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
)

var ledgerKey = tuple.TextKey("script")

// held is what the checkpoint says of a component's files. What it does not name is left from a crash.
type held struct {
	Input      string `msgpack:"input"` // Records that the program has yet to succeed with.
	InputBytes int64  `msgpack:"input_bytes"`
	InputShape string `msgpack:"input_shape"`

	Output  string `msgpack:"output"`  // All that a successful run printed.
	Emitted int64  `msgpack:"emitted"` // How many of those records have been dealt with.
}

// A ledger keeps files that are too large for state in step with the checkpoints.
type ledger struct {
	held
	task   component.Task
	folder string
}

func loadHeld(task component.Task) (h held, err error) {
	stored, err := task.State().Get(ledgerKey)
	if err == nil && stored != nil {
		err = msgpack.Unmarshal(stored, &h)
	}
	return h, err
}

// checkNothingHeld keeps an edit of "per" from losing what an unfinished run left.
func checkNothingHeld(task component.Task) error {
	if !task.Owns(ledgerKey) {
		return nil
	}
	h, err := loadHeld(task)
	if err == nil && h != (held{}) {
		return errors.New(`it holds tuples from an unfinished run with "per": "run". Finish that run first, or start over with --fresh`)
	}
	return err
}

func openLedger(task component.Task) (l *ledger, err error) {
	l = &ledger{task: task}
	if l.held, err = loadHeld(task); err != nil {
		return nil, err
	}
	if l.folder, err = task.Folder(); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(l.folder)
	for _, entry := range entries {
		if name := entry.Name(); name != l.Input && name != l.Output {
			err = errors.Join(err, os.Remove(l.path(name)))
		}
	}
	return l, err
}

func (l *ledger) path(name string) string { return filepath.Join(l.folder, name) }

func (l *ledger) save() error {
	if l.held == (held{}) {
		return l.task.State().Set(ledgerKey, nil)
	}
	stored, err := msgpack.Marshal(&l.held)
	if err != nil {
		return err
	}
	return l.task.State().Set(ledgerKey, stored)
}

// create makes a file whose name will outlast a power cut.
func (l *ledger) create(kind string) (*os.File, error) {
	folder, err := os.Open(l.folder)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	file, err := os.CreateTemp(l.folder, kind+"-")
	if err != nil {
		return nil, err
	}
	if err := folder.Sync(); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func (l *ledger) open(name string) (*os.File, error) {
	file, err := os.OpenFile(l.path(name), os.O_RDWR|os.O_APPEND, 0)
	if err != nil {
		return nil, fmt.Errorf("cannot find what an earlier run left: %w; --fresh starts over", err)
	}
	return file, nil
}

// discard removes a file once no checkpoint can name it.
func (l *ledger) discard(name string) {
	path := l.path(name)
	l.task.AfterCommit(func() { _ = os.Remove(path) }) // Or else the next run does.
}
