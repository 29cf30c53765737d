package redis

import (
	"iter"
	"slices"
	"strconv"

	"github.com/topohost/topohost/host/tuple"
)

// A command's size is bounded so that Redis soon turns to its other clients.
const (
	maxArguments     = 2400 // Whole items of 1, 2 or 3.
	maxArgumentBytes = 1 << 20
)

// A recipe is what turns posted data into commands. A delivery's marker counts those commands,
// so the same recipe and data must always give the same ones.
type recipe struct {
	Type      string `msgpack:"type"`
	Expire    int64  `msgpack:"expire,omitempty"` // In milliseconds.
	MaxLength int    `msgpack:"max_length,omitempty"`
}

type command struct {
	verb      string
	key       []byte
	arguments [][]byte
}

// A shape is how a type's command takes items.
type shape struct {
	verb     string
	width    int // The arguments of one item.
	memberAt int // Which of them says that it replaces an earlier item, or -1.
}

var shapes = map[string]shape{
	hashType: {"HSET", 2, 0}, listType: {"RPUSH", 1, -1}, setType: {"SADD", 1, 0},
	sortedSetType: {"ZADD", 2, 1}, hyperLogLogType: {"PFADD", 1, 0}, geoType: {"GEOADD", 3, 2},
}

// A history is what was posted for one key.
type history struct {
	key    []byte
	writes []tuple.Value // Lists of arguments.
}

// commands returns few for each key, in the order of the keys' first writes. A revision that a later one replaces is left out.
func (r recipe) commands(data []byte) iter.Seq[command] {
	expire := []byte(strconv.FormatInt(r.Expire, 10))
	return func(yield func(command) bool) {
		for _, h := range histories(data) {
			var more bool
			switch r.Type {
			case stringType:
				arguments := appendArguments(nil, h.writes[len(h.writes)-1])
				if r.Expire > 0 {
					arguments = append(arguments, []byte("PX"), expire)
				}
				more = yield(command{"SET", h.key, arguments})
			case streamType:
				more = r.entries(h, yield)
			default:
				more = r.items(h, yield)
			}
			if !more || r.Expire > 0 && r.Type != stringType && !yield(command{"PEXPIRE", h.key, [][]byte{expire}}) {
				return
			}
		}
	}
}

func histories(data []byte) (all []history) {
	index, at := map[string]int{}, -1
	for r := tuple.NewReader(data); r.Len() > 0; {
		if key := r.Next().Content(); at < 0 || string(key) != string(all[at].key) {
			var seen bool
			if at, seen = index[string(key)]; !seen {
				at, index[string(key)], all = len(all), len(all), append(all, history{key: key})
			}
		}
		all[at].writes = append(all[at].writes, r.Next())
	}
	return all
}

func appendArguments(dst [][]byte, write tuple.Value) [][]byte {
	items, n := write.Items()
	for dst = slices.Grow(dst, n); n > 0; n-- {
		dst = append(dst, items.Next().Content())
	}
	return dst
}

func (r recipe) entries(h history, yield func(command) bool) (more bool) {
	lead := [][]byte{[]byte("*")}
	if r.MaxLength > 0 {
		lead = [][]byte{[]byte("MAXLEN"), []byte(strconv.Itoa(r.MaxLength)), lead[0]}
	}
	for _, write := range h.writes {
		if !yield(command{"XADD", h.key, appendArguments(slices.Clip(lead), write)}) {
			return false
		}
	}
	return true
}

func (r recipe) items(h history, yield func(command) bool) (more bool) {
	s := shapes[r.Type]
	var arguments [][]byte
	for _, write := range h.writes {
		arguments = appendArguments(arguments, write)
	}
	if s.memberAt >= 0 && len(h.writes) > 1 {
		arguments = s.latest(arguments)
	}
	for len(arguments) > 0 {
		n := 0
		for size := 0; n < len(arguments) && n < maxArguments && size < maxArgumentBytes; n += s.width {
			size += sizeOf(arguments[n : n+s.width])
		}
		if !yield(command{s.verb, h.key, arguments[:n]}) ||
			r.MaxLength > 0 && !yield(command{"LTRIM", h.key, [][]byte{[]byte(strconv.Itoa(-r.MaxLength)), []byte("-1")}}) {
			return false
		}
		arguments = arguments[n:]
	}
	return true
}

// latest keeps the last item of each member, in place.
func (s shape) latest(arguments [][]byte) [][]byte {
	index, kept := map[string]int{}, 0
	for item := range slices.Chunk(arguments, s.width) {
		at, seen := index[string(item[s.memberAt])]
		if !seen {
			at, index[string(item[s.memberAt])], kept = kept, kept, kept+s.width
		}
		copy(arguments[at:], item)
	}
	return arguments[:kept]
}

func sizeOf(arguments [][]byte) (size int) {
	for _, argument := range arguments {
		size += len(argument)
	}
	return size
}
