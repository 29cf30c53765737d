package cluster

import (
	"bytes"
	"context"
	"fmt"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/topohost/topohost/host/internal/store"
	"github.com/topohost/topohost/host/unstable/capability"
)

// A Checkpoint is what a host has done since its last one.
type Checkpoint struct {
	// Changes are used up. Their Deliveries must be made before the next commit.
	Changes *store.Changes
	Parcels []Parcel
	Taken   map[string]map[int]Position // By edge and partition.
	Report
}

// NextTurn returns the turn of the next checkpoint's deliveries.
func (t *Term) NextTurn() capability.Turn {
	t.version = max(t.version+1, time.Now().UnixMilli())
	name := fmt.Sprintf("%s.%08x", t.member.Name(), uint32(xxh3.HashString(t.member.boardID())))
	return capability.Turn{Cluster: name, Lane: t.Home(), Version: t.version}
}

// Commit makes a checkpoint durable in Kafka, and then in the store.
func (t *Term) Commit(ctx context.Context, c *Checkpoint) error {
	if !t.isNews(c) {
		return nil
	}
	m, deliveries := t.member, c.Changes.Deliveries
	c.Changes.Deliveries = nil
	x, err := t.transact(ctx, func(x *transaction) error {
		x.writeParcels(c.Parcels)
		x.writeDeliveries(deliveries)
		x.writeLetters(c.Changes)
		if err := c.Changes.EachLogged(t.placer, x.log); err != nil {
			return err
		} else if err := x.flush(); err != nil { // The standings say where the records are.
			return err
		}
		x.advanceStandings(c)
		return x.writeStandings()
	})
	if err != nil {
		return err
	}
	t.lettersEnd, t.boardEnd = max(t.lettersEnd, x.written[place{m.names.dead, 0}].end), x.written[place{m.names.board, 0}].end
	if c.Changes.Size() == 0 && time.Since(m.cache.At) < time.Hour {
		return nil
	}
	return t.commitLocally(c.Changes, x.noteLogged)
}

func (t *Term) isNews(c *Checkpoint) bool {
	for edge, positions := range c.Taken {
		for partition, at := range positions {
			if at != t.standings[partition].Taken[edge] {
				return true
			}
		}
	}
	home := t.standings[t.Home()]
	return len(c.Parcels)+len(c.Changes.Deliveries)+c.Changes.Size() > 0 || home.Owed != nil || home.Round != t.Round ||
		!bytes.Equal(home.Note, c.Note) || home.Input != c.Input
}

func (x *transaction) writeLetters(changes *store.Changes) {
	added, removed := changes.TakeLetters()
	for _, encoded := range added {
		x.addLetter(encoded)
	}
	for _, number := range removed {
		x.setLetter(number, nil)
	}
}

func (x *transaction) advanceStandings(c *Checkpoint) {
	now, owed := time.Now(), x.debt()
	for partition, s := range x.standings {
		s.settle(partition)
		s.Round, s.At, s.Version, s.Owed, s.Report = x.Round, now, x.version, owed, Report{}
		for edge, positions := range c.Taken {
			s.Taken[edge] = positions[partition]
		}
	}
	home := x.standings[x.Home()]
	home.Report = c.Report
	for _, parcel := range c.Parcels {
		if home.Sent[parcel.Edge] == nil {
			home.Sent[parcel.Edge] = make([]Position, x.Partitions())
		}
		sent := &home.Sent[parcel.Edge][parcel.Partition]
		sent.Offset = x.written[place{x.member.names.edge(parcel.Edge), parcel.Partition}].end
		sent.Tuples, sent.Bytes = sent.Tuples+int64(parcel.Tuples), sent.Bytes+int64(len(parcel.Data))
	}
}
