// Package records turns the rows of CSV, TSV, JSON Lines and Parquet files into tuples.
//
// It decides which of a file's columns gives each field, and what is wrong with a row.
// Finding files, cutting them into lines and remembering positions are its caller's jobs.
package records

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/topohost/topohost/host/unstable/fieldname"
)

// MaxColumns is the most fields that are taken from files. It is the width of a spreadsheet.
const MaxColumns = 16384

// Wanted are the fields to read from every file.
type Wanted struct {
	Fields []string
	// Inferred says that they were taken from files. Then only those in Named, which a bolt asks for, must be in each.
	Inferred bool
	Named    map[string]bool
}

// match returns the column for each field, or -1. An exact spelling comes first, and no column is given twice.
func match(fields, columns []string) (at []int, found int) {
	at = slices.Repeat([]int{-1}, len(fields))
	taken := make([]bool, len(columns))
	for _, spell := range []func(string) string{strings.Clone, fieldname.Fold} {
		free := map[string]int{}
		for i, column := range slices.Backward(columns) {
			if !taken[i] {
				free[spell(column)] = i
			}
		}
		for i, field := range fields {
			if column, has := free[spell(field)]; has && at[i] < 0 && !taken[column] {
				at[i], taken[column] = column, true
				found++
			}
		}
	}
	return at, found
}

// Find returns which of the columns a name stands for, or -1.
func Find(name string, columns []string) int {
	at, _ := match([]string{name}, columns)
	return at[0]
}

// HasAll reports whether each field is among the columns.
func HasAll(fields, columns []string) bool {
	_, found := match(fields, columns)
	return found == len(fields)
}

// Respell returns the fields as the given names spell them.
func Respell(fields, names []string) []string {
	respelt := slices.Clone(fields)
	at, _ := match(fields, names)
	for field, name := range at {
		if name >= 0 {
			respelt[field] = names[name]
		}
	}
	return respelt
}

// related reports whether two lists of columns, which have some in common, seem to be of the same kind of file.
func related(common int, a, b []string) bool { return common > 0 && 2*common >= min(len(a), len(b)) }

// bind returns the column for each field, or -1 for one that is null, and what is worth a warning.
func (w *Wanted) bind(columns []string) (at []int, notes []string, err error) {
	at, found := match(w.Fields, columns)
	var absent, needed []string
	for i, field := range w.Fields {
		if at[i] >= 0 {
			continue
		}
		if absent = append(absent, field); !w.Inferred || w.Named[field] || !related(found, w.Fields, columns) {
			needed = append(needed, field)
		}
	}
	if needed != nil {
		return nil, nil, fmt.Errorf("the file has no column %s; its columns are %s", list(needed), list(columns))
	}
	if absent != nil {
		notes = append(notes, fmt.Sprintf("it has no column %s, so its records have null there", list(absent)))
	}
	if extra := unmatched(columns, at); w.Inferred && extra != nil {
		notes = append(notes, leftOut("column", extra))
	}
	return at, notes, nil
}

func leftOut(what string, names []string) string {
	return fmt.Sprintf(`its %s %s is left out, as it was not among those found at the start; name all that you want in "fields"`, what, list(names))
}

func unmatched(columns []string, at []int) (rest []string) {
	taken := make([]bool, len(columns))
	for _, column := range at {
		if column >= 0 {
			taken[column] = true
		}
	}
	for i, column := range columns {
		if !taken[i] {
			rest = append(rest, column)
		}
	}
	return rest
}

func list(names []string) string {
	const mostListed = 30
	var quoted []string
	for _, name := range names[:min(len(names), mostListed)] {
		quoted = append(quoted, fmt.Sprintf("%.60q", name))
	}
	if len(names) > mostListed {
		return strings.Join(quoted, ", ") + " and " + strconv.Itoa(len(names)-mostListed) + " more"
	}
	return strings.Join(quoted, ", ")
}

// A Sample is the columns of one file.
type Sample struct {
	Columns []string
	Size    int64
}

// Infer returns the columns of the commonest kind of file among the samples, in the commonest order and spelling.
func Infer(samples []Sample) []string {
	var best []Sample
	var bestScore []int64
	for _, s := range samples {
		kin, alike, size := []Sample{s}, 0, int64(0)
		for _, other := range samples {
			if slices.Equal(s.Columns, other.Columns) {
				alike, size = alike+1, size+other.Size
			} else if _, found := match(s.Columns, other.Columns); related(found, s.Columns, other.Columns) {
				kin, size = append(kin, other), size+other.Size
			}
		}
		if score := []int64{int64(len(kin) + alike), size, int64(alike)}; slices.Compare(score, bestScore) > 0 {
			best, bestScore = kin, score
		}
	}
	var fields []string
	for _, s := range best {
		at, _ := match(fields, s.Columns)
		fields = append(fields, unmatched(s.Columns, at)...)
	}
	return fields
}
