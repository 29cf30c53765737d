package channel

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
)

var seeds = flag.Uint64("channel-seeds", 10, "how many runs of random faults to try")

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, disk vfs.FS, folder string, limit, position int64) *Channel {
	t.Helper()
	c, err := Open(Options{Disk: disk, Folder: folder, Limit: limit, Grown: func() {}}, position)
	must(t, err)
	t.Cleanup(c.Close)
	return c
}

// readAll gives "damage" for what is damaged.
func readAll(t *testing.T, r *Reader) (entries []string) {
	t.Helper()
	for {
		switch entry, err := r.Next(); {
		case errors.Is(err, io.EOF):
			return entries
		case errors.As(err, new(*Damage)):
			entries = append(entries, "damage")
		default:
			must(t, err)
			entries = append(entries, string(entry))
		}
	}
}

func TestEachEntryIsProcessedOnceThroughPowerCutsAndFailedWrites(t *testing.T) {
	for seed := range *seeds {
		rng, disk := rand.New(rand.NewPCG(seed, 0)), vfs.NewCrashableMem()
		var position int64
		processed, next := map[string][]int{}, map[string]int{"a": 1, "b": 1, "c": 1}
		process := func(c *Channel, r *Reader) {
			for _, entry := range readAll(t, r) {
				if entry != "damage" { // A write that was never answered can leave a hole.
					n, _ := strconv.Atoi(entry[1:8])
					processed[entry[:1]] = append(processed[entry[:1]], n)
				}
			}
			position = r.Offset
			_ = c.Release(position) // It may meet a fault.
		}
		for range 10 {
			var after *vfs.MemFS
			faulty := false
			c := open(t, errorfs.Wrap(disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
				if !faulty || op.Kind.ReadOrWrite() != errorfs.OpIsWrite || op.Kind == errorfs.OpFileClose {
					return nil
				} else if after == nil && rng.IntN(100) == 0 {
					after = disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: 50, RNG: rng})
				}
				if after != nil || rng.IntN(20) == 0 {
					return syscall.ENOSPC
				}
				return nil
			})), "/", 100_000, position)
			faulty = true
			for r := c.NewReader(); after == nil; {
				sender := string(rune('a' + rng.IntN(3)))
				entry := fmt.Appendf(nil, "%s%07d%*s", sender, next[sender], rng.IntN(10_000), "")
				err := c.Append(NewSequence(sender, uint64(next[sender])), entry)
				if answerLost := rng.IntN(5) == 0; !answerLost && (err == nil || errors.Is(err, ErrRepeated)) {
					next[sender]++
				}
				if after == nil && rng.IntN(10) == 0 {
					process(c, r)
				}
			}
			disk = after
		}
		c := open(t, disk, "/", 100_000, position)
		process(c, c.NewReader())
		for sender, got := range processed {
			for i, n := range got {
				if n != i+1 {
					t.Fatalf("seed %d: entry %d of sender %s is %d", seed, i+1, sender, n)
				}
			}
		}
		for sender, n := range next {
			if len(processed[sender]) < n-1 {
				t.Fatalf("seed %d: sender %s was answered %d times, but %d were processed", seed, sender, n-1, len(processed[sender]))
			}
		}
	}
}

func TestAppendsThatWaitShareOneSync(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var syncs atomic.Int32
		slow := make(chan struct{})
		c := open(t, errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
			if op.Kind == errorfs.OpFileSyncData {
				syncs.Add(1)
				<-slow
			}
			return nil
		})), "/", 1<<20, 0)
		var all sync.WaitGroup
		var answered, repeated atomic.Int32
		for i := range 41 { // All but the first come twice.
			all.Go(func() {
				if err := c.Append(NewSequence(strconv.Itoa((i+1)/2), 1), []byte("fig")); errors.Is(err, ErrRepeated) {
					repeated.Add(1)
				}
				answered.Add(1)
			})
			synctest.Wait()
		}
		if answered.Load() > 0 || len(readAll(t, c.NewReader())) > 0 {
			t.Error("an entry was answered or read before it was durable")
		}
		close(slow)
		all.Wait()
		if got := len(readAll(t, c.NewReader())); syncs.Load() != 2 || repeated.Load() != 20 || got != 21 {
			t.Errorf("%d syncs, %d repeats and %d entries", syncs.Load(), repeated.Load(), got)
		}
	})
}

