package inspect

import (
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/aggregate"
	"github.com/topohost/topohost/host/internal/cep"
	"github.com/topohost/topohost/host/internal/cep/shelf"
	"github.com/topohost/topohost/host/internal/count"
	"github.com/topohost/topohost/host/internal/dedupe"
	"github.com/topohost/topohost/host/internal/gather"
	"github.com/topohost/topohost/host/internal/join"
	"github.com/topohost/topohost/host/tuple"
)

// A kind turns one entry of state into one value that people can read, usually a map. suffix is what
// follows the tuple.Key in the entry's key. If the result is nil or not well formed, the entry is shown as bytes.
type kind func(layout component.StateLayout, suffix, value []byte) tuple.Value

// kinds are named by StateLayout.Kind.
var kinds = map[string]kind{
	aggregate.Kind:           aggregate.Show,
	cep.Kind:                 shelf.Show,
	gather.Kind:              gather.Show,
	component.CountLayout:    count.Show,
	dedupe.Kind:              dedupe.Show,
	join.Kind:                join.Show,
	component.FunctionLayout: showFunction,
	component.MsgpackLayout:  showMsgpack,
	component.SubkeyedLayout: func(_ component.StateLayout, _, value []byte) tuple.Value { return value },
}

func showMsgpack(_ component.StateLayout, suffix, value []byte) tuple.Value {
	if len(suffix) > 0 {
		return nil
	}
	return value
}
