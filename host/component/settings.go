package component

import (
	"fmt"
	"math"
	"time"

	"github.com/topohost/topohost/host/option"
)

// Settings are the keys of "config" that the host itself acts on.
//
// Unstable: it is for the host itself.
type Settings struct {
	Tick           time.Duration
	ProcessTimeout time.Duration
	SetUpTimeout   time.Duration
	Attempts       int
	FailureRun     int
	GiveUp         time.Duration
	Debug          bool
	// Blameless says that any number of failures in a row are the tuples' fault, as when dead letters are replayed.
	Blameless bool

	MessageTimeout  time.Duration
	MessageTimeouts bool // Whether trees time out at all.
	MaxPending      int  // 0 means any number.
	Tasks, MaxTasks int  // Over "parallelism", unless 0.
	RequestTimeout  time.Duration

	// Only the topology's own config sets these.
	Ackers             int
	CheckpointInterval time.Duration
	CheckpointBytes    int
	CacheBytes         int
}

// The keys that a component can take from the spouts upstream of it.
//
// Unstable: it is for the host itself.
const (
	MessageTimeoutKey = "topology.message.timeout.secs"
	MaxPendingKey     = "topology.max.spout.pending"
)

// SetUpTimeoutKey is the key of Settings.SetUpTimeout.
//
// Unstable: it is for the host itself.
const SetUpTimeoutKey = "topohost.setup.timeout.secs"

// RequestTimeoutKey is the key of Settings.RequestTimeout.
//
// Unstable: it is for the host itself.
const RequestTimeoutKey = "drpc.request.timeout.secs"

// MaxParallelism is the most tasks that a component may have.
const MaxParallelism = 256

// Declare lists the settings. Other keys are the user's own, unless they claim to be ours.
func (s *Settings) Declare(spec *option.Spec, topLevel bool) {
	spec.OpenExcept("topohost.")
	spec.Seconds(&s.Tick, "topology.tick.tuple.freq.secs", "The time between a bolt's ticks.")
	spec.Seconds(&s.ProcessTimeout, "supervisor.worker.timeout.secs", "Storm's default for topology.subprocess.timeout.secs.")
	spec.Seconds(&s.ProcessTimeout, "topology.subprocess.timeout.secs",
		"How long a subprocess may take over one tuple, or unless it is a Python function to start, before it counts as hung.").
		More(`Without it, "supervisor.worker.timeout.secs" applies.`)
	spec.Seconds(&s.SetUpTimeout, SetUpTimeoutKey, "How long Python may take to import a function's file, and again to set up its class.")
	spec.Int(&s.Attempts, 1, 100, "topohost.attempts", "How often a failing tuple is tried before it becomes a dead letter.")
	spec.Int(&s.FailureRun, 1, 1_000_000, "topohost.failure.run",
		"How many tuples may fail in a row before the bolt itself is blamed.")
	spec.Seconds(&s.GiveUp, "topohost.give.up.secs", "How long --once waits for something outside.")
	spec.Bool(&s.Debug, "topology.debug", "Whether to log every emit, ack and fail.").
		More("Acks and fails are those of multilang components, whose debug messages are logged too.")
	spec.Seconds(&s.MessageTimeout, MessageTimeoutKey, "How long a tuple's tree may take before it fails.").
		More("See [acks and replays](multilang.md#acks-and-replays).")
	spec.Bool(&s.MessageTimeouts, "topology.enable.message.timeouts", "Whether trees time out at all.")
	spec.Int(&s.MaxPending, 0, math.MaxInt32, MaxPendingKey, "How many unfinished trees a spout's task may have.").Otherwise("any number").
		More(`That is for a multilang spout; for others, it is how many the first "command" bolt may have.`)
	spec.Int(&s.Tasks, 1, MaxParallelism, "topology.tasks", `The number of tasks, over "parallelism".`)
	spec.Int(&s.MaxTasks, 1, math.MaxInt32, "topology.max.task.parallelism", "The most tasks that a component gets.")
	spec.Seconds(&s.RequestTimeout, RequestTimeoutKey, "How long a [DRPC request](drpc.md#answers) may take before it gets a 504.")
	if topLevel {
		spec.Int(&s.Ackers, 0, math.MaxInt32, "topology.acker.executors", `0 turns tracking off, like "guarantee": "none".`)
		spec.Seconds(&s.CheckpointInterval, "topohost.checkpoint.secs", "The longest that a change waits for a checkpoint to start.")
		spec.SizeBetween(&s.CheckpointBytes, 1<<10, 1<<30, "topohost.checkpoint.bytes", "The amount of change that starts a checkpoint early.")
		spec.SizeBetween(&s.CacheBytes, 1<<10, 2<<30, "topohost.state.cache.bytes", "The memory for each component's state; the rest is on disk.")
	}
}

// TreeDeadline returns when a tree that starts now times out, or the zero time if it never does.
func (s *Settings) TreeDeadline(now time.Time) time.Time {
	if !s.MessageTimeouts {
		return time.Time{}
	}
	return now.Add(s.MessageTimeout)
}

// TimedOut says why a tree that was unfinished at its deadline failed.
func (s *Settings) TimedOut() string {
	return fmt.Sprintf("it, or a tuple anchored to it, was not acked within %s (%s)", s.MessageTimeout, MessageTimeoutKey)
}

// StopGrace returns how long a stop waits for unfinished trees, and for tuples that bolts hold.
func (s *Settings) StopGrace() time.Duration {
	return min(max(5*time.Second, 3*s.Tick), s.MessageTimeout)
}

// DefaultSettings apply where "config" is silent.
//
// Unstable: it is for the host itself.
var DefaultSettings = Settings{
	ProcessTimeout:     30 * time.Second,
	SetUpTimeout:       time.Hour,
	Attempts:           3,
	FailureRun:         100,
	GiveUp:             time.Minute,
	MessageTimeout:     30 * time.Second,
	MessageTimeouts:    true,
	RequestTimeout:     30 * time.Second,
	Ackers:             1,
	CheckpointInterval: time.Second,
	CheckpointBytes:    32 << 20,
	CacheBytes:         64 << 20,
}
