package inspect

import (
	"bytes"
	"context"
	"fmt"
	"io"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/topohost/topohost/host/internal/statedir"
	"github.com/topohost/topohost/host/internal/store"
)

// These queries are answered as things are stored, since JSON cannot give every value back.

// A LetterQuery asks for one dead letter, by its place from 1 among those of a component or of all. 0 is the last.
type LetterQuery struct {
	Component string
	Number    int
}

// A FoundLetter is a dead letter and its place.
type FoundLetter struct {
	store.Letter `msgpack:"letter,noinline"`
	Number, Of   int
}

// FindLetter answers q.
func FindLetter(ctx context.Context, dir statedir.Dir, q LetterQuery) (found FoundLetter, err error) {
	var answer bytes.Buffer
	if err := Print(ctx, dir, Query{Letter: &q}, &answer); err != nil {
		return found, err
	}
	return found, msgpack.Unmarshal(answer.Bytes(), &found)
}

func (q LetterQuery) answer(st *store.Store, out io.Writer) error {
	var found FoundLetter
	err := st.Letters(0, func(_ uint64, letter store.Letter) (bool, error) {
		if letter.IsOf(q.Component) {
			if found.Of++; q.Number == 0 || q.Number == found.Of {
				found.Letter, found.Number = letter, found.Of
			}
		}
		return true, nil
	})
	if err == nil && found.Of == 0 {
		err = st.CheckKnown(q.Component)
	}
	switch {
	case err != nil:
		return err
	case found.Of == 0 && q.Component != "":
		return &Mistake{fmt.Sprintf("%q has no dead letters", q.Component)}
	case found.Of == 0:
		return &Mistake{"there are no dead letters"}
	case found.Number == 0:
		return &Mistake{fmt.Sprintf("there is no dead letter %d; the last is %d", q.Number, found.Of)}
	}
	return msgpack.NewEncoder(out).Encode(&found)
}

// A ValueQuery asks for what a component keeps under one key.
type ValueQuery struct {
	Component string
	Key       []byte
}

// FindValue answers q, with nil for an absent key.
func FindValue(ctx context.Context, dir statedir.Dir, q ValueQuery) ([]byte, error) {
	var answer bytes.Buffer
	if err := Print(ctx, dir, Query{Value: &q}, &answer); err != nil || answer.Len() == 0 {
		return nil, err
	}
	return answer.Bytes(), nil
}

func (q ValueQuery) answer(st *store.Store, out io.Writer) error {
	view := st.View()
	defer view.Close()
	return view.State(q.Component, q.Key, func(key, value []byte) (more bool, err error) {
		if bytes.Equal(key, q.Key) {
			_, err = out.Write(value)
		}
		return false, err
	})
}
