package store

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
)

// exercise goes through everything that writes, and returns how many of its commits succeeded. Each counts itself in the state.
func exercise(disk vfs.FS) (committed uint64, err error) {
	s, err := Open("db", Options{FS: disk, Log: slog.Default()})
	if err != nil {
		return 0, err
	}
	defer func() {
		_, _ = s.Description("bolt") // Reading must not hang on what the failed write holds.
		err = errors.Join(err, s.Close())
	}()
	w, err := s.NewWriter("bolt", 1<<20)
	commit := func(padding int) func() error {
		return func() error {
			value := binary.BigEndian.AppendUint64(make([]byte, padding), committed+1)
			if err := w.State().Set([]byte("commits"), value); err != nil {
				return err
			}
			changes := w.Cut(true)
			if err := s.Commit(&changes); err != nil {
				return err
			}
			committed++
			return nil
		}
	}
	flush := func() error { return s.write(s.db.Flush) }
	compact := func() error {
		return s.write(func() error { return s.db.Compact(context.Background(), []byte{0}, []byte{0xff}, false) })
	}
	for _, step := range []func() error{commit(0), flush, commit(0), commit(ingestBytes), commit(0), flush, compact, commit(0)} {
		if err == nil {
			err = step()
		}
	}
	return committed, err
}

func TestAFullDiskAtAnyWriteFailsTheStoreAndLosesNoCommit(t *testing.T) {
	hit := map[string]bool{}
	for first := int64(1); ; first++ {
		disk := vfs.NewMem()
		var writes atomic.Int64
		var failed atomic.Pointer[errorfs.Op]
		full := errorfs.Wrap(disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
			needsRoom := op.Kind.ReadOrWrite() == errorfs.OpIsWrite && op.Kind != errorfs.OpRemove && op.Kind != errorfs.OpRemoveAll
			if !needsRoom || writes.Add(1) < first {
				return nil
			}
			failed.CompareAndSwap(nil, &op)
			return syscall.ENOSPC
		}))
		hang := time.AfterFunc(time.Minute, func() { panic(fmt.Sprintf("the store hangs after %+v failed", failed.Load())) })
		committed, err := exercise(full)
		hang.Stop()
		op := failed.Load()
		if op == nil {
			check(t, err)
			break
		}
		if !errors.Is(err, syscall.ENOSPC) || !strings.Contains(err.Error(), "the store in db has failed") {
			t.Fatalf("after %+v failed: %v", *op, err)
		}
		for _, file := range []string{".log", "staging/", ".sst", "MANIFEST", "marker."} {
			hit[file] = hit[file] || strings.Contains(op.Path, file)
		}
		// The commit that failed may have reached the disk whole.
		if found := commitsOn(t, disk); found != committed && found != committed+1 {
			t.Fatalf("after %+v failed, the disk has commit %d, but %d succeeded", *op, found, committed)
		}
	}
	for file, was := range hit {
		if !was {
			t.Errorf("no write to %s failed", file)
		}
	}
}

func commitsOn(t *testing.T, disk vfs.FS) uint64 {
	s, err := Open("db", Options{FS: disk, Log: slog.Default()})
	check(t, err)
	value, err := s.get(append(named(spaceState, "bolt"), "commits"...))
	if check(t, errors.Join(err, s.Close())); value == nil {
		return 0
	}
	return binary.BigEndian.Uint64(value[len(value)-8:])
}

func TestAFailureInTheBackgroundIsAnnounced(t *testing.T) {
	noTables := errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind == errorfs.OpCreate && strings.HasSuffix(op.Path, ".sst") {
			return syscall.EDQUOT
		}
		return nil
	})
	s, err := Open("db", Options{FS: errorfs.Wrap(vfs.NewMem(), noTables), Log: slog.Default()})
	check(t, err)
	_, err = s.db.AsyncFlush()
	check(t, err)
	<-s.Health().Done()
	if err := s.SetStage(Stage{}); !errors.Is(err, syscall.EDQUOT) || !strings.Contains(err.Error(), "The disk is full") {
		t.Errorf("got %v", err)
	}
}
