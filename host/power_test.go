package host_test

import (
	"context"
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/topohost/topohost/host"
	"github.com/topohost/topohost/host/internal/statedir"
	"github.com/topohost/topohost/host/internal/store"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/cell"
)

var powerSeeds = flag.Int("power-seeds", 4, "how many seeds the test of power loss tries")

// Checkpoints of these sizes go through the store's log, and are ingested as files.
const logged, ingested = 8 << 10, 1100 << 10

const powerTuples = 3000

// A machine runs a topology on a disk that forgets, when the power is cut, some or all of what was not synced.
type machine struct {
	*testing.T
	rng  *rand.Rand
	dir  string
	disk *vfs.MemFS

	cuts    int
	ingests atomic.Int64
}

func TestPowerLossLosesAndRepeatsNothing(t *testing.T) {
	var cuts, ingests int
	for seed := range *powerSeeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			m := newMachine(t, seed)
			m.finish(host.RunOptions{Once: true})
			m.compare(false)
			m.finish(host.RunOptions{Replay: new(host.LetterQuery)})
			m.compare(true)
			cuts, ingests = cuts+m.cuts, ingests+int(m.ingests.Load())
		})
	}
	if t.Logf("%d power cuts, %d files ingested", cuts, ingests); !t.Failed() && (cuts == 0 || ingests == 0) {
		t.Error("the seeds did not reach what they are to test")
	}
}

func newMachine(t *testing.T, seed int) *machine {
	m := &machine{T: t, rng: rand.New(rand.NewPCG(uint64(seed), 0)), dir: t.TempDir(), disk: vfs.NewCrashableMem()}
	file, err := m.disk.Create(ledgerFile, vfs.WriteCategoryUnspecified)
	must(t, err)
	root, err := m.disk.OpenDir("")
	must(t, err)
	must(t, errors.Join(file.Close(), root.Sync(), root.Close()))
	return m
}

// finish runs until a run ends before its power does. Each is given longer than the last.
func (m *machine) finish(o host.RunOptions) {
	for most := 40; !m.run(o, 1+m.rng.Int64N(int64(most))); most += 15 {
		m.cuts++
	}
}

// run cuts the power before the given write, or else as soon as the run has ended.
func (m *machine) run(o host.RunOptions, cutAt int64) (finished bool) {
	ctx, cancel := context.WithCancel(m.Context())
	defer cancel()
	loss := vfs.CrashCloneCfg{UnsyncedDataPercent: []int{0, 0, 50, 90}[m.rng.IntN(4)], RNG: rand.New(rand.NewPCG(m.rng.Uint64(), 0))}
	var writes atomic.Int64
	var left atomic.Pointer[vfs.MemFS]
	disk := errorfs.Wrap(m.disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind == errorfs.OpLink && left.Load() == nil {
			m.ingests.Add(1)
		}
		if op.Kind.ReadOrWrite() == errorfs.OpIsWrite && writes.Add(1) == cutAt {
			left.Store(m.disk.CrashClone(loss))
			cancel()
		}
		return nil
	}))
	config := fmt.Sprintf(`"topohost.checkpoint.bytes": %d, "topohost.state.cache.bytes": 1024`, []int{logged, ingested}[m.rng.IntN(2)])
	bolts := fmt.Sprintf(`"books": {"use": "books", "parallelism": %d, "inputs": ["numbers"]},
		"count": {"use": "count", "with": {"by": ["digit"]}, "parallelism": %d, "inputs": ["books"]}`, 1+m.rng.IntN(3), 1+m.rng.IntN(3))
	o.StateDir = m.dir
	err := open(m.T, m.dir, o.OnDisk(disk), config, bolts, definitions{
		"numbers": &numbers{below: powerTuples, padding: []byte(strings.Repeat("x", 1000))},
		"books":   &bookkeeper{disk: disk, fixed: o.Replay != nil},
	}).Process(ctx)
	if finished = left.Load() == nil; finished {
		left.Store(m.disk.CrashClone(loss))
	}
	if finished || !errors.Is(err, context.Canceled) {
		must(m.T, err)
	}
	m.disk = left.Load()
	return finished
}

// compare checks every trace on the disk against those that one pass over the numbers leaves.
func (m *machine) compare(replayed bool) {
	want := map[string]int64{}
	for n := range int64(powerTuples) {
		if n%rejectEvery == 0 && !replayed {
			want[fmt.Sprint("dead letter ", n)]++
			continue
		}
		want[fmt.Sprint("books ", n%10)] += n
		want[fmt.Sprint("count ", n%10)]++
		want[fmt.Sprint("line ", n)]++
		want[fmt.Sprint("N:tuples ", n)]++
		if n%timerEvery == 0 {
			want[fmt.Sprint("N:timers ", n)]++
		}
	}
	got := m.traces()
	all := maps.Clone(got)
	maps.Copy(all, want)
	for trace := range all {
		if got[trace] != want[trace] {
			m.Fatalf("after %d cuts, %s: got %d, want %d", m.cuts, trace, got[trace], want[trace])
		}
	}
}

func (m *machine) traces() map[string]int64 {
	got := map[string]int64{}
	st, err := store.Open(statedir.Dir(m.dir).Store(), store.Options{ReadOnly: true, FS: m.disk, Log: slog.Default()})
	must(m.T, err)
	view := st.View()
	must(m.T, errors.Join(
		view.State("books", nil, func(key, value []byte) (bool, error) {
			got["books "+tuple.Value(key[2:]).String()], _ = binary.Varint(value)
			return true, nil
		}),
		view.State("count", nil, func(key, value []byte) (bool, error) {
			count, _ := binary.Uvarint(value)
			got["count "+tuple.Value(key[2:]).String()] = int64(count)
			return true, nil
		}),
		st.Scan("seen", nil, func(row []byte, cells []cell.Cell) (bool, error) {
			for _, c := range cells {
				got[c.Column+" "+string(row)] = int64(binary.BigEndian.Uint64(c.Value))
			}
			return true, nil
		}),
		st.Letters(0, func(_ uint64, letter store.Letter) (bool, error) {
			n, _ := tuple.Value(letter.Values[0]).Int()
			got["dead letter "+strconv.FormatInt(n, 10)]++
			return true, nil
		}),
	))
	view.Close()
	must(m.T, st.Close())
	file, err := m.disk.Open(ledgerFile)
	must(m.T, err)
	lines, err := io.ReadAll(file)
	must(m.T, errors.Join(err, file.Close()))
	for line := range strings.Lines(string(lines)) {
		got["line "+strings.TrimSuffix(line, "\n")]++
	}
	return got
}
