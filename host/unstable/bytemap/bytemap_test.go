package bytemap

import (
	"bytes"
	"testing"
)

func TestValuesThatKeepGrowingStayWholeAndLeaveLittleBehind(t *testing.T) {
	const final = 20_000
	var m Map
	a, _ := m.Add([]byte("a"), nil)
	b, _ := m.Add([]byte("b"), nil)
	as, bs := bytes.Repeat([]byte("a"), final), bytes.Repeat([]byte("b"), final)
	for size := 0; size <= final; size += 7 {
		m.Replace(a, as[:size])
		m.Replace(b, bs[:size%100])
		if !bytes.Equal(m.Value(a), as[:size]) || !bytes.Equal(m.Value(b), bs[:size%100]) {
			t.Fatalf("a value was spoilt at size %d", size)
		}
	}
	if m.Size() > 20*final {
		t.Errorf("the map takes %d bytes", m.Size())
	}
}