func TestAFullChannelRefusesUntilItIsReleased(t *testing.T) {
	folder, entry := t.TempDir(), make([]byte, 1000)
	c := open(t, vfs.Default, folder, 10_000, 0)
	number := uint64(1)
	for c.Append(NewSequence("a", number), entry) == nil {
		number++
	}
	if err := c.Append(Sequence{}, entry); number != 11 || !errors.Is(err, ErrFull) {
		t.Errorf("entry %d: %v", number, err)
	}
	if err := c.Append(NewSequence("a", 10), entry); !errors.Is(err, ErrRepeated) {
		t.Errorf("a repeat needs no room, but got: %v", err)
	}
	r := c.NewReader()
	readAll(t, r)
	must(t, c.Release(r.Offset))
	files, _ := os.ReadDir(folder)
	for _, file := range files {
		if info, _ := file.Info(); info.Size() >= int64(len(entry)) {
			t.Errorf("%s still has %d bytes", file.Name(), info.Size())
		}
	}
	must(t, c.Append(Sequence{}, make([]byte, 50_000))) // Or it could never be sent.
}

type crowdedDisk struct{ vfs.FS }

func (crowdedDisk) GetDiskUsage(string) (vfs.DiskUsage, error) {
	return vfs.DiskUsage{AvailBytes: spareBytes - 1, TotalBytes: 1 << 40}, nil
}

func TestTheLastOfTheDiskIsLeftToCheckpoints(t *testing.T) {
	c := open(t, crowdedDisk{vfs.NewMem()}, "/", 1<<30, 0)
	must(t, c.Append(Sequence{}, []byte("fig")))
	if err := c.Append(Sequence{}, []byte("plum")); !errors.Is(err, ErrNoSpace) {
		t.Errorf("got %v", err)
	}
}

func TestDamageCostsOnlyItsOwnEntry(t *testing.T) {
	for name, test := range map[string]struct {
		change func(data []byte) []byte
		want   []string
	}{
		"a body":      {func(d []byte) []byte { return bytes.Replace(d, []byte("plum"), []byte("plug"), 1) }, []string{"fig", "damage", "pear", "new"}},
		"a length":    {func(d []byte) []byte { d[3] = 0x7f; return d }, []string{"damage", "plum", "pear", "new"}},
		"a torn end":  {func(d []byte) []byte { return d[:len(d)-1] }, []string{"fig", "plum", "new"}},
		"zeros after": {func(d []byte) []byte { return append(d, make([]byte, 4096)...) }, []string{"fig", "plum", "pear", "new"}},
		"a copy":      {func(d []byte) []byte { return append(d, d...) }, []string{"fig", "plum", "pear", "new"}},
	} {
		folder := t.TempDir()
		c := open(t, vfs.Default, folder, 1<<20, 0)
		must(t, c.Append(Sequence{}, []byte("fig"), []byte("plum"), []byte("pear")))
		data, err := os.ReadFile(c.segmentPath(0))
		must(t, errors.Join(err, os.WriteFile(c.segmentPath(0), test.change(data), 0o600)))
		must(t, open(t, vfs.Default, folder, 1<<20, 0).Append(Sequence{}, []byte("new")))
		if got := readAll(t, open(t, vfs.Default, folder, 1<<20, 0).NewReader()); !slices.Equal(got, test.want) {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestOnlyTheLongestSilentSendersAreForgotten(t *testing.T) {
	var before, after senders
	before.load(nil)
	id := func(n int) senderID { return senderID{byte(n), byte(n >> 8), byte(n >> 16)} }
	for n := range MaxSenders {
		before.note(Sequence{id(n), 1})
	}
	before.note(Sequence{id(0), 2})
	after.load(before.encode())
	after.note(Sequence{id(MaxSenders), 1})
	if after.last(id(0)) != 2 || after.last(id(1)) != 0 || after.last(id(2)) != 1 {
		t.Errorf("the first three have %d, %d and %d", after.last(id(0)), after.last(id(1)), after.last(id(2)))
	}
}
