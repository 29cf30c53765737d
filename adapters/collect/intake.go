package collect

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/topohost/topohost/adapters/internal/channel"
	"github.com/topohost/topohost/host/component"
)

// An intake is what a source has of its spout. Any goroutine may use it.
type intake struct {
	task    component.Task
	channel *channel.Channel

	mu     sync.Mutex
	warned map[string]time.Time // By the format of the warning.
	news   news
}

// news is what a source has to tell its spout's task.
type news struct {
	ended   bool  // All the input that there will be is in the channel.
	failure error // It ends the run.
	waiting error // Why events cannot be stored for now.
}

func (in *intake) tell(change func(*news)) {
	in.mu.Lock()
	change(&in.news)
	in.mu.Unlock()
	in.task.Wake()
}

func (in *intake) latest() news {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.news
}

// store is Channel.Append that also says when senders are held back.
func (in *intake) store(sequence channel.Sequence, parcels ...[]byte) error {
	err := in.channel.Append(sequence, parcels...)
	switch in.gauge(); {
	case errors.Is(err, channel.ErrFull) && !in.task.Once():
		in.warn(`the channel has reached its "channel_size" of %s, so senders have to wait`, humanize.IBytes(uint64(in.channel.Limit)))
	case errors.Is(err, channel.ErrNoSpace):
		in.warn("%v, so senders have to wait", err)
	}
	return err
}

func (in *intake) gauge() {
	if meter, is := in.task.(component.Meter); is {
		meter.Gauge("channel_bytes", float64(in.channel.Backlog()))
	}
}

func (in *intake) count(name string) {
	if meter, is := in.task.(component.Meter); is {
		meter.Count(name, 1)
	}
}

func (in *intake) refuse(format string, args ...any) {
	in.count("refused")
	in.warn(format, args...)
}

// warn logs each kind of warning only now and then, since senders decide how often there is cause.
func (in *intake) warn(format string, args ...any) {
	const every = 30 * time.Second
	in.mu.Lock()
	due := time.Since(in.warned[format]) >= every
	if due {
		in.warned[format] = time.Now()
	}
	in.mu.Unlock()
	if due {
		in.task.Log().Warn(fmt.Sprintf(format, args...), component.Failure())
	}
}
