package kafka

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/topohost/topohost/adapters/internal/filesystem"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/timestamp"
)

const earliest, latest = "earliest", "latest"

// A start says where to read a partition that has no position yet.
type start struct {
	spelled string
	since   time.Time // Zero for earliest and latest.
	fixed   fixedStart
}

// A fixedStart is what "start" meant when it was first run. It is in a file and not in the state, because every
// task needs it, and because "latest" must not move on if the host dies before its first checkpoint.
type fixedStart struct {
	For string `json:"for"`
	// Fresh says that the state began with --fresh, so what this spout committed to its group before is void.
	Fresh   bool                       `json:"fresh"`
	Offsets map[string]map[int32]int64 `json:"offsets"` // A partition that was made later is read from its beginning.
}

func (s *start) declareStart(spec *option.Spec) {
	spec.Func("start", `Where to begin: "earliest", "latest", a time such as "2024-01-09T08:00:00Z", or an age such as "2h".`, s.read).
		Shaped(option.Scalar()).Offer(earliest, latest).Default(earliest).More("See [where reading starts](kafka.md#where-reading-starts).")
}

func (s *start) read(v *option.Value) (err error) {
	if s.spelled = strings.ToLower(v.Text); s.spelled == earliest || s.spelled == latest {
		return nil
	}
	if age, err := option.ParseDuration(v.Text); err == nil && age > 0 {
		s.since = time.Now().Add(-age)
		return nil
	}
	// A small number is more likely meant as an offset than as a time in 1970.
	if s.since, err = (timestamp.Parser{}).Parse(tuple.AppendText(nil, v.Text)); err != nil || s.since.Year() < 1980 {
		return fmt.Errorf(`must be "earliest", "latest", a time such as "2024-01-09T08:00:00Z" or an age such as "2h", not %s`, v)
	}
	return nil
}

func (s *source) fixStart(ctx context.Context, task component.Task, watch *surveyor) error {
	folder, err := task.Folder()
	if err != nil {
		return err
	}
	path := filepath.Join(folder, "start.json")
	saved, err := os.ReadFile(path)
	if s.fixed = (fixedStart{Fresh: s.plan.Start.Fresh, Offsets: map[string]map[int32]int64{}}); err == nil {
		err = json.Unmarshal(saved, &s.fixed)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("cannot read %s: %w", path, err)
	}
	wanted := s.spelled + " in " + s.subject()
	if s.fixed.For == wanted {
		return nil
	}
	s.fixed.For = wanted
	if err := s.atStart(ctx, watch.client, func(ctx context.Context) error { return s.findStart(ctx, watch) }); err != nil {
		return err
	}
	saved, _ = json.Marshal(s.fixed)
	return filesystem.Save(path, saved)
}

// findStart adds the topics that are new to the spout.
func (s *source) findStart(ctx context.Context, watch *surveyor) (err error) {
	first := watch.latest()
	var timed kadm.ListedOffsets
	if !s.since.IsZero() && len(first.topics) > 0 {
		if timed, err = kadm.NewClient(watch.client).ListOffsetsAfterMilli(ctx, s.since.UnixMilli(), first.topics...); err == nil {
			err = timed.Error()
		}
	}
	if err != nil {
		return err
	}
	added := map[string]map[int32]int64{}
	for id, extent := range first.partitions {
		if added[id.topic] == nil && s.fixed.Offsets[id.topic] == nil {
			added[id.topic] = map[int32]int64{}
		}
		offset, isTimed := timed.Lookup(id.topic, id.number)
		switch offsets := added[id.topic]; {
		case offsets != nil && isTimed:
			offsets[id.number] = offset.Offset
		case offsets != nil && s.spelled == latest:
			offsets[id.number] = extent.end
		}
	}
	maps.Copy(s.fixed.Offsets, added)
	return nil
}
