package inspect

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/topohost/topohost/host/internal/store"
)

// A StateQuery asks for the state of a component or, if it names none, for the components that have any.
type StateQuery struct {
	Component string
	// Key has values for the first fields of the key, as a person would type them: 7 is the number and the text.
	Key   []string
	Limit int // 0 means all.
}

func (q StateQuery) answer(st *store.Store, out *bufio.Writer) error {
	view := st.View()
	defer view.Close()
	if q.Component == "" {
		return eachStateful(view, "", func(_ string, line []byte) (bool, error) {
			_, err := out.Write(line)
			return true, err
		})
	}
	written := 0
	return q.each(view, nil, func() error { return nil }, func(d store.Description, key, value []byte) (bool, error) {
		_, err := out.Write(appendEntry(out.AvailableBuffer(), d.Layout, key, value))
		written++
		return written != q.Limit, err
	})
}

// each visits the entries that match, in the order of their stored keys from one on. It gives up when abandoned fails.
func (q StateQuery) each(view store.View, from []byte, abandoned func() error, visit func(d store.Description, key, value []byte) (bool, error)) error {
	d, err := view.Description(q.Component)
	if err != nil {
		return err
	}
	if fields := d.Layout.Key; len(q.Key) > len(fields) && d.Layout.Kind != "" {
		return &Mistake{fmt.Sprintf("the key of %q is [%s], so it cannot have the values %q", d.Name, strings.Join(fields, ", "), q.Key)}
	}
	wanted, more := newKeyPattern(q.Key), true
	prefixes := wanted.prefixes(d.Layout)
	slices.SortFunc(prefixes, bytes.Compare)
	for _, prefix := range slices.CompactFunc(prefixes, bytes.Equal) {
		err := view.StateFrom(d.Name, prefix, from, func(key, value []byte) (_ bool, err error) {
			if !wanted.matches(key) {
				return true, abandoned()
			}
			more, err = visit(d, key, value)
			return more, err
		})
		if err != nil || !more {
			return err
		}
	}
	return nil
}

// eachStateful visits a line about each component that has state, from a name on.
func eachStateful(view store.View, from string, visit func(name string, line []byte) (bool, error)) error {
	names, err := view.Stateful()
	if err != nil {
		return err
	}
	first, _ := slices.BinarySearch(names, from)
	for _, name := range names[first:] {
		d, describeErr := view.Description(name)
		entries, err := view.Entries(name)
		if err := errors.Join(describeErr, err); err != nil {
			return err
		}
		line := appendText([]byte(`{"component":`), name)
		line = append(appendText(append(line, `,"is":`...), d.Shape), `,"key":[`...)
		for i, field := range d.Layout.Key {
			line = appendText(appendComma(line, i), field)
		}
		line = strconv.AppendInt(append(line, `],"entries":`...), entries, 10)
		if more, err := visit(name, append(line, "}\n"...)); err != nil || !more {
			return err
		}
	}
	return nil
}
