package store

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cockroachdb/pebble/v2"
	"github.com/vmihailenco/msgpack/v5"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
)

// A Description is what the store knows of a component from the last run that had it.
type Description struct {
	Name      string                `msgpack:"-"`
	Shape     string                `msgpack:"-"` // What its state means.
	IsSpout   bool                  `msgpack:"spout"`
	Publishes bool                  `msgpack:"publishes"` // Its folder may hold output.
	Listens   bool                  `msgpack:"listens"`   // Its folder may hold input that cannot be read again.
	Layout    component.StateLayout `msgpack:"layout"`
}

// A NoComponentError says that the store knows no component of that name.
type NoComponentError struct {
	Name  string
	Known []string
}

func (e *NoComponentError) Error() string {
	return fmt.Sprintf("no component %q has run with this state. %s", e.Name, option.Suggest(e.Name, "Those that have are", e.Known))
}

// Describe records d, unless the component has state that was stored under another shape, which it then returns.
// If it has been reset, finishReset is called first, for what lies outside the store.
func (s *Store) Describe(d Description, finishReset func() error) (earlier string, err error) {
	encoded, err := msgpack.Marshal(&d)
	if err != nil {
		return "", err
	}
	shape, shapeErr := s.get(named(spaceShapes, d.Name))
	stored, err := s.get(named(spaceKinds, d.Name))
	if err := errors.Join(shapeErr, err); err != nil || string(shape) == d.Shape && bytes.Equal(stored, encoded) {
		return "", err
	}
	reshaped := shape != nil && string(shape) != d.Shape
	if reshaped {
		if empty, err := s.isEmpty(named(spaceState, d.Name)); err != nil || !empty {
			return string(shape), err
		}
	}
	if string(shape) == resetShape {
		if err := finishReset(); err != nil {
			return "", err
		}
	}
	return "", s.update(func(batch *pebble.Batch) (err error) {
		if reshaped { // The watermark of another field would make tuples late.
			err = forget(batch, d.Name, spaceTimers, spaceWatermarks)
		}
		return errors.Join(err, batch.Set(named(spaceShapes, d.Name), []byte(d.Shape), nil), batch.Set(named(spaceKinds, d.Name), encoded, nil))
	})
}

// Description is View.Description.
func (s *Store) Description(name string) (Description, error) {
	view := s.View()
	defer view.Close()
	return view.Description(name)
}

// CheckKnown returns a *NoComponentError if name is neither empty nor that of a component that has run.
func (s *Store) CheckKnown(name string) (err error) {
	if name != "" {
		_, err = s.Description(name)
	}
	return err
}

// A View is the store as of one checkpoint. Close it when done.
type View struct {
	store    *Store
	snapshot *pebble.Snapshot
}

// View returns the store as it is now.
func (s *Store) View() View { return View{s, s.db.NewSnapshot()} }

// Close releases the view.
func (v View) Close() { v.store.release(v.snapshot) }

// Stateful returns the names of the components that have state, in order.
func (v View) Stateful() ([]string, error) { return v.namesIn(spaceState) }

func (v View) namesIn(space byte) (names []string, err error) {
	it, err := v.snapshot.NewIter(withPrefix([]byte{space}))
	if err != nil {
		return nil, err
	}
	for more := it.First(); more; more = it.SeekGE(withPrefix(named(space, names[len(names)-1])).UpperBound) {
		name, _ := cutSized(it.Key()[1:])
		names = append(names, string(name))
	}
	slices.SortFunc(names, strings.Compare)
	return names, it.Close()
}

// Description returns what is known of a component, or a *NoComponentError.
func (v View) Description(name string) (Description, error) {
	shape, shapeErr := get(v.snapshot, named(spaceShapes, name))
	stored, err := get(v.snapshot, named(spaceKinds, name))
	d := Description{Name: name, Shape: string(shape)}
	if err := errors.Join(shapeErr, err); err != nil {
		return d, err
	} else if stored != nil {
		return d, msgpack.Unmarshal(stored, &d)
	}
	stateful, stateErr := v.Stateful() // A cluster's log brings state before its component has run here.
	known, err := v.namesIn(spaceShapes)
	if err = errors.Join(stateErr, err); err == nil && shape == nil && !slices.Contains(stateful, name) {
		err = &NoComponentError{name, known}
	}
	return d, err
}

// State visits a component's keys that start with prefix, in order, until visit returns false. Its arguments are valid only during the call.
func (v View) State(name string, prefix []byte, visit func(key, value []byte) (bool, error)) error {
	return v.StateFrom(name, prefix, nil, visit)
}

// StateFrom is State without the keys before from.
func (v View) StateFrom(name string, prefix, from []byte, visit func(key, value []byte) (bool, error)) error {
	own := named(spaceState, name)
	return eachFrom(v.snapshot, slices.Concat(own, prefix), slices.Concat(own, from), func(key, value []byte) (bool, error) {
		return visit(key[len(own):], value)
	})
}

// Entries counts the keys in a component's state.
func (v View) Entries(name string) (int64, error) { return count(v.snapshot, named(spaceState, name)) }

func count(r pebble.Reader, prefix []byte) (n int64, err error) {
	err = each(r, prefix, func(_, _ []byte) (bool, error) { n++; return true, nil })
	return n, err
}
