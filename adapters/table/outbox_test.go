package table

import (
	"context"
	"encoding/binary"
	"net"
	"strings"
	"testing"

	"github.com/topohost/topohost/adapters/internal/hbase"
	"github.com/topohost/topohost/host/option"
)

var hits = hbase.Column{Family: "N", Qualifier: "hits"}

// A oneCounter is a store with a single cell.
type oneCounter struct {
	hbase.Store
	value uint64
}

func (*oneCounter) Probe(context.Context, string, []string, bool) error { return nil }

func (s *oneCounter) Get(context.Context, string, [][]byte, []hbase.Column) ([][]hbase.Cell, error) {
	return [][]hbase.Cell{{{Column: &hits, Value: binary.BigEndian.AppendUint64(nil, s.value)}}}, nil
}

func (s *oneCounter) Put(_ context.Context, _ string, rows []hbase.Row, _ hbase.Durability) error {
	s.value = binary.BigEndian.Uint64(rows[0].Cells[0].Value)
	return nil
}

func counting(url, table string, store hbase.Store) *definition {
	return &definition{
		target:   target{url: &option.Value{Text: url}, name: &option.Value{Text: table}, store: store},
		counters: []column{{Column: hits}}, batchRows: 10,
	}
}

func TestRowsForAStoreThatIsGoneOverwriteNoOtherCounter(t *testing.T) {
	earlier := counting("hbase://127.0.0.1:"+closedPort(t), "t", &oneCounter{value: 100})
	p := &poster{heading: headingOf(earlier)}
	p.write([]byte("fig"), nil, [][]byte{binary.BigEndian.AppendUint64(nil, 5)}, hbase.Now)
	mark, err := earlier.Mark(t.Context(), p.rows)
	if err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		table, mark string
		found, want uint64
		says        string
	}{
		"a new address":            {"t", string(mark), 100, 105, ""},
		"a new address, delivered": {"t", string(mark), 105, 105, ""},
		"another cluster":          {"t", string(mark), 7, 7, `left rows for table "t"`},
		"another table":            {"u", string(mark), 100, 100, `left rows for table "t"`},
		"another kind of bolt":     {"t", "\x81\xa4path\xa1/", 100, 100, "another kind of bolt"},
	} {
		store := &oneCounter{value: c.found}
		err := counting("hbase://new", c.table, store).Deliver(t.Context(), []byte(c.mark), p.rows)
		if store.value != c.want || (err == nil) != (c.says == "") || err != nil && !strings.Contains(err.Error(), c.says) {
			t.Errorf("%s: the counter is %d, and the error %v", name, store.value, err)
		}
	}
}

func closedPort(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	return port
}
