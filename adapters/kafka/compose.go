package kafka

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topohost/topohost/adapters/internal/message"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/outage"
	"github.com/topohost/topohost/host/unstable/timestamp"
)

// At most this much is added to a message and its batch, and to each header, on the wire.
const messageOverhead, headerOverhead = 100, 10

// A composer makes one task's tuples into messages.
type composer struct {
	*sink
	task    component.Task
	encoder *message.Encoder
	last    *topic

	record  kgo.Record
	scratch []byte // Holds the parts of record.
}

func newComposer(s *sink, task component.Task) *composer {
	return &composer{sink: s, task: task, encoder: s.encoding.NewEncoder(), last: &topic{unusable: errors.ErrUnsupported}, scratch: make([]byte, 0, 1024)}
}

// compose appends the messages of a batch in the form that is posted, and counts them. The other tuples are dead letters.
func (c *composer) compose(ctx context.Context, dst []byte, in *tuple.Batch) (_ []byte, messages int, err error) {
	now := time.Now()
	for row := range in.Len() {
		var fault error
		if c.scratch, fault = c.topic.Append(c.scratch[:0], in, row); fault != nil {
			fault = fmt.Errorf("its topic has no name: %w", fault)
		} else if err := c.chooseTopic(ctx, c.scratch); err != nil {
			return dst, messages, err
		} else if fault = c.last.unusable; fault == nil {
			fault = c.fill(in, row, now)
		}
		if fault != nil {
			c.task.Reject(component.Letter{In: in.Slice(row, row+1), Cause: fault.Error()})
			continue
		}
		dst, messages = appendPosted(dst, &c.record), messages+1
	}
	return dst, messages, nil
}

func (c *composer) chooseTopic(ctx context.Context, name []byte) error {
	if c.last.name == string(name) && !c.last.isStale() {
		return nil
	}
	return outage.Persist(ctx, c.task, func() error {
		found, err := c.topics.get(ctx, string(name))
		if err == nil {
			c.last = found
		}
		return err
	})
}

func (c *composer) fill(in *tuple.Batch, row int, now time.Time) (err error) {
	r := &c.record
	r.Topic, r.Key, r.Value, r.Headers, r.Timestamp, c.scratch = c.last.name, nil, nil, r.Headers[:0], now, c.scratch[:0]
	if !c.encoder.IsNull(in, row) {
		if c.scratch, err = c.encoder.Append(c.scratch, in, row); err != nil {
			return err
		}
		r.Value = c.scratch
	}
	if c.keyAt != nil {
		if r.Key, err = c.plain(in.Value(row, c.keyAt[in.Input][0])); err != nil {
			return fmt.Errorf("field %s: %w", c.key, err)
		}
	}
	if c.headersAt != nil {
		if err := c.fillHeaders(in.Value(row, c.headersAt[in.Input][0])); err != nil {
			return fmt.Errorf("field %s: %w", c.headers, err)
		}
	}
	if c.timeAt != nil {
		if err := c.fillTime(in.Value(row, c.timeAt[in.Input][0])); err != nil {
			return fmt.Errorf("field %s: %w", c.time, err)
		}
	}
	if size := len(c.scratch) + messageOverhead + headerOverhead*len(r.Headers); size > c.last.maxBytes {
		return fmt.Errorf("the message takes %d bytes, and topic %q allows %d (max.message.bytes)", size, r.Topic, c.last.maxBytes)
	} else if r.Key == nil && c.last.needsKey {
		return fmt.Errorf("the message has no key, which topic %q needs because it is compacted", r.Topic)
	}
	return nil
}

// plain returns nil only for null.
func (c *composer) plain(v tuple.Value) (data []byte, err error) {
	if v.Kind() == tuple.Null {
		return nil, nil
	}
	start := len(c.scratch)
	if data, err = tuple.AppendPlain(c.scratch, v); err != nil {
		return nil, err
	}
	c.scratch = data
	return data[start:], nil
}

func (c *composer) fillHeaders(v tuple.Value) error {
	if v.Kind() == tuple.Null {
		return nil
	} else if v.Kind() != tuple.Map {
		return fmt.Errorf("headers are a map, not %s", v)
	}
	items, pairs := v.Items()
	for range pairs {
		name, nameErr := c.plain(items.Next())
		value, valueErr := c.plain(items.Next())
		if err := errors.Join(nameErr, valueErr); err != nil {
			return err
		}
		c.record.Headers = append(c.record.Headers, kgo.RecordHeader{Key: string(name), Value: value})
	}
	return nil
}

func (c *composer) fillTime(v tuple.Value) error {
	if v.Kind() == tuple.Null {
		return nil
	}
	at, err := timestamp.Parser{}.Parse(v)
	switch ahead := at.UnixMilli() - c.record.Timestamp.UnixMilli(); {
	case err != nil:
		return err
	case at.UnixMilli() < 0 || at.Year() > 2261:
		return fmt.Errorf("a message cannot be dated %s", v)
	case ahead > c.last.after:
		return fmt.Errorf("%s is further ahead than topic %q allows (message.timestamp.after.max.ms)", v, c.last.name)
	case -ahead > c.last.before:
		return fmt.Errorf("%s is longer ago than topic %q allows (message.timestamp.before.max.ms)", v, c.last.name)
	}
	c.record.Timestamp = at
	return nil
}
