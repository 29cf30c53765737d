package redis

import (
	"context"

	"github.com/topohost/topohost/adapters/internal/lookup"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
)

type filter struct {
	address
	options lookup.Options
	invert  bool
}

func (*filter) Manual() component.Manual {
	return component.Manual{
		Summary: "Passes on the tuples whose key or member is in Redis.", Page: "redis.md#filter",
		Example: `{"inputs": ["orders"], "with": {"url": "redis://localhost", "type": "set", "key": "blocked", "member": "{user}", "invert": true}}`,
	}
}

func (f *filter) Declare(spec *option.Spec) {
	f.declareAddress(spec, readableTypes, "A hash, set, sorted set or geo needs it.")
	spec.Bool(&f.invert, "invert", "Whether to pass on those that are not in Redis instead.")
	f.options.DeclareCache(spec, "result")
}

func (f *filter) Plan(plan *component.Plan) {
	f.planAddress(plan)
	f.only(plan, "member", f.memberText, hashType, setType, sortedSetType, geoType)
	f.needs(plan, "member", f.memberText, hashType, setType, sortedSetType, geoType)
	f.options.Missing = lookup.Drop
	f.options.Plan(plan, nil)
}

func (f *filter) OpenBolt(ctx context.Context, task component.Task) (component.Bolt, error) {
	return f.openAsker(ctx, task, &f.options, f)
}

func (f *filter) command(key, member []byte) []any {
	switch f.kind.Text {
	case stringType:
		return []any{"EXISTS", key}
	case hashType:
		return []any{"HEXISTS", key, member}
	case setType:
		return []any{"SISMEMBER", key, member}
	case sortedSetType, geoType:
		return []any{"ZSCORE", key, member}
	}
	return []any{sizeCommands[f.kind.Text], key}
}

func (f *filter) answer(reply any) lookup.Answer {
	present := reply != nil && reply != int64(0)
	return lookup.Answer{Found: present != f.invert}
}
