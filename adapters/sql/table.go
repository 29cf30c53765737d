package sql

import (
	"fmt"
	"slices"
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
