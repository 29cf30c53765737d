package sql

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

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
