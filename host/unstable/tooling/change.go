package tooling

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"path/filepath"
	"time"

	"github.com/topohost/topohost/host/internal/engine"
	"github.com/topohost/topohost/host/internal/inspect"
	"github.com/topohost/topohost/host/internal/statedir"
	"github.com/topohost/topohost/host/internal/store"
)

// DiscardDeadLetters removes those of one component, or all if that is empty, and returns how many. No host may be running.
func DiscardDeadLetters(ctx context.Context, stateDir, component string) (discarded int64, err error) {
	err = change(ctx, statedir.Dir(stateDir), func(st *store.Store) (err error) {
		discarded, err = st.DiscardLetters(func(letter store.Letter) bool { return letter.IsOf(component) })
		if err != nil || discarded > 0 {
			return err
		}
		return st.CheckKnown(component)
	})
	return discarded, err
}

// A ResetReport is what Reset took from a component.
type ResetReport struct {
	IsSpout         bool
	Listens         bool // It is a spout whose input is sent to it.
	Entries, Timers int64
	FileBytes       int64 // In its own folder, such as the input that a script was holding.
	Unfinished      int   // Tuples, which are now dead letters.
}

// Reset forgets one component's state, timers, watermark and own files. No host may be running.
// Unless forced, it refuses a bolt that would lose output.
func Reset(ctx context.Context, stateDir, component string, force bool) (report ResetReport, err error) {
	dir := statedir.Dir(stateDir)
	err = change(ctx, dir, func(st *store.Store) error {
		d, err := st.Description(component)
		fileBytes := ownBytes(dir, component)
		if err == nil && !force {
			err = checkOwesNothing(st, d, fileBytes)
		}
		if err != nil {
			return err
		}
		taken, err := st.Reset(component, time.Now())
		if err != nil {
			return err
		}
		report = ResetReport{d.IsSpout, d.Listens, taken.Entries, taken.Timers, fileBytes, taken.Unfinished}
		return engine.RemoveFolder(dir.Files(), component) // After a crash here, the next run does it.
	})
	return report, err
}

// ownBytes returns the size of the files in a component's folder. Most have none, and removing it reports what is wrong with it.
func ownBytes(dir statedir.Dir, component string) (size int64) {
	folder, _ := engine.FolderOf(dir.Files(), component)
	_ = filepath.Walk(folder, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().IsRegular() {
			size += info.Size()
		}
		return nil
	})
	return size
}

func checkOwesNothing(st *store.Store, d store.Description, fileBytes int64) error {
	deliveries, err := st.Undelivered()
	if err != nil {
		return err
	}
	if _, owes := deliveries[d.Name]; owes {
		return &inspect.Mistake{Message: fmt.Sprintf("bolt %q has output that an earlier run could not finish writing, so it was not reset. "+
			"Run the topology with the bolt as it was, or add --force to drop that output", d.Name)}
	}
	if d.Publishes && fileBytes > 0 {
		return &inspect.Mistake{Message: fmt.Sprintf("bolt %q keeps a record of the files that it wrote, and maybe output that is not in them yet, "+
			"so it was not reset. Add --force to drop both; the files stay as they are", d.Name)}
	}
	return nil
}

// change holds a state folder, as a host would, while action changes its store.
func change(ctx context.Context, dir statedir.Dir, action func(*store.Store) error) (err error) {
	options := store.Options{Log: slog.Default()}
	release, err := dir.HoldExisting(ctx, options.Log)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, release()) }()
	if err := store.CheckFormat(dir.Store(), options); err != nil {
		return err
	}
	st, err := store.Open(dir.Store(), options)
	if err != nil {
		return err
	}
	if err = inspect.CheckUnshared(st, dir, "Dead letters are discarded through a running host, and a component starts over when it is renamed"); err == nil {
		err = action(st)
	}
	if err != nil {
		_ = st.Close() // It would only repeat the error.
		return err
	}
	return st.Close()
}
