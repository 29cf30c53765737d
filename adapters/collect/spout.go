package collect

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/dustin/go-humanize"
	"github.com/vmihailenco/msgpack/v5"

	"github.com/topohost/topohost/adapters/internal/channel"
	"github.com/topohost/topohost/adapters/internal/message"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
)

// turnBytes of events end a call of Next, whatever its limit.
const turnBytes = 256 << 10

// timeLayout is that of "received".
const timeLayout = "2006-01-02T15:04:05.000Z"

var positionKey = tuple.TextKey("channel")

// A position says how far the channel has been read.
type position struct {
	Offset int64 `msgpack:"offset"` // Of a parcel.
	Within int   `msgpack:"within"` // The bytes of its events that are done.
	Events int64 `msgpack:"events"` // In all, to number them.
}

// A source starts to fill the channel. Its stop returns once it has done so for the last time.
type source func(in *intake) (stop func() error, err error)

// A spout emits what is in a channel.
type spout struct {
	*spoutOptions
	intake
	decode decoder
	stop   func() error
	reader *channel.Reader
	position
	stored position // As the state has it.

	// These are of the parcel that is being read.
	label
	unread  parcel
	origin  *tuple.Source
	extras  []tuple.Value
	origins map[string]*tuple.Source // By sender. Each is a split, with its own event time.
}

func (o *spoutOptions) open(task component.Task, decode decoder, start source) (component.Spout, error) {
	s := &spout{spoutOptions: o, decode: decode, origins: map[string]*tuple.Source{}, extras: make([]tuple.Value, len(o.include))}
	s.task, s.warned = task, map[string]time.Time{}
	err := s.openChannel()
	if err != nil {
		return nil, err
	}
	if s.stop, err = start(&s.intake); err != nil {
		s.channel.Close()
		return nil, err
	}
	return s, nil
}

func (s *spout) openChannel() error {
	encoded, err := s.task.State().Get(positionKey)
	if err == nil && encoded != nil {
		err = msgpack.Unmarshal(encoded, &s.position)
	}
	folder, folderErr := s.task.Folder()
	if err := errors.Join(err, folderErr); err != nil {
		return err
	}
	if s.channel, err = channel.Open(channel.Options{Disk: vfs.Default, Folder: folder, Limit: s.channelSize, Grown: s.task.Wake}, s.Offset); err != nil {
		return err
	}
	s.reader, s.stored = s.channel.NewReader(), s.position
	if s.gauge(); s.channel.TornBytes > 0 {
		s.task.Log().Warn(fmt.Sprintf("dropped %d bytes at the end of the channel, which an earlier run had not finished writing", s.channel.TornBytes))
	}
	if backlog := s.channel.Backlog(); backlog > 0 {
		s.task.Log().Info(humanize.IBytes(uint64(backlog)) + " of events from an earlier run are in the channel, and come first")
	}
	return nil
}

func (s *spout) Next(_ context.Context, limit int) (component.Flow, error) {
	if s.task.Stopping() {
		return component.Done, nil
	}
	news := s.latest() // Before the channel is read, or its last events could come between.
	if err := errors.Join(news.failure, s.task.Waiting(news.waiting)); err != nil {
		return component.Done, err
	}
	flow, err := s.emit(limit)
	if flow == component.Idle && news.ended {
		flow = component.Done
	}
	return flow, errors.Join(err, s.savePosition())
}

func (s *spout) emit(limit int) (component.Flow, error) {
	out := s.task.Output(0)
	for room := turnBytes; limit > 0 && room > 0; limit-- {
		if len(s.unread) == 0 {
			if err := s.nextParcel(); errors.Is(err, io.EOF) {
				return component.Idle, nil
			} else if err != nil {
				return component.Done, err
			}
		}
		event, rest := s.unread.cut()
		s.Events++
		origin := tuple.Origin{Source: s.origin, Line: s.Events}
		if s.fault != "" {
			s.reject(origin, event, s.fault)
		} else if err := s.decode(out, event, s.sender, s.received); err != nil {
			s.reject(origin, event, err.Error())
		} else {
			for _, extra := range s.extras {
				out.Value(extra)
			}
			out.End(origin)
		}
		s.Within, s.unread, room = s.Within+len(s.unread)-len(rest), rest, room-len(event)
		if len(rest) == 0 {
			s.Offset, s.Within = s.reader.Offset, 0
		}
	}
	return component.More, nil
}

func (s *spout) nextParcel() error {
	for {
		if s.reader.Offset != s.Offset {
			s.Offset, s.Within = s.reader.Offset, 0
		}
		entry, err := s.reader.Next()
		if damage := (*channel.Damage)(nil); errors.As(err, &damage) {
			s.reject(tuple.Origin{}, damage.Data, damage.Error())
			continue
		} else if err != nil {
			return err
		}
		s.label, s.unread = parcel(entry).open()
		if s.unread = s.unread[min(s.Within, len(s.unread)):]; len(s.unread) > 0 {
			s.readLabel()
			return nil
		}
	}
}

func (s *spout) readLabel() {
	if s.origin = s.origins[s.sender]; s.origin == nil {
		if len(s.origins) == channel.MaxSenders {
			clear(s.origins)
		}
		s.origin = &tuple.Source{Spout: s.name, Place: "sender " + s.sender + ", event"}
		if s.origins[s.sender] = s.origin; s.sender == "" {
			s.origin.Place = "standard input, event"
		}
	}
	for i, name := range s.include {
		switch extra := s.extras[i][:0]; {
		case name.Text == receivedField:
			s.extras[i] = tuple.AppendText(extra, s.received.UTC().Format(timeLayout))
		case s.sender == "":
			s.extras[i] = tuple.AppendNull(extra)
		default:
			s.extras[i] = tuple.AppendText(extra, s.sender)
		}
	}
}

func (s *spout) reject(origin tuple.Origin, event []byte, cause string) {
	s.task.Reject(component.Letter{Fields: map[string]tuple.Value{"event": message.AppendAsIs(nil, event)}, Origin: origin, Cause: cause})
}

func (s *spout) savePosition() error {
	if s.position == s.stored {
		return nil
	}
	if offset := s.Offset; offset != s.stored.Offset {
		s.task.AfterCommit(func() {
			if err := s.channel.Release(offset); err != nil {
				s.warn("cannot remove processed events from the channel: %v", err)
			}
			s.gauge()
		})
	}
	s.stored = s.position
	encoded, err := msgpack.Marshal(&s.position)
	return errors.Join(err, s.task.State().Set(positionKey, encoded))
}

func (s *spout) Close() error {
	err := s.stop()
	s.reader.Close()
	s.channel.Close()
	if backlog := s.channel.Backlog(); backlog > 0 {
		s.task.Log().Info(humanize.IBytes(uint64(backlog)) + " of events wait in the channel for the next run")
	}
	return err
}
