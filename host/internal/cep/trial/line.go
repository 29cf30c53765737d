package trial

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/topohost/topohost/host/internal/siddhi/check"
	"github.com/topohost/topohost/host/internal/siddhi/run"
	"github.com/topohost/topohost/host/internal/siddhi/value"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/tuple"
)

const (
	form = `{"stream": "S", "at_ms": 0, "values": [1, "a"]}`
	// Times beyond a year are dates, and the app then starts at the first of them and not in 1970.
	year   = int64(365 * 24 * time.Hour / time.Millisecond)
	latest = 8000 * year
)

var keys = []string{"stream", "at_ms", "values"}

// take leaves the machine alone if the line is not sound.
func (t *Trial) take(line []byte) error {
	object, err := tuple.AppendFromJSON(nil, line)
	if err != nil {
		return fmt.Errorf("this is not JSON: %w", err)
	} else if tuple.Value(object).Kind() != tuple.Map {
		return errors.New("a line is an object such as " + form)
	}
	given, err := members(object, keys, "A line has")
	if err != nil {
		return err
	}
	at, err := t.time(given[1])
	if err != nil {
		return err
	}
	var stream *check.Stream
	var values []value.Value
	if given[0] != nil || given[2] != nil {
		if stream, values, err = t.event(given[0], given[2]); err != nil {
			return err
		}
	}
	if t.machine.Now() == run.Never && at <= year {
		t.machine.Advance(0)
	}
	if t.machine.Advance(at); stream == nil {
		return nil
	}
	return t.machine.Send(stream, at, values)
}

// members returns an object's values in the order of names, with nil for those that it lacks.
func members(object tuple.Value, names []string, lead string) ([]tuple.Value, error) {
	found := make([]tuple.Value, len(names))
	items, n := object.Items()
	for range n {
		key := string(items.Next().Content())
		at := slices.Index(names, key)
		if at < 0 {
			return nil, fmt.Errorf("%.60q is unknown. %s", key, option.Suggest(key, lead, names))
		}
		found[at] = items.Next()
	}
	return found, nil
}

func (t *Trial) time(given tuple.Value) (int64, error) {
	now := max(0, t.machine.Now())
	if given == nil {
		return now, nil
	}
	at, err := value.FromTuple(given, value.Long)
	if err != nil || at.IsNull() || at.Bits < 0 || at.Bits > latest {
		return 0, fmt.Errorf(`"at_ms" must be a whole number of milliseconds from 0 to %d, not %s`, latest, given)
	} else if at.Bits < now {
		return 0, fmt.Errorf(`"at_ms" goes back from %d to %d; sort the lines by it`, now, at.Bits)
	}
	return at.Bits, nil
}

func (t *Trial) event(name, given tuple.Value) (*check.Stream, []value.Value, error) {
	if name == nil || given == nil || name.Kind() != tuple.Text {
		return nil, nil, errors.New(`an event needs a "stream" and its "values", as in ` + form)
	}
	stream := t.Policy.App.Stream(string(name.Content()))
	if stream == nil {
		var names []string
		for _, s := range t.Policy.App.Streams {
			if s.Defined {
				names = append(names, s.Name)
			}
		}
		return nil, nil, fmt.Errorf("there is no stream %s. %s", name, option.Suggest(string(name.Content()), "The app defines", names))
	}
	items, err := listed(stream, given)
	values := make([]value.Value, len(items))
	for i := 0; i < len(items) && err == nil; i++ {
		if items[i] == nil {
			err = fmt.Errorf("%q is missing", stream.Attributes[i])
		} else if values[i], err = value.FromTuple(items[i], stream.Types[i]); err != nil {
			err = fmt.Errorf("%q: %w", stream.Attributes[i], err)
		}
	}
	return stream, values, err
}

// listed takes values in a list, or by name.
func listed(stream *check.Stream, given tuple.Value) (items []tuple.Value, err error) {
	switch given.Kind() {
	case tuple.Map:
		return members(given, stream.Attributes, "The attributes are")
	case tuple.List:
		reader, n := given.Items()
		for range n {
			items = append(items, reader.Next())
		}
	}
	if len(items) != len(stream.Types) {
		return nil, fmt.Errorf(`"values" must list the %d of %s %s, not %s`, len(stream.Types), stream.Name, stream.Shape(), given)
	}
	return items, nil
}
