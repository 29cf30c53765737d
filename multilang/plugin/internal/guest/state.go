package guest

import (
	"bytes"
	"slices"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/multilang/plugin/internal/wire"
)

const (
	entryOverhead = 128
	// guessesPerCall bounds what is wasted on a bolt whose keys cannot be guessed.
	guessesPerCall = 4
)

// state caches the task's state, which is the host's. Only this process changes it,
// and the host takes results and questions in order, so the cache is never stale.
type state struct {
	host            *link
	entries         map[string]*entry
	bytes, maxBytes int
	changed         []*entry
	undone          []snapshot // For each Set since the step began.

	keyFields [][]int      // By input: the fields that state is likely to be filed under.
	in        *tuple.Batch // Of the current call.
	guesses   int          // Left in it.
}

type entry struct {
	key          string
	value        []byte
	known, dirty bool
}

type snapshot struct {
	of  *entry
	was entry
}

func newState(host *link, plan *component.Plan) state {
	s := state{host: host, entries: map[string]*entry{}, maxBytes: plan.Settings.CacheBytes / plan.Parallelism}
	for _, input := range plan.Inputs {
		names := input.Grouping.Fields
		if plan.Keyed {
			names = plan.Key
		}
		var fields []int
		for _, name := range names {
			if field := slices.Index(input.Fields, name); field >= 0 {
				fields = append(fields, field)
			}
		}
		s.keyFields = append(s.keyFields, fields)
	}
	return s
}

func (s *state) Get(key []byte) ([]byte, error) {
	e := s.entry(key)
	if !e.known {
		if err := s.fetch(key); err != nil {
			return nil, err
		}
	}
	if len(e.value) == 0 {
		return nil, nil
	}
	return e.value, nil
}

func (s *state) Set(key, value []byte) error {
	e := s.entry(key)
	if s.undone = append(s.undone, snapshot{e, *e}); !e.dirty {
		s.changed = append(s.changed, e)
	}
	s.replace(e, entry{key: e.key, value: bytes.Clone(value), known: true, dirty: true})
	return nil
}

func (s *state) entry(key []byte) *entry {
	e := s.entries[string(key)]
	if e == nil {
		e = &entry{key: string(key)}
		s.entries[e.key], s.bytes = e, s.bytes+len(key)+entryOverhead
	}
	return e
}

func (s *state) replace(e *entry, with entry) {
	s.bytes += len(with.value) - len(e.value)
	*e = with
}

func (s *state) fetch(key []byte) error {
	keys := append([][]byte{key}, s.guessOthers(key)...)
	answer, err := s.host.ask(wire.Question{Topic: wire.AskState, Keys: keys})
	for i, value := range answer.Values {
		e := s.entry(keys[i])
		s.replace(e, entry{key: e.key, value: value, known: true})
	}
	return err
}

// expect names the tuples that state is about to be wanted for.
func (s *state) expect(in *tuple.Batch) { s.in, s.guesses = in, guessesPerCall }

// guessOthers saves a round trip for each tuple. If missed is the key of one tuple,
// perhaps with an ending such as a window, it returns the same for the others.
func (s *state) guessOthers(missed []byte) (others [][]byte) {
	if s.guesses == 0 {
		return nil
	}
	s.guesses--
	var key tuple.Key
	var ending []byte
	fields, found := s.keyFields[s.in.Input], false
	for row := 0; row < s.in.Len() && !found; row++ {
		key = s.in.Key(key, row, fields)
		ending, found = bytes.CutPrefix(missed, key)
	}
	listed := map[*entry]bool{s.entry(missed): true}
	for row := 0; row < s.in.Len() && found; row++ {
		key = append(s.in.Key(key, row, fields), ending...)
		if e := s.entry(key); !e.known && !listed[e] {
			others, listed[e] = append(others, bytes.Clone(key)), true
		}
	}
	return others
}

func (s *state) begin() { s.undone = s.undone[:0] }

func (s *state) undo() {
	for _, u := range slices.Backward(s.undone) {
		s.replace(u.of, u.was)
	}
	s.begin()
}

// takeChanges ends a call. Nothing is unsent after it, so that is when a full cache is emptied.
func (s *state) takeChanges(changes *wire.Changes) {
	for _, e := range s.changed {
		if e.dirty {
			changes.Set([]byte(e.key), e.value)
			e.dirty = false
		}
	}
	s.changed, s.undone, s.guesses = s.changed[:0], s.undone[:0], 0
	if s.bytes > s.maxBytes {
		s.entries, s.bytes, s.changed, s.undone = map[string]*entry{}, 0, nil, nil
	}
}
