package engine

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/meter"
	"github.com/topohost/topohost/host/internal/secret"
	"github.com/topohost/topohost/host/internal/store"
	"github.com/topohost/topohost/host/tuple"
)

func (t *task) Reject(letter component.Letter) {
	letter.Cause, letter.Detail = secret.Hide(letter.Cause), secret.Hide(letter.Detail)
	t.watch.rejected(letter.Place(), letter.Cause)
	if t.countRejected(&letter.In); t.node.Requests {
		t.failRequest(&letter)
		return
	}
	stored := store.Letter{Cause: letter.Cause, Detail: letter.Detail}
	if letter.In.Len() > 0 {
		stored.Tuple = t.node.stored(&letter.In, 0)
	}
	for _, field := range slices.Sorted(maps.Keys(letter.Fields)) {
		stored.Fields, stored.Values = append(stored.Fields, field), append(stored.Values, letter.Fields[field])
	}
	if stored.SetOrigin(letter.Place()); stored.File != "" {
		abridge(&stored)
	}
	t.record(stored, func() string { return letter.Describe(t.node.Inputs) })
}

// keep makes a dead letter of a tuple that is already in its stored form.
func (t *task) keep(letter store.Letter) { t.record(letter, describeStored(&letter)) }

func describeStored(letter *store.Letter) func() string {
	return func() string { return (&component.Letter{Origin: letter.Origin(), Cause: letter.Cause}).Describe(nil) }
}

func (t *task) record(letter store.Letter, describe func() string) {
	letter.Component, letter.Task, letter.Time = t.node.Name, t.index, t.Now()
	if err := t.writer.AddLetter(letter); err != nil {
		t.failure = err
	}
	t.announce(&letter, describe)
}

// announce counts and logs a dead letter. Any goroutine may call it.
func (t *task) announce(letter *store.Letter, describe func() string) {
	if t.meter.Add(meter.Rejected, 1); letter.Again {
		t.engine.failedAgain.Add(1)
	}
	t.logFailure("dead letter: ", "; topohost dead lists them all", describe)
}

// maxLetterFieldBytes is what a dead letter keeps of a field, if its file has the rest. Storing one takes many times its size in memory.
const maxLetterFieldBytes = 1 << 20

// abridged ends the cause of a letter that lacks some of its tuple.
const abridged = "and only its start is kept here)"

func abridge(letter *store.Letter) {
	for i, encoded := range letter.Values {
		v := tuple.Value(encoded)
		if kind := v.Kind(); kind != tuple.Text && kind != tuple.Bytes || len(v.Content()) <= maxLetterFieldBytes {
			continue
		}
		if start := v.Content()[:maxLetterFieldBytes]; v.Kind() == tuple.Text {
			letter.Values[i] = tuple.AppendText(nil, strings.ToValidUTF8(string(start), ""))
		} else {
			letter.Values[i] = tuple.AppendBytes(nil, start)
		}
		letter.Cause += fmt.Sprintf(" (field %q has %d bytes, %s", letter.Fields[i], len(v.Content()), abridged)
	}
}
