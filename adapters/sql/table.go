package sql

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/topohost/topohost/host/option"
)

// A table is one as the database describes it.
type table struct {
	quoted  string // Its name in a statement.
	schema  string // As the database spells it, if it may differ from the topology.
	columns []*column
	uniques [][]string // The columns of each unique index that covers every row.
	// unsafe says why a write cannot be taken back, if it cannot.
	unsafe      string
	maxRowBytes int
}

// A column is one of a table.
type column struct {
	name     string
	declared string // Its type, for messages.
	kind     kind
	required bool   // A row must give it a value.
	computed bool   // A row cannot give it one.
	cast     string // The type of a key that it is compared with, if the dialect needs to say.
	reading  string // A format that makes an expression of its name, for selecting it.
}

// A misfit is a table that is not as the topology needs it.
type misfit struct{ error }

func misfitf(format string, args ...any) error { return misfit{fmt.Errorf(format, args...)} }

// find takes a name in another case too, if that leaves no doubt.
func (t *table) find(names []string) (found []*column, err error) {
	for _, name := range names {
		matches := slices.DeleteFunc(slices.Clone(t.columns), func(c *column) bool { return !strings.EqualFold(c.name, name) })
		if len(matches) > 1 {
			matches = slices.DeleteFunc(matches, func(c *column) bool { return c.name != name })
		}
		if len(matches) == 0 {
			return nil, misfitf("it has no column %q. %s", name, option.Suggest(name, "Its columns are", namesOf(t.columns)))
		}
		found = append(found, matches[0])
	}
	return found, nil
}

func namesOf(columns []*column) (names []string) {
	for _, c := range columns {
		names = append(names, c.name)
	}
	return names
}

// setUniques takes rows of an index's name and one of its columns, in which each index's are together.
func (t *table) setUniques(rows [][]string) {
	for i, row := range rows {
		if i == 0 || row[0] != rows[i-1][0] {
			t.uniques = append(t.uniques, nil)
		}
		t.uniques[len(t.uniques)-1] = append(t.uniques[len(t.uniques)-1], row[1])
	}
}

func sameNames(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}

// missingTable suggests the name that was meant.
func missingTable(s *session, name, advice string) error {
	rows, err := s.tables(s, name)
	if err != nil {
		return err
	}
	_, own := s.split(name)
	if near := option.Nearest(own, slices.Concat(rows...)); near != "" {
		advice = fmt.Sprintf(" Did you mean %q?%s", near, advice)
	}
	return misfitf("there is no such table.%s", advice)
}

// list joins what spell makes of each column and its quoted name.
func (h *habits) list(columns []*column, between string, spell func(c *column, quoted string) string) string {
	parts := make([]string, len(columns))
	for i, c := range columns {
		parts[i] = spell(c, h.quote(c.name))
	}
	return strings.Join(parts, between)
}

func (h *habits) names(columns []*column) string {
	return h.list(columns, ", ", func(_ *column, quoted string) string { return quoted })
}

// selected lists the columns of the table "t", as a search gives them.
func (h *habits) selected(columns []*column) string {
	return h.list(columns, ", ", func(c *column, quoted string) string { return fmt.Sprintf(c.reading, "t."+quoted) })
}

// parameter spells the nth of a statement, from 1.
func (h *habits) parameter(n int) string {
	if h.numbered {
		return "$" + strconv.Itoa(n)
	}
	return "?"
}

// joinedSearch is dialect.search as a join with a list of values.
func (h *habits) joinedSearch(t *table, key, columns []*column, n int) string {
	var values, equal []string
	for row := range n {
		parts := []string{strconv.Itoa(row)}
		for i, c := range key {
			parts = append(parts, h.parameter(row*len(key)+i+1)+c.cast)
		}
		values = append(values, "("+strings.Join(parts, ",")+")")
	}
	for i, c := range key {
		equal = append(equal, fmt.Sprintf("t.%s = k.column%d", h.quote(c.name), i+2))
	}
	return fmt.Sprintf("SELECT k.column1, %s FROM (VALUES %s) AS k JOIN %s AS t ON %s",
		h.selected(columns), strings.Join(values, ","), t.quoted, strings.Join(equal, " AND "))
}

// onConflict is dialect.upsert as PostgreSQL and SQLite spell it.
func (h *habits) onConflict(l *layout) string {
	key, others := l.parted()
	if len(others) == 0 {
		return " ON CONFLICT (" + h.names(key) + ") DO NOTHING"
	}
	return " ON CONFLICT (" + h.names(key) + ") DO UPDATE SET " +
		h.list(others, ", ", func(_ *column, quoted string) string { return quoted + " = excluded." + quoted })
}

// definitionOf is dialect.definition, given the type of each column.
func (h *habits) definitionOf(columns []*column, key []int, typeOf func(k kind, inKey bool) string) string {
	text := h.list(columns, ", ", func(c *column, quoted string) string {
		if slices.Contains(key, slices.Index(columns, c)) {
			return quoted + " " + typeOf(c.kind, true) + " NOT NULL"
		}
		return quoted + " " + typeOf(c.kind, false)
	})
	if len(key) > 0 {
		text += ", PRIMARY KEY (" + h.names(pick(columns, key)) + ")"
	}
	return "(" + text + ")"
}

func pick[T any](all []T, indexes []int) (some []T) {
	for _, i := range indexes {
		some = append(some, all[i])
	}
	return some
}
