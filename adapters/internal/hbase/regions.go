package hbase

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sort"
	"time"

	"github.com/tsuna/gohbase/pb"
	"github.com/tsuna/gohbase/region"
	"google.golang.org/protobuf/proto"

	"github.com/topohost/topohost/host/unstable/retry"
)

// A place is a region and its server. An empty end is the end of the table.
type place struct {
	name, start, end []byte
	address          string
}

func (p *place) specifier() *pb.RegionSpecifier {
	return &pb.RegionSpecifier{Type: pb.RegionSpecifier_REGION_NAME.Enum(), Value: p.name}
}

func (p *place) endpoint() endpoint { return endpoint{p.address, region.RegionClient} }

// places are all of a table's, in order.
type places []*place

func (all places) of(key []byte) *place {
	return all[sort.Search(len(all), func(i int) bool { return bytes.Compare(all[i].start, key) > 0 })-1]
}

// withPlaces calls attempt until it has no more reason to fail than that regions have moved.
// An attempt that gets some of its work done earns all the patience anew.
func (c *client) withPlaces(ctx context.Context, table string, attempt func(places) (advanced bool, err error)) error {
	const patience = 5 * time.Second
	backoff := retry.Backoff{First: 10 * time.Millisecond, Longest: 500 * time.Millisecond}
	var began time.Time
	for failures := 1; ; failures++ {
		all, err := c.locate(ctx, table)
		if err == nil {
			var advanced bool
			if advanced, err = attempt(all); advanced {
				began, failures = time.Time{}, 1
			}
		}
		if err == nil {
			return nil
		}
		c.located.Delete(table)
		if first := began.IsZero(); !errors.Is(err, errMoving) && (!first || !errors.Is(err, errHungUp)) {
			return err
		} else if first {
			began = time.Now()
		} else if time.Since(began) > patience {
			return err
		}
		if retry.Sleep(ctx, backoff.After(failures)) != nil {
			return err
		}
	}
}

func (c *client) locate(ctx context.Context, table string) (places, error) {
	if known, found := c.located.Load(table); found {
		return known.(places), nil
	}
	address, err := c.quorum.metaServer(ctx)
	if err != nil {
		return nil, err
	}
	var all places
	meta := &place{name: []byte("hbase:meta,,1"), address: address}
	if table == "hbase:meta" {
		return places{meta}, nil
	}
	// hbase:meta has a row under the table's name for its state, and then one for each region: TABLE,START,ID.
	err = c.scanRegion(ctx, meta, []byte(table), []byte(table+"-"), func(row Row) (bool, error) {
		p, err := parsePlace(row)
		if p != nil {
			all = append(all, p)
		}
		return true, err
	})
	if err != nil {
		return nil, err
	} else if len(all) == 0 {
		return nil, ErrNoTable
	}
	for i, p := range all {
		var start []byte
		if i > 0 {
			start = all[i-1].end
		}
		if !bytes.Equal(p.start, start) || (len(p.end) == 0) != (i == len(all)-1) || p.address == "" {
			return nil, fmt.Errorf("%w (the one at %q has no server)", errMoving, start)
		}
	}
	c.located.Store(table, all)
	return all, nil
}

// parsePlace returns nil for a row that is not a region in use.
func parsePlace(row Row) (*place, error) {
	p, info := &place{name: row.Key}, new(pb.RegionInfo)
	for _, c := range row.Cells {
		switch *c.Column {
		case Column{Family: "table", Qualifier: "state"}:
			if bytes.Equal(c.Value, []byte{0x08, 0x01}) { // The message TableState, with the state DISABLED.
				return nil, Refused("it is disabled")
			}
		case Column{Family: "info", Qualifier: "server"}:
			p.address = string(c.Value)
		case Column{Family: "info", Qualifier: "regioninfo"}:
			if err := proto.Unmarshal(bytes.TrimPrefix(c.Value, []byte("PBUF")), info); err != nil {
				return nil, fmt.Errorf("cannot read the region %q in hbase:meta: %w", row.Key, err)
			}
		}
	}
	if p.start, p.end = info.StartKey, info.EndKey; info.TableName == nil || info.GetOffline() || info.GetSplit() {
		return nil, nil
	}
	return p, nil
}
