// Package lookup is what all bolts share that add stored values to tuples.
//
// It asks a Source for the distinct keys of a batch at once, remembers the answers, and waits
// while the Source is down. How a key is made and what is stored under it is left to the Source.
package lookup

import (
	"context"
	"slices"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/tuple"
)

// A Source is a store, as one task sees it.
type Source interface {
	// Key returns the key of one tuple, in buffer. An error makes the tuple a dead letter.
	Key(buffer []byte, in *tuple.Batch, row int) ([]byte, error)
	// Read returns an answer for each of keys, which are distinct. It is called again
	// while it returns a component.Unavailable; any other error ends the run.
	Read(ctx context.Context, keys [][]byte) ([]Answer, error)
	// Missing returns the cause of a dead letter for a key that was not Found.
	Missing(key []byte) error
}

// An Answer is what a key adds to a tuple.
type Answer struct {
	Found  bool
	Values []byte // One tuple.Value for each added field, if Found.
	Err    error  // It makes each tuple with the key a dead letter.
}

// What becomes of a tuple whose key is not Found.
const (
	Null   = "null"
	Drop   = "drop"
	Reject = "reject"
)

// Options are those of any lookup.
type Options struct {
	Missing string // Null, Drop or Reject. A filter sets it instead of declaring it.

	cacheSize int
	cacheTime time.Duration
	added     int
	keptAt    [][]int // The positions of the fields that pass through, by input.
}

// DeclareMissing declares "missing". noun is what a key has, such as "row", and first starts the manual's remarks.
func (o *Options) DeclareMissing(spec *option.Spec, noun, first string) {
	if first != "" {
		first += " "
	}
	spec.String(&o.Missing, "missing", "What to do with a tuple that has no "+noun+".").OneOf(Null, Drop, Reject).Default(Null).Tolerate(nil).
		More(first + `"null" emits nulls, "drop" emits nothing, and "reject" makes a dead letter.`)
}

// DeclareCache declares "cache" and "cache_for".
func (o *Options) DeclareCache(spec *option.Spec, noun string) {
	spec.Int(&o.cacheSize, 0, 100_000_000, "cache", "How many "+noun+"s each task remembers.").Tolerate(nil).
		More("Missing ones count too, and they take at most 256 MiB.")
	spec.Duration(&o.cacheTime, time.Millisecond, "cache_for", "How long a "+noun+" is remembered.").Default("5m").Tolerate(nil)
}

// Plan emits the fields of the input and then the added ones, each of which takes the place of a field with its name.
func (o *Options) Plan(plan *component.Plan, added []string) {
	plan.Revises = slices.ContainsFunc(plan.Inputs, func(in component.Input) bool { return in.Revises })
	known := slices.IndexFunc(plan.Inputs, func(in component.Input) bool { return !in.Unknown })
	if plan.OutputsUnknown = known < 0; known < 0 {
		return
	}
	var kept []*option.Value
	for _, field := range plan.Inputs[known].Fields {
		if !slices.Contains(added, field) {
			kept = append(kept, plan.At.Part(field))
		}
	}
	o.added, o.keptAt = len(added), plan.Positions("it passes on", kept...)
	plan.Emit(append(option.Texts(kept), added...)...)
	plan.Carried = option.Texts(kept)
}
