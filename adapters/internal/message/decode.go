// Package message turns the payload of a message into fields, and fields into a payload, for every connector that carries messages.
package message

import (
	"fmt"
	"unicode/utf8"

	"github.com/topohost/topohost/adapters/internal/records"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/tuple"
)

// The formats of a payload.
const (
	Text  = "text"
	Bytes = "bytes"
	JSON  = "json"
)

// A Decoding is a spout's options "format" and "fields".
type Decoding struct {
	// Format is what the file asks for, from Plan on.
	Format string

	format *option.Value
	fields []*option.Value
}

// Declare lists the options. fallback is the format that holds without them.
func (d *Decoding) Declare(spec *option.Spec, fallback string) {
	d.Format = fallback
	otherwise := fmt.Sprintf("%q", fallback)
	if fallback != JSON {
		otherwise += `; with "fields", "json"`
	}
	spec.Name(&d.format, "format", "What a message holds.").OneOf(Text, Bytes, JSON).Otherwise(otherwise).
		More("A message that is not UTF-8 text, or not JSON, is a dead letter.")
	spec.Names(&d.fields, "fields", "The keys of JSON objects to emit as fields, in place of the whole message.").
		More("A missing key is null. Letter case, and an underscore for a space, make no difference.")
}

// Plan returns the fields that a payload gives. whole names the one that holds all of it.
func (d *Decoding) Plan(plan *component.Plan, whole string) []string {
	if d.format != nil {
		d.Format = d.format.Text
	}
	if len(d.fields) == 0 {
		plan.FieldsHint = `To emit the keys of JSON messages, list them in its "fields".`
		return []string{whole}
	}
	if d.format != nil && d.Format != JSON {
		plan.Problem(d.format, `Leave out "format".`, `"fields" are the keys of JSON, but the format is %s`, d.format)
	}
	d.Format = JSON
	return option.Texts(d.fields)
}

// A Decoder is for one goroutine.
type Decoder struct {
	format  string
	objects *records.Objects // Nil without "fields".
	scratch []byte
}

// NewDecoder comes after Plan.
func (d *Decoding) NewDecoder() *Decoder {
	decoder := &Decoder{format: d.Format}
	if len(d.fields) > 0 {
		decoder.objects = (&records.Wanted{Fields: option.Texts(d.fields)}).NewObjects(func(string) {})
		decoder.objects.Unit = "message"
	}
	return decoder
}

// Append appends the values of a payload to out, or nothing if it fails.
func (d *Decoder) Append(out *tuple.Builder, payload []byte) (err error) {
	switch {
	case d.objects != nil:
		return d.objects.Append(out, payload)
	case d.format == Text:
		if !utf8.Valid(payload) {
			return fmt.Errorf(`the message is not UTF-8 text; "format": %q takes anything`, Bytes)
		}
		out.Text(payload)
		return nil
	case d.format == Bytes:
		d.scratch = tuple.AppendBytes(d.scratch[:0], payload)
	default:
		if d.scratch, err = tuple.AppendFromJSON(d.scratch[:0], payload); err == nil {
			err = tuple.Value(d.scratch).Check()
		}
		if err != nil {
			return fmt.Errorf("the message is not one JSON value: %w", err)
		}
	}
	out.Value(d.scratch)
	return nil
}

// AppendAsIs appends data as text if it is UTF-8, and otherwise as bytes. It suits a dead letter's payload.
func AppendAsIs(dst, data []byte) tuple.Value {
	if utf8.Valid(data) {
		return tuple.AppendText(dst, data)
	}
	return tuple.AppendBytes(dst, data)
}
