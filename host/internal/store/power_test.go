package store

import (
	"errors"
	"log/slog"
	"math/rand/v2"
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
