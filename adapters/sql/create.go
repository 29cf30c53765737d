package sql

import (
	"fmt"
	"regexp"
	"slices"
	"sync"

	"github.com/topohost/topohost/adapters/internal/posted"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/timestamp"
)

const createAdvice = ` Make it, or add "create": true`

// obtain describes the order's table, and first makes it if it should. With no tuples to
// take a type from, it returns nil for a table that is yet to be made.
func (o *order) obtain(s *session, tuples []posted.Tuple) (*table, error) {
	t, err := s.describe(s, o.Table)
	if err != nil || t != nil {
		return t, err
	} else if !o.Create {
		return nil, missingTable(s, o.Table, createAdvice)
	} else if len(tuples) == 0 && slices.Contains(o.Kinds, otherKind) {
		return nil, nil
	}
	columns := make([]*column, len(o.Columns))
	for i, name := range o.Columns {
		if columns[i] = (&column{name: name, kind: o.Kinds[i]}); columns[i].kind == otherKind {
			columns[i].kind = inferKind(tuples, o.Fields[i])
		}
		if columns[i].kind == jsonKind && slices.Contains(o.Key, i) {
			columns[i].kind = textKind // MySQL has no index on JSON.
		}
	}
	definition, err := s.definition(s, columns, o.Key)
	if err != nil {
		return nil, err
	}
	statement := "CREATE TABLE IF NOT EXISTS " + s.habits().qualify(s.split(o.Table)) + " " + definition
	failure := s.exec(statement) // It can fail because another bolt is making the same table.
	if t, err = s.describe(s, o.Table); t != nil || err != nil {
		return t, err
	}
	return nil, fmt.Errorf("%w. The statement was: %s", failure, statement)
}

var isoTime = regexp.MustCompile(`^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[-+]\d\d:\d\d)?$`)

func isTime(text tuple.Value) bool {
	if !isoTime.Match(text.Content()) {
		return false
	}
	_, err := timestamp.Parser{}.Parse(text)
	return err == nil
}

// inferKind returns one that takes all the values of a field.
func inferKind(tuples []posted.Tuple, field string) kind {
	found := map[kind]bool{}
	for _, t := range tuples {
		v := t.Values[slices.Index(t.Fields, field)]
		k := kindOf(v.Kind())
		if k == textKind && !found[textKind] && isTime(v) {
			k = timeKind
		} else if k == intKind {
			if _, fits := v.Int(); !fits {
				k = decimalKind
			}
		}
		if v.Kind() != tuple.Null {
			found[k] = true
		}
	}
	if found[floatKind] || found[decimalKind] {
		delete(found, intKind)
	}
	if found[floatKind] {
		delete(found, decimalKind)
	}
	for k := range found {
		if len(found) == 1 {
			return k
		}
	}
	if found[bytesKind] {
		return bytesKind
	}
	return textKind
}

// creators holds each *writer that has "create", from its plan until it is closed, so that a lookup knows which tables are to come.
type creators struct{ sync.Map }

func (c *creators) include(t *target) bool {
	for key := range c.Range {
		if w := key.(*writer); w.dialect.address() == t.dialect.address() && w.name.Text == t.name.Text {
			return true
		}
	}
	return false
}
