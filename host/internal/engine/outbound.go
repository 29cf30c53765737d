package engine

import (
	"fmt"

	"github.com/topohost/topohost/host/internal/cluster"
	"github.com/topohost/topohost/host/internal/meter"
	"github.com/topohost/topohost/host/internal/store"
	"github.com/topohost/topohost/host/internal/topology"
	"github.com/topohost/topohost/host/tuple"
)

// parcelBytes is where a parcel ends. Kafka sends a larger record no faster.
const parcelBytes = 256 << 10

// An outbound gathers what one task sends along a cut edge, until a checkpoint writes it to the edge's topic.
type outbound struct {
	sender   *task
	receiver receiver
	name     string
	edge     *topology.Edge
	// from and to are the indexes of the receiver's tasks that its route is for.
	from, to int

	open   []openParcel // By task if the edge crosses by that, and else by partition.
	sealed []cluster.Parcel
	size   int
}

type openParcel struct {
	cluster.Parcel
	source *tuple.Source
	last   int // The size of the one before, which predicts its own.
}

func (t *task) newOutbound(to receiver, from, upTo int) *outbound {
	o := &outbound{sender: t, receiver: to, name: cluster.EdgeName(to.node.Node, to.input), edge: to.node.Edges[to.input], from: from, to: upTo}
	partitions := t.engine.Term.Partitions()
	o.open = make([]openParcel, max(partitions, upTo))
	for i := range o.open {
		if o.open[i].Partition, o.open[i].Task = i%partitions, from; o.edge.Crossing == topology.ToTask {
			o.open[i].Task = i
		}
	}
	t.outbounds = append(t.outbounds, o)
	return o
}

func (r *route) sendAway(batch *tuple.Batch) (err error) {
	o, partitions := r.away, r.away.sender.engine.Term.Partitions()
	o.sender.meter.Add(meter.Transferred, int64(batch.Len()))
	for row := 0; row < batch.Len() && err == nil; row++ {
		switch crossing := o.edge.Crossing; {
		case len(batch.Row(row)) > cluster.MaxTupleBytes:
			o.refuse(batch, row)
		case crossing == topology.ByKey:
			r.buffer = batch.Key(r.buffer, row, o.edge.Locator)
			o.add(topology.PartitionOfGroup(r.buffer.Group(), partitions), batch, row)
		case crossing == topology.ToFirst:
			o.add(0, batch, row)
		case crossing == topology.ToAll:
			for partition := range partitions {
				o.add(partition, batch, row)
			}
		case r.grouping == topology.Direct:
			o.add(o.from, batch, row)
		default:
			err = r.eachChosen(batch, row, o.to, func(task int) { o.add(task, batch, row) })
		}
	}
	return err
}

// refuse leaves the tuple out of its dead letter, which would be too large as well.
func (o *outbound) refuse(batch *tuple.Batch, row int) {
	letter := store.Letter{Cause: fmt.Sprintf("it emitted a tuple of %d bytes for %s, and at most %d MiB can cross hosts",
		len(batch.Row(row)), o.receiver.node, cluster.MaxTupleBytes>>20)}
	letter.SetOrigin(batch.Origin(row))
	o.sender.keep(letter)
}

func (o *outbound) add(to int, batch *tuple.Batch, row int) {
	p, origin := &o.open[to], batch.Origin(row)
	before := len(p.Data)
	if before == 0 {
		p.Data = make([]byte, 0, p.last+p.last/8)
	}
	if origin.Source != p.source {
		p.Data, p.source = appendSource(p.Data, origin.Source), origin.Source
	}
	p.Data = append(tuple.AppendInt(p.Data, origin.Line), batch.Row(row)...)
	if p.Tuples, o.size = p.Tuples+1, o.size+len(p.Data)-before; len(p.Data) >= parcelBytes {
		o.seal(p)
	}
}

func (o *outbound) seal(p *openParcel) {
	p.Edge = o.name
	o.sealed = append(o.sealed, p.Parcel)
	p.last, p.Data, p.Tuples, p.source = min(len(p.Data), parcelBytes), nil, 0, nil
}

func (t *task) cutParcels() (parcels []cluster.Parcel) {
	for _, o := range t.outbounds {
		for i := range o.open {
			if o.open[i].Tuples > 0 {
				o.seal(&o.open[i])
			}
		}
		parcels, o.sealed, o.size = append(parcels, o.sealed...), nil, 0
	}
	return parcels
}
