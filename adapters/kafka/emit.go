package kafka

import (
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topohost/topohost/adapters/internal/message"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
)

// batchBytes ends a batch of large messages early.
const batchBytes = 1 << 20

// An emitter turns messages into tuples.
type emitter struct {
	from    *source
	to      component.Task
	decoder *message.Decoder
	width   int // Of a value.
	scratch []byte
}

func newEmitter(s *source, task component.Task) emitter {
	return emitter{from: s, to: task, decoder: s.decoding.NewDecoder(), width: len(s.plan.Outputs[0].Fields) - len(s.extras)}
}

// emit moves p past up to limit of records, and returns how many it took.
func (e *emitter) emit(p *partition, records []*kgo.Record, limit int) (taken int) {
	out := e.to.Output(0)
	for _, record := range records[:min(max(limit, 1), len(records))] {
		if taken++; record.Offset >= p.limit {
			p.next = max(p.next, p.limit)
			break
		} else if record.Offset < p.next {
			continue
		}
		if p.next = record.Offset + 1; record.Attrs.IsControl() {
			continue
		}
		origin := tuple.Origin{Source: p.source, Line: record.Offset}
		if record.Value == nil {
			for range e.width {
				out.Null()
			}
		} else if err := e.decoder.Append(out, record.Value); err != nil {
			e.reject(record, origin, err)
			continue
		}
		for _, extra := range e.from.extras {
			e.scratch = e.appendExtra(e.scratch[:0], extra, record)
			out.Value(e.scratch)
		}
		if out.End(origin); out.EncodedSize() > batchBytes {
			break
		}
	}
	if out.Len() > 0 {
		e.from.emitted.Store(true)
	}
	return taken
}

func (e *emitter) reject(record *kgo.Record, origin tuple.Origin, cause error) {
	fields := map[string]tuple.Value{"value": message.AppendAsIs(nil, record.Value)}
	for i, name := range extraNames {
		fields[name] = e.appendExtra(nil, extra(i), record)
	}
	e.from.emitted.Store(true)
	e.to.Reject(component.Letter{Fields: fields, Origin: origin, Cause: cause.Error()})
}

func (e *emitter) appendExtra(dst []byte, what extra, record *kgo.Record) []byte {
	switch what {
	case keyExtra:
		return e.appendData(dst, record.Key)
	case topicExtra:
		return tuple.AppendText(dst, record.Topic)
	case partitionExtra:
		return tuple.AppendInt(dst, int64(record.Partition))
	case offsetExtra:
		return tuple.AppendInt(dst, record.Offset)
	case timestampExtra:
		if at := record.Timestamp.UnixMilli(); at >= 0 {
			return tuple.AppendInt(dst, at)
		}
		return tuple.AppendNull(dst)
	}
	headers := lastOfEach(record.Headers)
	dst = tuple.AppendMapHeader(dst, len(headers))
	for _, header := range headers {
		dst = e.appendData(tuple.AppendText(dst, header.Key), header.Value)
	}
	return dst
}

// appendData appends a key, or the value of a header.
func (e *emitter) appendData(dst, data []byte) []byte {
	if data == nil {
		return tuple.AppendNull(dst)
	} else if e.from.decoding.Format == message.Bytes {
		return tuple.AppendBytes(dst, data)
	}
	return message.AppendAsIs(dst, data)
}

// lastOfEach makes headers fit a map, whose keys are text and differ.
func lastOfEach(headers []kgo.RecordHeader) (kept []kgo.RecordHeader) {
	seen := map[string]bool{}
	for _, header := range slices.Backward(headers) {
		if header.Key = strings.ToValidUTF8(header.Key, "\uFFFD"); !seen[header.Key] {
			kept, seen[header.Key] = append(kept, header), true
		}
	}
	slices.Reverse(kept)
	return kept
}
