package store

import (
	"bytes"
	"errors"
	"log/slog"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
)

func TestAPowerCutWhileOpeningLeavesAStoreThatOpens(t *testing.T) {
	disk := vfs.NewCrashableMem()
	loss := vfs.CrashCloneCfg{UnsyncedDataPercent: 50, RNG: rand.New(rand.NewPCG(1, 0))}
	left := make(chan *vfs.MemFS, 1000)
	watched := errorfs.Wrap(disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
		for tries := 0; op.Kind == errorfs.OpFileSync && tries < 8; tries++ {
			left <- disk.CrashClone(loss)
		}
		return nil
	}))
	s, err := Open("db", Options{FS: watched, Log: slog.Default()})
	check(t, err)
	check(t, s.Close())
	close(left)
	for disk := range left {
		s, err := Open("db", Options{FS: disk, Log: slog.Default()})
		check(t, err)
		check(t, errors.Join(s.SetStage(Stage{}), s.Close()))
	}
}

func TestALargeDeliveryOutlastsAPowerCutAndThenTakesNoRoom(t *testing.T) {
	disk := vfs.NewCrashableMem()
	open := func() *Store {
		disk = disk.CrashClone(vfs.CrashCloneCfg{})
		s, err := Open("db", Options{FS: disk, Log: slog.Default()})
		check(t, err)
		t.Cleanup(func() { check(t, s.Close()) })
		return s
	}
	want := Delivery{Mark: []byte("mark"), Data: bytes.Repeat([]byte("xxz"), filedBytes/2)}
	check(t, open().Commit(&Changes{Deliveries: map[string]Delivery{"out": want}}))
	s := open()
	if left, err := s.Undelivered(); err != nil || !reflect.DeepEqual(left["out"], want) {
		t.Fatalf("got %d bytes, %v", len(left["out"].Data), err)
	}

	file, err := disk.OpenReadWrite(s.outboxFile("out"), vfs.WriteCategoryUnspecified)
	check(t, err)
	_, err = file.WriteAt([]byte("y"), 7)
	check(t, errors.Join(err, file.Close()))
	if _, err := s.Undelivered(); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("got %v", err)
	}

	check(t, s.Delivered("out", nil))
	if files, _ := disk.List(s.outboxFolder()); len(files) > 0 {
		t.Errorf("%s is left", files)
	}
	if left, err := open().Undelivered(); err != nil || len(left) > 0 {
		t.Errorf("got %d deliveries, %v", len(left), err)
	}
}
