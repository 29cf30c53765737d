package hbase

import (
	"bytes"
	"context"

	"github.com/tsuna/gohbase/pb"
	"google.golang.org/protobuf/proto"
)

func (c *client) Scan(ctx context.Context, table string, prefix []byte, visit func(Row) (bool, error)) error {
	from, until := prefix, AfterPrefix(prefix)
	var visitErr error
	for done := false; !done; {
		err := c.withPlaces(ctx, table, func(all places) (advanced bool, err error) {
			p := all.of(from)
			err = c.scanRegion(ctx, p, from, until, func(row Row) (more bool, _ error) {
				more, visitErr = visit(row)
				from, done, advanced = append(bytes.Clone(row.Key), 0), !more || visitErr != nil, true
				return !done, nil
			})
			if err == nil {
				from, done = p.end, done || len(p.end) == 0 || len(until) > 0 && bytes.Compare(p.end, until) >= 0
			}
			return advanced, err
		})
		if err != nil {
			return err
		}
	}
	return visitErr
}

// scanRegion reads in pages, and closes the scanner of each at once, so that a slow visitor cannot outlast a lease.
func (c *client) scanRegion(ctx context.Context, p *place, from, until []byte, visit func(Row) (bool, error)) error {
	for rows := uint32(100); ; rows = min(4*rows, 5000) {
		reply, cells, err := c.page(ctx, p, &pb.Scan{StartRow: from, StopRow: until, MaxResultSize: proto.Uint64(4 << 20)}, rows)
		if err != nil {
			return err
		}
		for _, n := range reply.CellsPerResult {
			row, err := cells.row(int(n))
			if err != nil {
				return err
			}
			if more, err := visit(row); !more || err != nil {
				return err
			}
			from = append(bytes.Clone(row.Key), 0)
		}
		if !reply.GetMoreResultsInRegion() {
			return nil
		}
	}
}

// page returns some rows, unless the region has no more. A server that has passed over many deleted ones answers with none.
func (c *client) page(ctx context.Context, p *place, scan *pb.Scan, rows uint32) (*pb.ScanResponse, cellReader, error) {
	for next := (&pb.ScanRequest{Region: p.specifier(), Scan: scan, NumberOfRows: &rows}); ; {
		reply := new(pb.ScanResponse)
		r := &request{method: "Scan", message: next, reply: reply}
		if err := c.call(ctx, p.endpoint(), r); err != nil {
			return nil, cellReader{}, err
		}
		if reply.GetMoreResultsInRegion() && len(reply.CellsPerResult) == 0 {
			next = &pb.ScanRequest{ScannerId: reply.ScannerId, NumberOfRows: &rows}
			continue
		} else if reply.GetMoreResultsInRegion() {
			closing := &pb.ScanRequest{ScannerId: reply.ScannerId, NumberOfRows: new(uint32), CloseScanner: proto.Bool(true)}
			_ = c.call(ctx, p.endpoint(), &request{method: "Scan", message: closing, reply: new(pb.ScanResponse)}) // Its lease ends it too.
		}
		return reply, cellReader{rest: r.replyCells}, nil
	}
}
