package multilang

import (
	"encoding/binary"
	"fmt"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/bytemap"
)

const (
	// mostLoadBytes is about how much stored state goes in one message.
	mostLoadBytes = 4 << 20
	// A key's weight estimates the memory that it takes in a child, whose objects are larger than their encoding.
	keyWeight, weightPerByte = 200, 4
)

// A slotTable is the host's picture of the state that a child has cached.
//
// Keys are numbered, and a key's stored state is sent only if the child lacks it. The child returns
// the state with each step, so its copy may be ahead of the store by the steps that are in flight.
type slotTable struct {
	child   *child      // Whose cache it is.
	numbers bytemap.Map // From a key to its slot, which is also its place among the entries.
	loaded  []bool      // By slot.
	bytes   []int32     // By slot: how much the child holds.
	weight  int
	// reached is how far each slot's own tuples have taken it in event time, if the bolt has timers.
	reached []int64

	// These go with the next message.
	loads     []byte
	loadCount int
	forget    bool

	key     tuple.Key
	group   bytemap.Group
	encoded []byte
}

// reset starts again with an empty cache. No step may be in flight.
func (t *slotTable) reset(c *child) {
	t.numbers.Reset()
	*t = slotTable{child: c, numbers: t.numbers, loaded: t.loaded[:0], bytes: t.bytes[:0], forget: true}
}

func (t *slotTable) len() int { return len(t.loaded) }

func (t *slotTable) keyOf(number int32) tuple.Key { return t.numbers.Key(t.numbers.Entries()[number]) }

// weigh notes how many bytes a child holds for a slot.
func (t *slotTable) weigh(number int32, bytes int) {
	t.weight, t.bytes[number] = t.weight+weightPerByte*(bytes-int(t.bytes[number])), int32(bytes)
}

// assign gives slots to the rows of j, and returns how many of them fit in one message.
func (t *slotTable) assign(j *job, keyFields []int, state component.State) (rows int, err error) {
	j.slots = make([]int32, j.in.Len())
	for row := range j.slots {
		if row > 0 && len(t.loads) > mostLoadBytes {
			return row, nil
		}
		nth := row % bytemap.GroupSize
		if nth == 0 {
			t.lookAhead(&j.in, row, keyFields)
		}
		number := t.number(nth)
		if j.slots[row] = number; !t.loaded[number] {
			stored, err := state.Get(t.group.Key(nth))
			if err != nil {
				return 0, err
			}
			t.load(number, stored)
		}
	}
	return len(j.slots), nil
}

// lookAhead makes a group of the keys from a row on.
func (t *slotTable) lookAhead(in *tuple.Batch, row int, keyFields []int) {
	t.group.Reset()
	for full := false; row < in.Len() && !full; row++ {
		t.key = in.Key(t.key, row, keyFields)
		full = t.group.Add(t.key)
	}
	t.numbers.Warm(&t.group)
}

// number returns the slot of the group's nth key, which is new if the key is.
func (t *slotTable) number(nth int) int32 {
	var next [4]byte
	binary.LittleEndian.PutUint32(next[:], uint32(t.len()))
	entry, added := t.numbers.AddOf(&t.group, nth, next[:])
	if added {
		t.loaded, t.bytes = append(t.loaded, false), append(t.bytes, 0)
		t.weight += keyWeight + 2*len(t.group.Key(nth))
	}
	return int32(binary.LittleEndian.Uint32(t.numbers.Value(entry)))
}

func (t *slotTable) load(number int32, stored []byte) {
	r := parseRecord(stored)
	t.loads = append(tuple.AppendInt(tuple.AppendListHeader(t.loads, 4), int64(number)), r.state...)
	t.loads = appendTime(appendTime(t.loads, r.due), r.touched)
	t.loadCount, t.loaded[number] = t.loadCount+1, true
	t.weigh(number, len(stored))
}

// unload makes the next message for each of the slots replace what the child has.
func (t *slotTable) unload(numbers []int32) {
	for _, number := range numbers {
		t.loaded[number] = false
	}
}

// appendKeys appends the value of "keys" in j's message.
func (t *slotTable) appendKeys(dst []byte, c codec, j *job) ([]byte, error) {
	data := tuple.AppendBool(tuple.AppendText(tuple.AppendMapHeader(t.encoded[:0], 5), "forget"), t.forget)
	data = append(tuple.AppendListHeader(tuple.AppendText(data, "load"), t.loadCount), t.loads...)
	data = tuple.AppendListHeader(tuple.AppendText(data, "slots"), len(j.slots))
	for _, number := range j.slots {
		data = tuple.AppendInt(data, int64(number))
	}
	data = tuple.AppendListHeader(tuple.AppendText(data, "times"), len(j.moments))
	for _, m := range j.moments {
		data = tuple.AppendInt(data, m.at)
	}
	data = tuple.AppendListHeader(tuple.AppendText(data, "reached"), len(j.moments))
	for _, m := range j.moments {
		data = tuple.AppendInt(data, m.reached)
	}
	t.encoded, t.loads, t.loadCount, t.forget = data, t.loads[:0], 0, false
	dst, err := c.appendValue(dst, data)
	if err != nil {
		return nil, fmt.Errorf("its stored state cannot be sent: %w; install msgpack for this component", err)
	}
	return dst, nil
}
