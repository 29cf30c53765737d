package host

import (
	"context"
	"io"

	"github.com/topohost/topohost/host/internal/inspect"
	"github.com/topohost/topohost/host/internal/statedir"
	"github.com/topohost/topohost/host/internal/store"
	"github.com/topohost/topohost/host/unstable/cell"
)

// A RowQuery chooses rows of a table.
type RowQuery struct {
	Table  string
	Prefix []byte // Of their keys.
	Limit  int    // 0 means all.

	// Unstable: Types says how to show the cells of some columns.
	Types map[string]cell.Type
}

// Scan writes rows of a local table, as JSON Lines in key order. A host may be running meanwhile.
func Scan(ctx context.Context, stateDir string, q RowQuery, to io.Writer) error {
	if q.Table == "" {
		return &store.NoTableError{}
	}
	return inspect.Print(ctx, statedir.Dir(stateDir), inspect.Query{Rows: (*cell.Query)(&q)}, to)
}

// A LetterQuery chooses dead letters. The zero value chooses all.
type LetterQuery struct {
	Component string
}

// DeadLetters writes dead letters as JSON Lines, oldest first. A host may be running meanwhile.
func DeadLetters(ctx context.Context, stateDir string, q LetterQuery, to io.Writer) error {
	return inspect.Print(ctx, statedir.Dir(stateDir), inspect.Query{Component: q.Component}, to)
}
