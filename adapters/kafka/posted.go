package kafka

import (
	"context"
	"encoding/binary"
	"sync/atomic"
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

// A parcel is posted messages.
type parcel []byte

func (p *parcel) number() uint64 {
	n, size := binary.Uvarint(*p)
	*p = (*p)[size:]
	return n
}

func (p *parcel) bytes() (data []byte) {
	if n := p.number(); n > 0 {
		data, *p = (*p)[:n-1:n-1], (*p)[n-1:]
	}
	return data
}

// next fills r with the first message, which points into p. r has the topic of the one before.
func (p *parcel) next(r *kgo.Record) {
	if name := p.bytes(); r.Topic != string(name) {
		r.Topic = string(name)
	}
	r.Key, r.Value, r.Timestamp = p.bytes(), p.bytes(), time.UnixMilli(int64(p.number()))
	for range p.number() {
		r.Headers = append(r.Headers, kgo.RecordHeader{Key: string(p.bytes()), Value: p.bytes()})
	}
}

// A flight is messages that are handed to a producer together.
type flight struct {
	records []kgo.Record
	left    atomic.Int64 // How many have not arrived.
}

// board takes up to most messages off p.
func (p *parcel) board(most int) *flight {
	f := &flight{records: sentRecords.get(most)}
	for topic := ""; len(*p) > 0 && len(f.records) < most; {
		f.records = append(f.records, kgo.Record{Topic: topic})
		r := &f.records[len(f.records)-1]
		p.next(r)
		topic = r.Topic
	}
	f.left.Store(int64(len(f.records)))
	return f
}

// send calls arrived for each message, and then landed. The client makes these calls one at a time.
func (f *flight) send(ctx context.Context, client *kgo.Client, arrived func(*kgo.Record, error), landed func()) {
	records := f.records
	promise := func(r *kgo.Record, err error) {
		if arrived(r, err); f.left.Add(-1) == 0 {
			landed()
		}
	}
	for i := range records {
		client.Produce(ctx, &records[i], promise)
	}
}

// recycle is for a flight that has landed.
func (f *flight) recycle() {
	clear(f.records)
	sentRecords.put(f.records)
}
