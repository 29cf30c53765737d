package multilang

import (
	"fmt"
	"math"

	"github.com/topohost/topohost/host/tuple"
)

// unset is the time of what is not going to happen.
const unset = math.MaxInt64

var emptyState = tuple.Value(tuple.AppendMapHeader(nil, 0))

// A record is what is stored for one key: its state, followed by its times if it has any.
type record struct {
	state   tuple.Value
	due     int64 // When its timer goes off.
	touched int64 // The time of its last tuple, if it expires.
	// alarm is when the engine will wake the bolt for it. One that comes too early is set again,
	// so a tuple that puts off a timer or an expiry costs no timer of the engine's.
	alarm int64
}

func parseRecord(stored []byte) record {
	if stored == nil {
		return record{emptyState, unset, unset, unset}
	}
	r := tuple.NewReader(stored)
	return record{r.Next(), readTime(&r), readTime(&r), readTime(&r)}
}

// isEmpty reports whether there is nothing to store.
func (r *record) isEmpty() bool { return r.due == unset && isEmptyMap(r.state) }

func (r *record) appendTo(dst []byte) []byte {
	if r.isEmpty() {
		return dst
	}
	if dst = append(dst, r.state...); r.alarm == unset {
		return dst
	}
	return appendTime(appendTime(appendTime(dst, r.due), r.touched), r.alarm)
}

func isEmptyMap(v tuple.Value) bool {
	_, n := v.Items()
	return n == 0
}

// checkState says why a child's state or position, which is called what, cannot be stored.
func checkState(what string, state tuple.Value) error {
	if len(state) > maxStateBytes {
		return fmt.Errorf("its %s has %d bytes, over the limit of %d MiB", what, len(state), maxStateBytes>>20)
	} else if kind := state.Kind(); kind != tuple.Map && kind != tuple.List {
		return fmt.Errorf("its %s is %s, not a map", what, kind)
	} else if err := state.Check(); err != nil {
		return fmt.Errorf("in its %s, %w", what, err)
	}
	return nil
}

func appendTime(dst []byte, at int64) []byte {
	if at == unset {
		return tuple.AppendNull(dst)
	}
	return tuple.AppendInt(dst, at)
}

// readTime takes anything but a whole number, and the end of the data, for unset.
func readTime(r *tuple.Reader) int64 {
	if r.Len() > 0 {
		if v := r.Next(); v.Kind() == tuple.Int {
			if at, fits := v.Int(); fits {
				return at
			}
		}
	}
	return unset
}
