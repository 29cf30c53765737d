package redis

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	goredis "github.com/redis/go-redis/v9"
	"github.com/vmihailenco/msgpack/v5"
	"github.com/zeebo/xxh3"

	"github.com/topohost/topohost/adapters/internal/posted"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/unstable/capability"
)

const (
	// A flight is the parts that are sent before any reply is read.
	maxFlightArguments = 100_000
	maxFlightBytes     = 4 << 20
	// The most tasks that ask about types at once; others wait their turn.
	storeConnections = 64
)

// An outbox is what the tasks of a store share.
type outbox struct {
	mu     sync.Mutex // For opening.
	client *client
	log    *slog.Logger // May be nil.

	marker     string // Its key, after any slot's tag.
	run        string
	deliveries int64
}

// A mark has all that a delivery needs but the password, since the topology may be edited before it is made.
type mark struct {
	Server string `msgpack:"redis"`
	Marker string `msgpack:"marker"`
	Run    string `msgpack:"run"`
	Number int64  `msgpack:"number"`
	Recipe recipe `msgpack:"recipe"`
}

// open checks, for the first task, that the store can write.
func (s *store) open(ctx context.Context, task component.Task) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.run != "" {
		return nil
	}
	id, err := identify(task)
	if err != nil {
		return err
	} else if err := s.connectOnce(ctx); err != nil {
		return err
	}
	s.marker = s.name + ":" + id
	// With XX this writes nothing, but is refused wherever a write would be.
	err = s.client.Eval(ctx, `return redis.pcall('SET', KEYS[1], '', 'XX')`, []string{s.markerKey(s.marker+":probe", 0)}).Err()
	if isReply(err, "NOPERM", "The user executing", "ACL failure") {
		return s.client.explain(fmt.Errorf("%w. The user needs EVAL, EVALSHA, GET and SET, and the keys topohost:*", err))
	} else if key, fixed := s.fixedKey(); fixed && !s.is(stringType) && errors.Is(err, goredis.Nil) {
		if err = s.client.Do(ctx, sizeCommands[s.kind.Text], key).Err(); isReply(err, "WRONGTYPE") {
			err = wrongType(key, s.kind.Text)
		}
	}
	if err != nil && !errors.Is(err, goredis.Nil) && !isPassing(err) {
		return s.client.explain(err)
	}
	s.run = rand.Text()[:12]
	return nil
}

func (s *store) connectOnce(ctx context.Context) (err error) {
	if s.client == nil {
		s.client, err = s.connect(ctx, storeConnections)
	}
	return err
}

// identify tells this state from that of other hosts with the same topology, and from copies of it in other folders.
// The file need not be durable, since each delivery's mark names its marker.
func identify(task component.Task) (string, error) {
	folder, err := task.Folder()
	if err != nil {
		return "", err
	}
	path := filepath.Join(folder, "id")
	id, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(id) == 0 {
		id = []byte(rand.Text())
		err = os.WriteFile(path, id, 0o600)
	}
	return fmt.Sprintf("%016x", xxh3.HashString(path+string(id))), err
}

// markerKey returns a key in the given slot, since a script can only use keys of one.
func (s *store) markerKey(marker string, slot int) string {
	if s.client.cluster == nil {
		return "topohost:" + marker
	}
	return "topohost:{" + slotTags()[slot] + "}:" + marker
}

func (s *store) Mark(ctx context.Context, _ []byte) ([]byte, error) {
	s.deliveries++
	m := mark{s.where(), s.marker, s.run, s.deliveries, recipe{s.kind.Text, s.expire.Milliseconds(), s.maxLength}}
	if turn, clustered := capability.TurnOf(ctx); clustered {
		// All hosts of a lane count as one run, so its marker never goes back.
		m.Marker, m.Run, m.Number = fmt.Sprintf("%s:%s:%d", s.name, turn.Cluster, turn.Lane), "lane", turn.Version
	}
	return msgpack.Marshal(m)
}

// Deliver can be repeated at any point, also while an earlier call's request is still on its way, because the script goes by the marker.
func (s *store) Deliver(ctx context.Context, encodedMark, data []byte) error {
	var m mark
	if err := msgpack.Unmarshal(encodedMark, &m); err != nil || m.Server == "" {
		return posted.ErrForeignMark
	}
	if s.client == nil && m.Server != s.where() && s.log != nil {
		s.log.Warn(fmt.Sprintf("an earlier run left writes for %s; they go to %s", m.Server, s.where()))
	}
	if err := s.connectOnce(ctx); err != nil {
		return err
	}
	var flight [][]any
	var arguments, size int
	for p := range parts(m.Recipe.commands(data), s.client.cluster != nil) {
		call := p.call(&m, s.markerKey(m.Marker, p.slot))
		flight, arguments, size = append(flight, call), arguments+len(call), size+p.size
		if arguments >= maxFlightArguments || size >= maxFlightBytes {
			if err := s.apply(ctx, &m, flight); err != nil {
				return err
			}
			flight, arguments, size = nil, 0, 0
		}
	}
	return s.apply(ctx, &m, flight)
}

func (s *store) apply(ctx context.Context, m *mark, flight [][]any) error {
	replies := s.client.send(ctx, flight)
	if slices.ContainsFunc(replies, func(reply *goredis.Cmd) bool { return isReply(reply.Err(), "NOSCRIPT") }) {
		for _, call := range flight {
			call[0], call[1] = "EVAL", applySource
		}
		replies = s.client.send(ctx, flight)
	}
	for _, reply := range replies {
		outcome, err := reply.StringSlice()
		switch {
		case isReply(err, "NOPERM"):
			err = fmt.Errorf("%w. %s", err, wayOut)
		case err != nil:
		case outcome[0] == "refused":
			err = refusal(m, outcome[1], outcome[2])
		case outcome[0] == "early":
			err = errors.New("it has lost the first part of a write, which is sent again")
		case outcome[0] == "superseded" && m.Run == s.run:
			return s.client.explain(errors.New("another host is writing with a copy of this one's state. Give each a state of its own"))
		}
		if err != nil {
			return s.client.unavailable(ctx, err)
		}
	}
	return nil
}

const wayOut = `Writing goes on when that is mended. To drop the waiting writes instead, stop and run "topohost state BOLT --reset --force"`

func refusal(m *mark, key, reply string) error {
	if strings.Contains(reply, "WRONGTYPE") {
		return fmt.Errorf("%w; delete or rename it. %s", wrongType(key, m.Recipe.Type), wayOut)
	}
	return fmt.Errorf("it refused a write to the key %.200q: %s. %s", key, reply, wayOut)
}

// Reset leaves Redis alone: others may use the keys.
func (*store) Reset(context.Context) error { return nil }

// Close implements io.Closer.
func (s *store) Close() error {
	if s.client == nil {
		return nil
	}
	return s.client.Close()
}
