package collect

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/topohost/topohost/adapters/internal/posted"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/unstable/retry"
)

const (
	requestBytes = 512 << 10
	// hiccups is how many failures in a row a delivery that has been getting on bears by itself, before the topology counts as waiting.
	hiccups = 3
)

// A mark numbers the tuples of a delivery, and fixes how they are cut into requests. A request has the number of
// its last tuple, so one that is repeated, or any part of it, has no greater number than the receiver has seen.
type mark struct {
	Sender string `msgpack:"http_sender"`
	Before uint64 `msgpack:"before"`
	Batch  int    `msgpack:"batch"`
}

func (d *httpSink) Mark(_ context.Context, data []byte) ([]byte, error) {
	m := mark{d.sender, d.numbered, d.batch}
	d.underWay = d.newDelivery(m, data)
	d.numbered += uint64(len(d.underWay.tuples))
	return msgpack.Marshal(m)
}

// A delivery is how far the sink has got with one checkpoint's tuples.
type delivery struct {
	mark
	*endpoint
	payload
	tuples    []posted.Tuple
	most      int // In a request, as the options now say.
	done      int
	refused   map[int]string // Causes, by the index of the tuple.
	progress  posted.Progress
	failures  int // Since the last success.
	lastCause error
	notBefore time.Time
}

func (d *httpSink) newDelivery(m mark, data []byte) *delivery {
	y := &delivery{
		mark: m, endpoint: &d.endpoint, payload: payload{format: d.format}, tuples: posted.Parse(data), most: d.batch,
		refused: map[int]string{}, progress: posted.Progress{Folder: d.folder, Delivery: fmt.Sprintf("%s %020d", m.Sender, m.Before)},
	}
	if d.value != nil {
		y.value = d.value.Text
	}
	if d.format == singleFormat {
		y.most = 1
	}
	return y
}

func (d *httpSink) Deliver(ctx context.Context, encodedMark, data []byte) error {
	var m mark
	if err := msgpack.Unmarshal(encodedMark, &m); err != nil || m.Sender == "" {
		return posted.ErrForeignMark
	}
	if d.underWay == nil || d.underWay.mark != m {
		d.underWay = d.newDelivery(m, data)
		d.underWay.done = d.underWay.progress.Done()
	}
	y := d.underWay
	if time.Now().Before(y.notBefore) {
		return component.Unavailable{Cause: y.lastCause}
	}
	y.failures = hiccups
	for from, to := 0, 0; from < len(y.tuples); from = to {
		to = y.endOfRequest(from)
		if y.lastCause = y.send(ctx, from, to); y.lastCause != nil {
			return component.Unavailable{Cause: y.lastCause}
		}
	}
	if d.underWay = nil; len(y.refused) == 0 {
		return nil
	}
	var refused component.Refused
	for _, at := range slices.Sorted(maps.Keys(y.refused)) {
		refused = append(refused, y.tuples[at].Refusal(y.refused[at]))
	}
	return refused
}

// endOfRequest goes by nothing that an edit of the topology could change.
func (y *delivery) endOfRequest(from int) (to int) {
	size := 0
	for to = from; to < min(len(y.tuples), from+y.Batch); to++ {
		for _, v := range y.tuples[to].Values {
			size += len(v)
		}
		if size > requestBytes && to > from {
			break
		}
	}
	return to
}

// send delivers some tuples. If they are refused it sends each half, until it has those that are to blame.
func (y *delivery) send(ctx context.Context, from, to int) error {
	if to <= y.done {
		return nil
	}
	if from >= y.done && to-from <= y.most {
		var r *rebuff
		switch err := y.persist(ctx, from, to); {
		case err == nil:
			y.advance(to)
			return nil
		case !errors.As(err, &r) || !r.blamesTuples():
			return err
		case to-from == 1:
			y.refused[from] = err.Error()
			y.advance(to)
			return nil
		}
	}
	middle := (from + to) / 2
	if err := y.send(ctx, from, middle); err != nil {
		return err
	}
	return y.send(ctx, middle, to)
}

// persist makes one request, and repeats it through hiccups. Otherwise --once would give up on a receiver that is only slow.
func (y *delivery) persist(ctx context.Context, from, to int) error {
	var body []byte
	for at := from; at < to; at++ {
		var err error
		if body, err = y.append(body, y.tuples[at]); err != nil {
			y.refused[at] = err.Error()
		}
	}
	if len(body) == 0 {
		return nil
	}
	body, last := y.finish(body), y.Before+uint64(to)
	header := http.Header{
		senderHeader: {y.Sender}, sequenceHeader: {strconv.FormatUint(last, 10)},
		keyHeader: {fmt.Sprintf("%s-%d-%d", y.Sender, y.Before+uint64(from)+1, last)},
	}
	for {
		err := y.call(ctx, http.MethodPost, header, body)
		var r *rebuff
		if answered := errors.As(err, &r); err == nil || answered && r.blamesTuples() {
			y.failures = 0
			return err
		} else if !answered {
			return err
		}
		y.notBefore = time.Now().Add(r.retryAfter)
		if y.failures++; y.failures > hiccups || r.retryAfter > time.Second {
			return err
		}
		if retry.Sleep(ctx, max(r.retryAfter, retry.Outage().First)) != nil {
			return err
		}
	}
}

func (y *delivery) advance(to int) {
	if y.done = to; len(y.refused) == 0 {
		y.progress.Note(to)
	}
}
