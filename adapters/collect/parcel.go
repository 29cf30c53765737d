package collect

import (
	"encoding/binary"
	"time"
)

// A parcel is an entry of the channel: events that came together from one sender. It has the time, the
// sender and a fault, and then the events. All but the time have their length in front.
type parcel []byte

// A label is what a parcel says of all its events.
type label struct {
	received time.Time
	sender   string // An IP address, or empty for standard input.
	fault    string // If there is one, the events are dead letters.
}

// newParcel leaves room for events of about the given size.
func newParcel(sender, fault string, size int) parcel {
	p := make(parcel, 0, 32+len(sender)+len(fault)+size+size/16)
	return parcel(binary.AppendVarint(p, time.Now().UnixMilli())).with([]byte(sender)).with([]byte(fault))
}

func (p parcel) with(event []byte) parcel {
	return append(binary.AppendUvarint(p, uint64(len(event))), event...)
}

// open returns the events as a parcel's remainder, for cut.
func (p parcel) open() (l label, events parcel) {
	milliseconds, used := binary.Varint(p)
	sender, events := p[used:].cut()
	fault, events := events.cut()
	return label{time.UnixMilli(milliseconds), string(sender), string(fault)}, events
}

func (p parcel) cut() (event []byte, rest parcel) {
	size, used := binary.Uvarint(p)
	return p[used:][:size], p[used:][size:]
}
