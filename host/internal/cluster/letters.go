package cluster

import (
	"encoding/binary"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// A dead letter's number is the time, then a count, and in its last byte the Home of the host that made it.
const homeBits, countBits = 8, 14

// HomeOfLetter returns the first partition of the host that made a dead letter.
func HomeOfLetter(number uint64) int { return int(number % (1 << homeBits)) }

// followLetters keeps a copy of all the cluster's dead letters in the store.
func (m *Member) followLetters() (err error) {
	if m.letters.next, err = m.Store.Mirrored(); err != nil {
		return err
	}
	m.letters.start(m, m.names.dead, func(records []*kgo.Record) error {
		return m.Store.MirrorLetters(func(yield func(uint64, []byte) bool) {
			for _, r := range records {
				if len(r.Key) == 8 && !yield(binary.BigEndian.Uint64(r.Key), r.Value) {
					return
				}
			}
		}, records[len(records)-1].Offset+1)
	})
	return nil
}

// addLetter numbers a dead letter after all that this host knows of.
func (x *transaction) addLetter(encoded []byte) {
	x.lastLetter = max(x.lastLetter+1, uint64(time.Now().UnixMilli())<<countBits, x.member.Store.NextLetter()>>homeBits+1)
	x.setLetter(x.lastLetter<<homeBits|uint64(x.Home()), encoded)
}

// setLetter removes the letter if encoded is nil.
func (x *transaction) setLetter(number uint64, encoded []byte) {
	x.write(x.member.names.dead, 0, binary.BigEndian.AppendUint64(nil, number), encoded)
}
