package files

import (
	"path/filepath"
	"slices"
	"sync"
)

// A datedBatch is the files that have dates in their names, but no live file that could be rotated into them.
// Under --once they are shared among the tasks like any others. Their positions keep the keys that their log
// gives them, so a later run can take them for either. No two tasks of one run write the same key.
// A cluster has none, since only the host of that key may write it.
type datedBatch struct {
	choose sync.Once
	plain  map[string]string // Their paths, by those before compression.
	err    error
}

func (b *datedBatch) has(name logName, path string) bool { return b.plain[name.plain] == path }

// covers reports whether a name is that of such a file, of another form of it, or of its rotation. The last two wait for the next run.
func (b *datedBatch) covers(name logName) bool {
	return b.plain[name.plain] != "" || b.plain[name.live] != ""
}

// chooseBatch comes before any task has changed the state. The first task chooses for all.
func (s *spout) chooseBatch(paths []string) error {
	s.batch.choose.Do(func() {
		s.batch.plain, s.batch.err = s.findBatch(paths)
		clear(s.folders)
	})
	return s.batch.err
}

func (s *spout) findBatch(paths []string) (map[string]string, error) {
	byLive, batch := map[string][]string{}, map[string]string{}
	for _, path := range paths {
		if name := logNameOf(path); name.kind == datedName {
			byLive[name.live] = append(byLive[name.live], path)
		}
	}
	for live, dated := range byLive {
		_, isListed := slices.BinarySearch(paths, live)
		_, wasRead, err := s.loadFile(live)
		if err != nil {
			return nil, err
		} else if isListed || wasRead {
			continue
		}
		l, _, err := s.loadLog(live)
		if err != nil {
			return nil, err
		}
		slices.Sort(l.Rotated)
		logs, forms := s.rotatedIn(filepath.Dir(live)), map[string]int{}
		for _, path := range logs[live] {
			forms[logNameOf(path).plain]++
		}
		for _, path := range dated {
			read, err := s.formsRead(path)
			if err != nil {
				return nil, err
			}
			plain := logNameOf(path).plain
			_, isTracked := slices.BinarySearch(l.Rotated, filepath.Base(path))
			if !isTracked && forms[plain] == 1 && len(logs[plain]) == 0 && !slices.ContainsFunc(read, func(other string) bool { return other != path }) {
				batch[plain] = path
			}
		}
	}
	return batch, nil
}

// formsRead returns the paths under which some of a dated file has been read, compressed or not.
func (s *spout) formsRead(path string) (read []string, err error) {
	plain := logNameOf(path).plain
	for _, form := range []string{plain, plain + ".gz", plain + ".zst"} {
		var at position
		if _, err := loadState(s.task.State(), s.stateKey(form), &at); err != nil {
			return nil, err
		} else if at.Offset > 0 && !at.PassedOver {
			read = append(read, form)
		}
	}
	return read, nil
}
