package hbase

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/tsuna/gohbase/pb"
	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"
)

const (
	// A request has at most this much, which servers take without a warning in their logs.
	requestRows  = 4000
	requestBytes = 2 << 20
	// requestsAtOnce keeps a server busy while the next is encoded.
	requestsAtOnce = 4
)

// A job is the same action on many rows. Its functions are given a row's index, from any goroutine.
type job struct {
	rows   int
	key    func(i int) []byte
	size   func(i int) int // Of its cells.
	action func(i int, cells []byte) (*pb.Action, []byte)
	result func(i int, cells []Cell) // May be nil.
}

// run does a job in requests to each region, and repeats only the rows that a moving region turned away.
func (c *client) run(ctx context.Context, table string, j job) error {
	done := make([]bool, j.rows)
	return c.withPlaces(ctx, table, func(all places) (advanced bool, failure error) {
		before := slices.Clone(done)
		var requests errgroup.Group
		var mu sync.Mutex
		requests.SetLimit(requestsAtOnce)
		send := func(p *place, part share) {
			requests.Go(func() error {
				// After a failure the rest would only wait for the same server, one timeout each.
				if mu.Lock(); failure != nil && !errors.Is(failure, errMoving) {
					mu.Unlock()
					return nil
				}
				mu.Unlock()
				err := c.multi(ctx, p, j, part, done)
				mu.Lock()
				defer mu.Unlock()
				if err != nil && (failure == nil || errors.Is(failure, errMoving)) {
					failure = err
				}
				return nil
			})
		}
		shares := map[*place]share{}
		for i := range j.rows {
			if done[i] {
				continue
			}
			p := all.of(j.key(i))
			part := share{append(shares[p].rows, i), shares[p].bytes + j.size(i)}
			if shares[p] = part; len(part.rows) == requestRows || part.bytes >= requestBytes {
				send(p, part)
				delete(shares, p)
			}
		}
		for p, part := range shares {
			send(p, part)
		}
		_ = requests.Wait()
		return !slices.Equal(before, done), failure
	})
}

// A share is the rows of one request.
type share struct {
	rows  []int
	bytes int
}

func (c *client) multi(ctx context.Context, p *place, j job, part share, done []bool) error {
	var reply pb.MultiResponse
	actions := make([]*pb.Action, len(part.rows))
	r := &request{method: "Multi", reply: &reply, cells: make([]byte, 0, part.bytes)}
	for n, i := range part.rows {
		actions[n], r.cells = j.action(i, r.cells)
		actions[n].Index = proto.Uint32(uint32(n))
	}
	r.message = &pb.MultiRequest{RegionAction: []*pb.RegionAction{{Region: p.specifier(), Action: actions}}}
	if err := c.call(ctx, p.endpoint(), r); err != nil {
		return err
	} else if len(reply.RegionActionResult) != 1 {
		return errIncomplete
	}
	outcome := reply.RegionActionResult[0]
	failure := exceptionIn(outcome.Exception)
	cells, answered := cellReader{rest: r.replyCells}, 0
	for _, one := range outcome.ResultOrException {
		if one.Exception != nil || int(one.GetIndex()) >= len(part.rows) {
			if failure == nil {
				failure = exceptionIn(one.Exception)
			}
			continue
		}
		row, err := cells.row(int(one.Result.GetAssociatedCellCount()))
		if err != nil {
			return err
		}
		i := part.rows[one.GetIndex()]
		if done[i], answered = true, answered+1; j.result != nil {
			j.result(i, row.Cells)
		}
	}
	if answered < len(part.rows) {
		return cmp.Or(failure, errIncomplete)
	}
	return failure
}

var errIncomplete = errors.New("the server did not answer for every row")

func exceptionIn(e *pb.NameBytesPair) error {
	if e == nil {
		return nil
	}
	return fromJava(string(e.Value))
}
