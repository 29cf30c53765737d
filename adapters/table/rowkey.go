package table

import (
	"errors"
	"fmt"

	"github.com/topohost/topohost/adapters/internal/template"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/tuple"
)

// maxRowKeyBytes is HBase's limit, so that a local table can move there.
const maxRowKeyBytes = 32767

// A rowKey is the option "row".
type rowKey struct {
	text *option.Value
	template.Template
}

func (k *rowKey) declare(spec *option.Spec) {
	spec.Name(&k.text, "row", `The row key, with fields in braces, such as "{user}:{day}".`).Required().Tolerate(nil).
		More(`"{id:long}" gives a field a [type](tables.md#types). "{{" and "}}" are braces.`)
}

func (k *rowKey) plan(plan *component.Plan) {
	if k.text == nil {
		return
	}
	var parsed bool
	if k.Template, parsed = template.Plan(plan, k.text, "its row key has"); parsed && len(k.Fields) == 0 {
		plan.Warn(k.text, fmt.Sprintf(`To use a field, put it in braces: "{%s}".`, k.text.Text), "every tuple goes to the one row %s", k.text)
	}
}

// fill returns one tuple's key, in buffer.
func (k *rowKey) fill(buffer []byte, in *tuple.Batch, row int) (key []byte, err error) {
	if key, err = k.Append(buffer[:0], in, row); err != nil {
		return key, fmt.Errorf("the row key cannot be made: %w", err)
	} else if len(key) == 0 {
		return key, errors.New("the row key is empty")
	} else if len(key) > maxRowKeyBytes {
		return key, fmt.Errorf("the row key has %d bytes, over the limit of %d", len(key), maxRowKeyBytes)
	}
	return key, nil
}
