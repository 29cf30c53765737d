package table

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/topohost/topohost/adapters/internal/hbase"
	"github.com/topohost/topohost/host/unstable/cell"
)

// ErrMistake marks an error from Scan that is in what was asked.
//
// Unstable: it is for the topohost command.
var ErrMistake = errors.New("cannot scan")

// Scan writes rows of a table in the store at url, as JSON Lines in key order.
//
// Unstable: it is for the topohost command.
func Scan(ctx context.Context, url string, q cell.Query, to io.Writer) error {
	store, err := openStore(url)
	if err != nil {
		return fmt.Errorf("%w this store: %w", ErrMistake, err)
	}
	defer store.Close()
	out, written := bufio.NewWriterSize(to, 64<<10), 0
	var cells []cell.Cell
	if err = hbase.ErrNoTable; tableName.MatchString(q.Table) {
		err = store.Scan(ctx, canonical(q.Table), q.Prefix, func(row hbase.Row) (bool, error) {
			cells, written = named(cells[:0], row.Cells), written+1
			_, err := out.Write(cell.AppendRow(out.AvailableBuffer(), row.Key, cells, q.Types))
			return written != q.Limit, err
		})
	}
	if errors.Is(err, hbase.ErrNoTable) {
		return fmt.Errorf("%w table %q at %s: %w", ErrMistake, q.Table, url, err)
	} else if err != nil {
		err = fmt.Errorf("table %q at %s: %w", q.Table, url, err)
	}
	return errors.Join(err, out.Flush())
}
