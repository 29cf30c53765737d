package channel

import (
	"crypto/sha256"
	"encoding/binary"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// MaxSenders is how many senders a channel remembers. Those that have been silent the longest are forgotten.
const MaxSenders = 65_536

type senderID [16]byte

const savedSenderBytes = len(senderID{}) + 8

// A Sequence lets a sender repeat an entry without harm. The zero value is none.
type Sequence struct {
	sender senderID
	// Number must be greater than that of the sender's entry before, which must have been answered.
	Number uint64
}

// NewSequence takes a name of any length.
func NewSequence(sender string, number uint64) Sequence {
	digest := sha256.Sum256([]byte(sender))
	return Sequence{senderID(digest[:]), number}
}

// senders has the last number of each.
type senders struct {
	numbers *simplelru.LRU[senderID, uint64]
	changed bool // Since they were saved.
}

func (s *senders) load(saved []byte) {
	s.numbers, _ = simplelru.NewLRU[senderID, uint64](MaxSenders, nil) // It refuses only a size of 0.
	for ; len(saved) >= savedSenderBytes; saved = saved[savedSenderBytes:] {
		s.numbers.Add(senderID(saved), binary.LittleEndian.Uint64(saved[len(senderID{}):]))
	}
}

func (s *senders) encode() []byte {
	saved := make([]byte, 0, s.numbers.Len()*savedSenderBytes)
	for _, sender := range s.numbers.Keys() {
		saved = binary.LittleEndian.AppendUint64(append(saved, sender[:]...), s.last(sender))
	}
	return saved
}

func (s *senders) last(sender senderID) uint64 {
	number, _ := s.numbers.Peek(sender)
	return number
}

func (s *senders) note(sequence Sequence) {
	if sequence.Number > s.last(sequence.sender) {
		s.numbers.Add(sequence.sender, sequence.Number)
		s.changed = true
	}
}

// unsavedBytes is how much there would be to write before a new segment.
func (s *senders) unsavedBytes() int64 {
	if !s.changed {
		return 0
	}
	return int64(s.numbers.Len() * savedSenderBytes)
}
