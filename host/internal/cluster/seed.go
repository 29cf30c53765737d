package cluster

import (
	"context"
	"fmt"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/topohost/topohost/host/internal/store"
)

// seedTimeout is the longest transaction that brokers allow by default.
const seedTimeout = 15 * time.Minute

func (m *Member) refuseSeed() error {
	return refuse("this state folder is from a run without --cluster, and the cluster %s has already started. "+
		"To join it, give --state a new folder. To start from this state, name a new cluster, as in kafka://BROKERS/NAME", m.Name())
}

// seed starts a new cluster from the state of a single host, in one transaction.
func (t *Term) seed(ctx context.Context) error {
	m := t.member
	if _, started := m.board.now(); started != nil || len(t.own) < m.partitions {
		return m.refuseSeed()
	} else if undelivered, err := m.Store.Undelivered(); err != nil {
		return err
	} else if len(undelivered) > 0 {
		return refuse("the last run left output unwritten. Run the topology without --cluster until it stops cleanly, and then again with it")
	}
	m.setWaiting("it is copying its state to the cluster")
	m.Log.Info("copying this host's state to the new cluster; start no other host yet")
	keys := 0
	x, err := t.transact(ctx, func(x *transaction) error {
		x.writeCharter(m.charter)
		if err := m.Store.EncodedLetters(x.addLetter); err != nil {
			return err
		}
		return m.Store.EachLogged(t.placer, func(e *store.Entry) error {
			if e.Partition < 0 {
				return nil
			}
			keys++
			return x.log(e)
		})
	})
	if err != nil {
		return err
	}
	if err := m.Store.HoldAnew(m.cache.change(x.noteLogged), true); err != nil {
		return err
	}
	m.cache.isSeed = false
	m.Log.Info(fmt.Sprintf("the cluster starts from this host's state, of %s; others can join now", english.Plural(keys, "key", "")))
	return m.followLetters()
}
