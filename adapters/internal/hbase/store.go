// Package hbase reads and writes HBase tables.
//
// A Store makes each request once, or again only while a region is moving, and says
// why it failed. Waiting for a server to come back is left to its caller.
package hbase

import (
	"bytes"
	"context"
	"errors"
	"time"
)

// A Store is one HBase cluster. It is safe for concurrent use, and connects when it needs to.
// A table's name may start with a namespace and a colon. No call waits for a silent server longer than Timeout.
type Store interface {
	// Probe returns nil if the table has the families and can be read, or if write is set, written. It changes no cell.
	Probe(ctx context.Context, table string, families []string, write bool) error
	// Create starts to make a table, and its namespace, unless they exist.
	Create(ctx context.Context, table string, families []string) error
	// Put writes rows, in any order. Each row is atomic. After an error any of them may have been written.
	Put(ctx context.Context, table string, rows []Row, durability Durability) error
	// Get returns the latest cells of each row, and none for a row that has none of the columns.
	Get(ctx context.Context, table string, keys [][]byte, columns []Column) ([][]Cell, error)
	// Scan visits the rows whose keys start with prefix, in order, until visit returns false.
	Scan(ctx context.Context, table string, prefix []byte, visit func(Row) (bool, error)) error
	Close() error
}

// Timeout is how long a server may take over one request.
const Timeout = 20 * time.Second

// Errors that waiting a few seconds will not mend wrap one of these.
var (
	ErrNoTable = errors.New("there is no such table")
	// ErrRefused stands for a wrong address, a missing family, a denied permission and the like.
	ErrRefused = errors.New("refused")
)

// A Column is one column of a family, or in a Get, with Whole, all of them.
type Column struct {
	Family, Qualifier string
	Whole             bool
}

// A Cell is a column's value. Timestamp, in milliseconds, is only for one that was read.
type Cell struct {
	Column    *Column
	Value     []byte
	Timestamp int64
}

// Now is the timestamp that leaves the time to the server.
const Now = 1<<63 - 1

// A Row is cells under a key. Timestamp, in milliseconds, is only for a Put.
type Row struct {
	Key       []byte
	Cells     []Cell
	Timestamp int64
}

// Durability says how a write goes to HBase's log. The values are those of its protocol.
type Durability int32

// The durabilities.
const (
	TableDefault Durability = iota
	SkipLog
	AsyncLog
	SyncLog
	FsyncLog
)

// AfterPrefix returns the least key above all that start with prefix, or nothing if there is none.
func AfterPrefix(prefix []byte) []byte {
	for end := len(prefix); end > 0; end-- {
		if prefix[end-1] != 0xff {
			return append(bytes.Clone(prefix[:end-1]), prefix[end-1]+1)
		}
	}
	return nil
}
