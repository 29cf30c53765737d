package value

import (
	"encoding/binary"
	"errors"
)

// errDamaged is the error of a Coder that was given something that no Coder wrote.
var errDamaged = errors.New("the stored state is damaged")

// A Coder either writes variables to Data or reads them from it, so that one function states a format for both.
// After a fault it reads zeros.
type Coder struct {
	Data    []byte
	Reading bool
	Err     error
}

// Fail notes that what was read makes no sense.
func (c *Coder) Fail() { c.Data, c.Err = nil, errDamaged }

// Int transfers a number.
func (c *Coder) Int(n *int64) {
	if !c.Reading {
		c.Data = binary.AppendVarint(c.Data, *n)
		return
	}
	read, size := binary.Varint(c.Data)
	if *n = read; size <= 0 {
		c.Fail()
		return
	}
	c.Data = c.Data[size:]
}

// Below writes n, or returns one that was written. It is from 0 up to limit.
func (c *Coder) Below(n, limit int) int {
	wide := int64(n)
	if c.Int(&wide); c.Reading && (wide < 0 || wide >= int64(limit)) {
		c.Fail()
		return 0
	}
	return int(wide)
}

// Count is Below for the number of things that follow, each of at least a byte.
func (c *Coder) Count(n int) int { return c.Below(n, len(c.Data)) }

// Flag writes b, or returns one that was written.
func (c *Coder) Flag(b bool) bool { return c.Below(int(OfBool(b).Bits), 2) == 1 }

// Text transfers a string.
func (c *Coder) Text(text *string) {
	if size := c.Count(len(*text)); !c.Reading {
		c.Data = append(c.Data, *text...)
	} else if size > len(c.Data) {
		c.Fail()
	} else {
		*text, c.Data = string(c.Data[:size]), c.Data[size:]
	}
}

// Value transfers one. Equal values of one type are written alike, so this also makes keys.
func (c *Coder) Value(v *Value) {
	switch v.Type = Type(c.Below(int(v.Type), len(typeNames))); v.Type {
	case Null:
	case String, Object:
		c.Text(&v.Text)
	case Float, Double:
		if !c.Reading {
			c.Data = binary.LittleEndian.AppendUint64(c.Data, uint64(v.Bits))
		} else if len(c.Data) < 8 {
			c.Fail()
		} else {
			v.Bits, c.Data = int64(binary.LittleEndian.Uint64(c.Data)), c.Data[8:]
		}
	default:
		c.Int(&v.Bits)
	}
}

// Slice transfers the length of a slice, and then each item.
func Slice[T any](c *Coder, items *[]T, transfer func(*T)) {
	if n := c.Count(len(*items)); c.Reading {
		*items = make([]T, n)
	}
	for i := range *items {
		transfer(&(*items)[i])
	}
}
