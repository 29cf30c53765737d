package window

import (
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
)

// endOfTime is the time of a timer that only lets Finish find its key: the year 10000.
const endOfTime = 253402300800000

// countWindows hold a number of a key's tuples. A window's ID is its start: how many came before it.
type countWindows struct{ *bolt }

func (c countWindows) file(key []byte, row int, _ int64) bool {
	c.filed.add(append(key, counterTag), row)
	return true
}

func (c countWindows) settle() {
	for n := range c.filed.Len() {
		counter, h := c.filed.Key(n), &c.head
		c.rows = c.filed.items(c.rows[:0], n)
		before := c.seen(counter)
		after := before + int64(len(c.rows))
		if before == 0 && c.timed != nil {
			c.timed.SetTimer(component.Timer{At: endOfTime, Key: counter})
		}
		c.spare = tuple.AppendInt(c.spare[:0], after)
		c.store.set(counter, c.spare)
		for start := c.firstOpen(before); start < after; start += int64(c.slideTuples) {
			c.load(h, counter[:len(counter)-1], start)
			h.span = span{start, start + int64(c.tuples)}
			rows := c.rows[max(start, before)-before : min(h.end, after)-before]
			if c.add(h, rows); h.end > after {
				c.save(h)
				continue
			}
			c.show(h, c.in.Origin(int(rows[len(rows)-1])))
			if c.contents.Free(c.stored(h)); start < before {
				c.store.set(h.key, nil)
			}
		}
	}
}

func (c countWindows) seen(counter []byte) int64 {
	value := tuple.NewReader(c.store.get(counter))
	return NextInt(&value)
}

// firstOpen returns the start of the first window that is not full once a key has had some tuples.
func (c countWindows) firstOpen(seen int64) int64 {
	slide := int64(c.slideTuples)
	return max(0, floorDiv(seen-int64(c.tuples), slide)+1) * slide
}

// showOpen emits a key's windows as they stand.
func (c countWindows) showOpen(counter []byte) {
	seen := c.seen(counter)
	for start := c.firstOpen(seen); start < seen; start += int64(c.slideTuples) {
		c.showAsItStands(counter[:len(counter)-1], start)
	}
}
