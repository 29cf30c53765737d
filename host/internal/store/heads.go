package store

import (
	"errors"
	"slices"
)

// Heads is State without the keys that extend a visited one, such as the members of a window, which it does not read.
func (v View) Heads(name string, prefix []byte, visit func(key, value []byte)) error {
	own := named(spaceState, name)
	it, err := v.snapshot.NewIter(withPrefix(slices.Concat(own, prefix)))
	if err != nil {
		return err
	}
	for more := it.First(); more && err == nil; more = it.SeekGE(withPrefix(it.Key()).UpperBound) {
		var value []byte
		if value, err = it.ValueAndErr(); err == nil {
			visit(it.Key()[len(own):], value)
		}
	}
	return errors.Join(err, it.Close())
}
