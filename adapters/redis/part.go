package redis

import (
	_ "embed" // For the script.
	"iter"
	"maps"
	"slices"

	goredis "github.com/redis/go-redis/v9"
)

//go:embed apply.lua
var applySource string

var applyHash = goredis.NewScript(applySource).Hash()

const maxPartCommands = 500

// A part is what one call of the script writes, while Redis serves nobody else.
type part struct {
	slot            int
	before          int // How many of the delivery's commands for that slot are in earlier parts.
	commands        []command
	arguments, size int
}

// parts gathers commands. Each part is valid until the next. Without a cluster all keys count as in one slot.
func parts(commands iter.Seq[command], clustered bool) iter.Seq[*part] {
	return func(yield func(*part) bool) {
		open := map[int]*part{}
		for c := range commands {
			slot := 0
			if clustered {
				slot = slotOf(c.key)
			}
			p := open[slot]
			if p == nil {
				p = &part{slot: slot}
				open[slot] = p
			} else if len(p.commands) >= maxPartCommands || p.arguments >= maxArguments || p.size >= maxArgumentBytes {
				if !yield(p) {
					return
				}
				*p = part{slot: slot, before: p.before + len(p.commands), commands: p.commands[:0]}
			}
			p.commands, p.arguments, p.size = append(p.commands, c), p.arguments+len(c.arguments), p.size+len(c.key)+sizeOf(c.arguments)
		}
		for _, slot := range slices.Sorted(maps.Keys(open)) {
			if !yield(open[slot]) {
				return
			}
		}
	}
}

func (p *part) call(m *mark, marker string) []any {
	call := append(make([]any, 0, 7+3*len(p.commands)+p.arguments), "EVALSHA", applyHash, 1+len(p.commands), marker)
	for _, c := range p.commands {
		call = append(call, c.key)
	}
	call = append(call, m.Run, m.Number, p.before)
	for _, c := range p.commands {
		call = append(call, c.verb, len(c.arguments))
		for _, argument := range c.arguments {
			call = append(call, argument)
		}
	}
	return call
}
