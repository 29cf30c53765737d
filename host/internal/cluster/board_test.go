package cluster

import "testing"

func TestWhatWaitsIsWhatAllHostsSentLessWhatTheOwnerTook(t *testing.T) {
	board := Board{
		{
			Sent:  map[string][]Position{"words": {{Tuples: 3, Bytes: 300}, {Tuples: 1, Bytes: 100}, {}}},
			Taken: map[string]Position{"words": {Tuples: 4, Bytes: 320}},
		},
		{Sent: map[string][]Position{"words": {{Tuples: 2, Bytes: 50}, {Tuples: 4, Bytes: 40}, {}}, "counts": {{Tuples: 9, Bytes: 90}, {}, {}}}},
		{Taken: map[string]Position{"words": {Tuples: 1, Bytes: 10}}}, // The sender's standing has yet to arrive.
	}
	for _, want := range []struct {
		edge          string
		partition     int
		tuples, bytes int64
	}{{"words", 0, 1, 30}, {"words", 1, 5, 140}, {"words", 2, 0, 0}, {"counts", 0, 9, 90}, {"unused", 0, 0, 0}} {
		if tuples, bytes := board.Waiting(want.edge, want.partition); tuples != want.tuples || bytes != want.bytes {
			t.Errorf("%d tuples of %d bytes wait, want %+v", tuples, bytes, want)
		}
	}
}
