package redis

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/topohost/topohost/adapters/internal/message"
	"github.com/topohost/topohost/adapters/internal/posted"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/outage"
)

const (
	maxWriteBytes = 64 << 20
	plentyBytes   = 4 << 20 // See posted.Poster.
	// What is known of keys' types is forgotten after this long, or when it takes this much memory.
	knownFor      = 10 * time.Second
	maxKnownBytes = 16 << 20
	// The poles are beyond what Redis can store.
	maxLongitude, maxLatitude = 180, 85.05112878
)

// A writer is one task of a store. For each tuple it posts the key, and a list of what follows that in the command.
type writer struct {
	*store
	task    component.Task
	poster  posted.Poster
	encoder *message.Encoder

	key, arguments, scratch []byte
	count                   int // Of the arguments.
	posts                   []byte

	refusals   map[string]error // Why each key that was asked about would refuse a write, or nil.
	knownBytes int
	knownSince time.Time
}

func (s *store) OpenBolt(ctx context.Context, task component.Task) (component.Bolt, error) {
	if err := s.open(ctx, task); err != nil {
		return nil, err
	}
	return &writer{
		store: s, task: task, poster: posted.Poster{Task: task, Plenty: plentyBytes},
		encoder: s.encoding.NewEncoder(), refusals: map[string]error{},
	}, nil
}

// Close leaves the connection to the store, whose other tasks and deliveries still need it.
func (*writer) Close() error { return nil }

func (w *writer) Process(ctx context.Context, in tuple.Batch) error {
	// SET replaces any type, and a fixed key was checked at the start.
	if _, fixed := w.fixedKey(); !fixed && !w.is(stringType) {
		if err := outage.Persist(ctx, w.task, func() error { return w.checkKeys(ctx, &in) }); err != nil {
			return err
		}
	}
	component.Steps(w.task, &in, func(row int) error { return w.write(&in, row) })
	w.poster.Post(w.posts)
	w.posts = w.posts[:0]
	return nil
}

// checkKeys finds the keys that would refuse a write, while their tuples can still become dead letters.
func (w *writer) checkKeys(ctx context.Context, in *tuple.Batch) error {
	if now := w.task.Now(); w.knownBytes > maxKnownBytes || now.Sub(w.knownSince) > knownFor {
		clear(w.refusals)
		w.knownBytes, w.knownSince = 0, now
	}
	var commands [][]any
	asked := map[string]bool{}
	for row := range in.Len() {
		var err error
		w.key, err = w.appendKey(w.key[:0], in, row)
		// One that would refuse is asked about each time, since that may have been mended.
		if refusal, known := w.refusals[string(w.key)]; err == nil && (refusal != nil || !known) && !asked[string(w.key)] {
			key := string(w.key)
			commands, asked[key] = append(commands, []any{sizeCommands[w.kind.Text], key}), true
		}
	}
	for i, reply := range w.client.send(ctx, commands) {
		key, err := commands[i][1].(string), reply.Err()
		switch {
		case isReply(err, "WRONGTYPE"):
			err = wrongType(key, w.kind.Text)
		case isAboutKey(err):
			err = forbidden(key)
		case err != nil:
			return w.client.unavailable(ctx, err)
		}
		w.refusals[key], w.knownBytes = err, w.knownBytes+len(key)+64
	}
	return nil
}

func (w *writer) write(in *tuple.Batch, row int) (err error) {
	if w.key, err = w.appendKey(w.key[:0], in, row); err != nil {
		return err
	} else if err = w.refusals[string(w.key)]; err != nil {
		return err
	}
	w.arguments, w.count = w.arguments[:0], 0
	if w.writesEntries() {
		err = w.addEntry(in, row)
	} else {
		err = w.addItem(in, row)
	}
	switch {
	case err != nil:
	case len(w.arguments) > maxWriteBytes:
		err = fmt.Errorf("the write has %d bytes, over the limit of 64 MiB", len(w.arguments))
	case w.count == 0:
		err = errors.New("every field is null, so there is nothing to write")
	default:
		w.posts = append(tuple.AppendListHeader(tuple.AppendBytes(w.posts, w.key), w.count), w.arguments...)
	}
	return err
}

func (w *writer) add(argument []byte) {
	w.arguments, w.count, w.scratch = tuple.AppendBytes(w.arguments, argument), w.count+1, argument[:0]
}

func (w *writer) addEntry(in *tuple.Batch, row int) (err error) {
	layout := &w.entries[in.Input]
	for i, at := range layout.positions {
		v := in.Value(row, at)
		if v.Kind() == tuple.Null {
			continue
		}
		if w.add(append(w.scratch[:0], layout.names[i]...)); w.quotes {
			w.scratch, err = tuple.AppendJSON(w.scratch, v, tuple.Strict)
		} else {
			w.scratch, err = tuple.AppendPlain(w.scratch, v)
		}
		if err != nil {
			return fmt.Errorf("field %q: %w", layout.names[i], err)
		}
		w.add(w.scratch)
	}
	return nil
}

// addItem adds whichever the type has of numbers, a member and a value, which every command takes in that order.
func (w *writer) addItem(in *tuple.Batch, row int) (err error) {
	for i, at := range w.numbersAt[in.Input] {
		most := math.Inf(1)
		if w.is(geoType) {
			most = [...]float64{maxLongitude, maxLatitude}[i]
		}
		if w.scratch, err = appendNumber(w.scratch[:0], in.Value(row, at), most); err != nil {
			return fmt.Errorf("field %s: %w", w.numbers[i], err)
		}
		w.add(w.scratch)
	}
	if w.memberText != nil {
		if w.scratch, err = w.appendMember(w.scratch[:0], in, row); err != nil {
			return err
		}
		w.add(w.scratch)
	}
	if w.is(stringType, hashType, listType) {
		if w.encoder.IsNull(in, row) && !w.quotes {
			return errors.New(`the value is null, which Redis cannot hold; "format": "json" writes it as null`)
		} else if w.scratch, err = w.encoder.Append(w.scratch[:0], in, row); err != nil {
			return err
		}
		w.add(w.scratch)
	}
	return nil
}

// appendNumber refuses what Redis would, since that could not become a dead letter.
func appendNumber(dst []byte, v tuple.Value, most float64) (_ []byte, err error) {
	var parsed [9]byte
	if v.Kind() == tuple.Text {
		if v, err = tuple.AppendParsed(parsed[:0], v, tuple.Float); err != nil {
			return dst, err
		}
	}
	f := math.NaN()
	if v.Kind() == tuple.Float {
		f = v.Float()
	} else if v.Kind() == tuple.Int {
		n, fits := v.Int()
		if f = float64(n); !fits {
			f = float64(uint64(n))
		}
	}
	if math.IsNaN(f) {
		return dst, fmt.Errorf("%s is not a number", v)
	} else if math.Abs(f) > most {
		return dst, fmt.Errorf("%s is not from %v to %v", v, -most, most)
	}
	return strconv.AppendFloat(dst, f, 'g', -1, 64), nil
}
