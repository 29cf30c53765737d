package kafka

import (
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"
)

// A kgo.Record is full of pointers, so making one for each message would keep the collector busier than all else.

// A spares is a pool of slices.
type spares[T any] struct{ pool sync.Pool }

// get returns an empty slice with room for at least n.
func (s *spares[T]) get(n int) []T {
	if spare, _ := s.pool.Get().(*[]T); spare != nil && cap(*spare) >= n {
		return (*spare)[:0]
	}
	return make([]T, 0, n+n/4)
}

func (s *spares[T]) put(slice []T) { s.pool.Put(&slice) }

var (
	fetchedRecords, sentRecords spares[kgo.Record]
	unpackedBytes, sentBytes    spares[byte]
)

// A recycler lends a client the memory for what it fetches.
type recycler struct{}

func (recycler) GetRecords(n int) []kgo.Record   { return fetchedRecords.get(n) }
func (recycler) PutRecords(records []kgo.Record) { fetchedRecords.put(records) }
func (recycler) PutDecompressBytes(data []byte)  { unpackedBytes.put(data) }

func (recycler) GetDecompressBytes(packed []byte, _ kgo.CompressionCodecType) []byte {
	return unpackedBytes.get(2 * len(packed))
}
