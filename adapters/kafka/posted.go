package kafka

import (
	"encoding/binary"
	"iter"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// A posted message is its topic, key and value, its time in epoch milliseconds, a count of headers, and each one's name and value.
// Numbers are varints. Bytes follow their length plus one, so that 0 is null.

func appendPosted(dst []byte, r *kgo.Record) []byte {
	dst = appendNullable(appendNullable(appendName(dst, r.Topic), r.Key), r.Value)
	dst = binary.AppendUvarint(binary.AppendUvarint(dst, uint64(r.Timestamp.UnixMilli())), uint64(len(r.Headers)))
	for _, header := range r.Headers {
		dst = appendNullable(appendName(dst, header.Key), header.Value)
	}
	return dst
}

func appendName(dst []byte, name string) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(name))+1), name...)
}

func appendNullable(dst, data []byte) []byte {
	if data == nil {
		return append(dst, 0)
	}
	return append(binary.AppendUvarint(dst, uint64(len(data))+1), data...)
}

type posted []byte

func (p *posted) number() uint64 {
	n, size := binary.Uvarint(*p)
	*p = (*p)[size:]
	return n
}

func (p *posted) bytes() (data []byte) {
	if n := p.number(); n > 0 {
		data, *p = (*p)[:n-1:n-1], (*p)[n-1:]
	}
	return data
}

// records yields messages that point into p. They are allocated that many at a time.
func (p posted) records(together int) iter.Seq[*kgo.Record] {
	return func(yield func(*kgo.Record) bool) {
		var spare []kgo.Record
		for topic := ""; len(p) > 0; spare = spare[1:] {
			if len(spare) == 0 {
				spare = make([]kgo.Record, together)
			}
			if name := p.bytes(); topic != string(name) {
				topic = string(name)
			}
			r := &spare[0]
			r.Topic, r.Key, r.Value, r.Timestamp = topic, p.bytes(), p.bytes(), time.UnixMilli(int64(p.number()))
			for range p.number() {
				r.Headers = append(r.Headers, kgo.RecordHeader{Key: string(p.bytes()), Value: p.bytes()})
			}
			if !yield(r) {
				return
			}
		}
	}
}
