package sql

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/topohost/topohost/adapters/internal/posted"
	"github.com/topohost/topohost/host/tuple"
)

// A transaction is an attempt at one delivery.
type transaction struct {
	*session
	order    *order
	layout   *layout // Nil if every tuple is refused already.
	tuples   []posted.Tuple
	refused  causes
	writer   string
	lane     lane // Empty on a single host.
	entry    entry
	previous []entry // Those that this delivery makes needless.
	most     int     // Rows in a statement.
}

// errUndone says that a refusal has taken the whole transaction with it, as a table of SQLite can ask.
var errUndone = errors.New("the transaction was rolled back")

// commit makes sure that the delivery is written once, and leaves in refused what is not.
func (t *transaction) commit() (err error) {
	t.most = min(max(t.habits().parameters/len(t.order.Columns), 1), 2048)
	for err = t.attempt(); errors.Is(err, errUndone); err = t.attempt() {
		t.most = 1
	}
	return err
}

func (t *transaction) attempt() error {
	rows := t.rows()
	if err := t.exec(t.lane.begin(t.habits())...); err != nil {
		return err
	}
	t.entry.parts = 0
	if err := t.entry.add(t.session, t.writer, nil); is[refusal](err) { // An earlier attempt was committed.
		if err = t.exec("ROLLBACK"); err == nil {
			t.refused, err = t.entry.read(t.session)
		}
		return ledgerError(err)
	} else if err != nil {
		return ledgerError(err)
	}
	if t.lane != "" {
		earlier, overtaken, err := t.lane.survey(t.session, &t.entry)
		if t.previous = earlier; err != nil {
			return ledgerError(err)
		} else if overtaken {
			clear(t.refused)
			return t.exec("ROLLBACK")
		}
	}
	if err := t.write(rows); err != nil {
		return err
	} else if err := t.entry.record(t.session, t.writer, t.refused); err != nil {
		return ledgerError(err)
	}
	for _, needless := range t.previous {
		if err := needless.remove(t.session); err != nil {
			return ledgerError(err)
		}
	}
	t.unprepare() // After the commit, a pooler may give the connection to another.
	return t.exec("COMMIT")
}

func (t *transaction) refuse(index int, err error) {
	const maxCauseBytes = 1000
	cause := err.Error()
	if len(cause) > maxCauseBytes {
		cause = cause[:maxCauseBytes] + "…"
	}
	t.refused[index] = strings.ToValidUTF8(cause, "")
}

// rows converts the tuples that are not refused. Of those with one key it returns only the latest, in its place.
func (t *transaction) rows() (rows []*row) {
	var heading *posted.Heading
	var key []byte
	fields, latest := make([]int, len(t.order.Fields)), map[string]int{}
	for index, each := range t.tuples {
		if _, refused := t.refused[index]; refused {
			continue
		}
		if each.Heading != heading {
			heading = each.Heading
			for i, field := range t.order.Fields {
				fields[i] = slices.Index(heading.Fields, field)
			}
		}
		r, err := t.layout.newRow(t.habits(), index, t.layout.written, func(i int) tuple.Value { return each.Values[fields[i]] })
		key = key[:0]
		for _, i := range t.order.Key {
			if key = tuple.AppendCanonical(key, each.Values[fields[i]]); err == nil && r.args[i] == nil {
				err = fmt.Errorf("column %q is in the key, and cannot be null", t.layout.written[i].name)
			}
		}
		if err != nil {
			t.refuse(index, err)
			continue
		}
		if len(key) > 0 {
			if at, seen := latest[string(key)]; seen {
				r.earlier, rows[at] = rows[at], nil
			}
			latest[string(key)] = len(rows)
		}
		rows = append(rows, r)
	}
	return slices.DeleteFunc(rows, func(r *row) bool { return r == nil })
}

func (t *transaction) write(rows []*row) error {
	const save = "SAVEPOINT topohost"
	if err := t.exec(save); err != nil || len(rows) == 0 {
		return err
	}
	size, statement := 0, ""
	return t.layout.sift(rows, t.most, func(some []*row, args []any) error {
		if len(some) != size {
			size, statement = len(some), t.layout.insert(t.dialect, len(some))
		}
		err := t.change(statement, args...)
		if err == nil {
			return t.exec("RELEASE "+save, save)
		} else if !is[refusal](err) || t.exec("ROLLBACK TO "+save) == nil {
			return err
		} else if len(some) == 1 {
			t.refuse(some[0].index, err)
		}
		_ = t.exec("ROLLBACK") // It fails if that has happened, and otherwise a new BEGIN could commit.
		return errUndone
	}, func(r *row, err error) { t.refuse(r.index, err) })
}
