package collect

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/topohost/topohost/adapters/internal/channel"
	"github.com/topohost/topohost/host/unstable/api"
	"github.com/topohost/topohost/host/unstable/listen"
)

// These let a sender repeat a request without harm.
const (
	senderHeader   = "Topohost-Sender"
	sequenceHeader = "Topohost-Sequence"
)

// serverName tells a sink that an answer is from an http spout.
const serverName = "topohost"

const (
	maxBodyBytes   = 16 << 20 // Also once it is unpacked.
	maxBodiesBytes = 64 << 20 // Of all the requests that are under way.
)

var errBusy = api.Errorf(http.StatusTooManyRequests, "too much is being sent at once")

// A receiver answers the requests of an http spout.
type receiver struct {
	*intake
	format string
	memory *semaphore.Weighted
}

type receipt struct {
	Accepted  int  `json:"accepted"`
	Duplicate bool `json:"duplicate,omitempty"`
}

func introduced(routes http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		w.Header().Set("Server", serverName)
		routes.ServeHTTP(w, request)
	}
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	const allowed = "POST, PUT, OPTIONS"
	switch method := request.Method; {
	case method == http.MethodPost || method == http.MethodPut:
		if taken, refusal := r.take(request); refusal == nil {
			answer(w, http.StatusOK, taken)
		} else {
			if r.count("refused"); refusal.Status == http.StatusTooManyRequests || refusal.Status == http.StatusServiceUnavailable {
				w.Header().Set("Retry-After", "1")
			}
			if refusal == errBusy { // A client that reads only once it has sent all would get a broken pipe in place of the answer.
				_, _ = io.Copy(io.Discard, request.Body)
			}
			answer(w, refusal.Status, refusal)
		}
	case method == http.MethodOptions:
		w.Header().Set("Allow", allowed)
		w.WriteHeader(http.StatusNoContent)
	case listen.IsProbe(request.URL.Path):
		answer(w, http.StatusOK, map[string]string{"status": "ok"})
	default:
		w.Header().Set("Allow", allowed)
		answer(w, http.StatusMethodNotAllowed, api.Error{Message: "send events with POST, not " + method})
	}
}

func answer(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // The client has gone.
}

var bodies = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func (r *receiver) take(request *http.Request) (taken receipt, refusal *api.Error) {
	sequence, refusal := sequenceOf(request.Header)
	if refusal != nil {
		return taken, refusal
	}
	body := &heldBody{buffer: bodies.Get().(*bytes.Buffer), memory: r.memory}
	defer body.release()
	if refusal := body.read(request); refusal != nil {
		return taken, refusal
	}
	p := newParcel(senderAt(request.RemoteAddr).String(), "", body.buffer.Len())
	for event := range eventsIn(body.buffer.Bytes(), r.format, request.Header.Get("Content-Type")) {
		p = p.with(event)
		taken.Accepted++
	}
	if taken.Accepted == 0 {
		return taken, nil
	}
	switch err := r.store(sequence, p); {
	case err == nil:
		return taken, nil
	case errors.Is(err, channel.ErrRepeated):
		r.count("duplicates")
		return receipt{Duplicate: true}, nil
	case errors.Is(err, channel.ErrFull):
		return taken, api.Errorf(http.StatusTooManyRequests, "%v; send this again later", err)
	case errors.Is(err, channel.ErrNoSpace) || errors.Is(err, channel.ErrClosed):
		return taken, api.Errorf(http.StatusServiceUnavailable, "%v; send this again later", err)
	default:
		r.warn("%v; senders are told to try again", err)
		return taken, api.Errorf(http.StatusServiceUnavailable, "the channel cannot be written to; send this again later")
	}
}

func sequenceOf(header http.Header) (channel.Sequence, *api.Error) {
	sender, text := header.Get(senderHeader), header.Get(sequenceHeader)
	if sender == "" && text == "" {
		return channel.Sequence{}, nil
	}
	number, err := strconv.ParseUint(text, 10, 64)
	if err != nil || number == 0 || sender == "" {
		return channel.Sequence{}, api.Errorf(http.StatusBadRequest, "%s, a name, and %s, a number from 1, go together", senderHeader, sequenceHeader)
	}
	return channel.NewSequence(sender, number), nil
}

// A heldBody takes its share of memory as it arrives, so a slow sender holds no more than it has sent.
type heldBody struct {
	buffer *bytes.Buffer
	memory *semaphore.Weighted
}

func (b *heldBody) Write(data []byte) (int, error) {
	if b.buffer.Len()+len(data) > maxBodyBytes {
		return 0, &http.MaxBytesError{Limit: maxBodyBytes}
	} else if !b.memory.TryAcquire(int64(len(data))) {
		return 0, errBusy
	}
	return b.buffer.Write(data)
}

func (b *heldBody) release() {
	b.memory.Release(int64(b.buffer.Len()))
	if b.buffer.Reset(); b.buffer.Cap() <= 1<<20 {
		bodies.Put(b.buffer)
	}
}

var copyBuffers = sync.Pool{New: func() any { return new([16 << 10]byte) }}

func (b *heldBody) read(request *http.Request) *api.Error {
	chunk := copyBuffers.Get().(*[16 << 10]byte)
	defer copyBuffers.Put(chunk)
	var err error
	sent := &notedReader{Reader: request.Body}
	switch encoding := request.Header.Get("Content-Encoding"); strings.ToLower(encoding) {
	case "", "identity":
		_, err = io.CopyBuffer(b, sent, chunk[:])
	case "gzip":
		var unpacked io.Reader
		if unpacked, err = gzip.NewReader(sent); err == nil {
			_, err = io.CopyBuffer(b, unpacked, chunk[:])
		}
	default:
		return api.Errorf(http.StatusUnsupportedMediaType, "the Content-Encoding can be gzip, but not %.40q", encoding)
	}
	switch {
	case err == nil:
		return nil
	case errors.Is(err, errBusy):
		return errBusy
	case errors.As(err, new(*http.MaxBytesError)):
		return api.Errorf(http.StatusRequestEntityTooLarge, "a body may have at most %d bytes", maxBodyBytes)
	case sent.failed: // It is no fault of the events, so it must not be a 400, which a sender would not repeat.
		return api.Errorf(http.StatusRequestTimeout, "the body did not arrive whole: %v", err)
	}
	return api.Errorf(http.StatusBadRequest, "cannot unpack the body: %v", err)
}

// A notedReader tells a failure of the connection from one of what is sent over it.
type notedReader struct {
	io.Reader
	failed bool
}

func (r *notedReader) Read(into []byte) (int, error) {
	n, err := r.Reader.Read(into)
	r.failed = err != nil && !errors.Is(err, io.EOF)
	return n, err
}
