package collect

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"golang.org/x/sync/semaphore"
)

func TestABodyBeyondTheMemoryIsReadToItsEndAndToldToWait(t *testing.T) {
	const memory = 40 << 10
	r := &receiver{intake: new(intake), memory: semaphore.NewWeighted(memory)}
	body, answer := strings.NewReader(strings.Repeat("1\n", memory)), httptest.NewRecorder()
	r.ServeHTTP(answer, httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", body))
	if answer.Code != http.StatusTooManyRequests || answer.Header().Get("Retry-After") != "1" || body.Len() > 0 {
		t.Errorf("got %d %v, with %d bytes unread", answer.Code, answer.Header(), body.Len())
	}
	if !r.memory.TryAcquire(memory) {
		t.Error("its memory was not given back")
	}
}
