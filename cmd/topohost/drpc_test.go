package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"
)

func TestDRPCScripts(t *testing.T) {
	t.Parallel()
	runScripts(t, "testdata/drpc/scripts", "msgpack")
}

func projectFrom(t *testing.T, folder string) project {
	t.Parallel()
	p := newProject(t, "msgpack")
	must(t, os.CopyFS(p.dir, os.DirFS(folder)))
	return p
}

// call returns a request's result, or else its status, its error and its message. Any goroutine may call it.
func (s *served) call(function, args string) string {
	response, err := s.client.Post(s.url+"/drpc/"+url.PathEscape(function), "text/plain", strings.NewReader(args))
	if err != nil {
		return "no answer: " + err.Error()
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return "no answer: " + err.Error()
	} else if response.StatusCode == http.StatusOK {
		return string(body)
	}
	var failure struct{ Error, ErrorMessage string }
	_ = json.Unmarshal(body, &failure) // If it is no JSON, they are empty.
	return fmt.Sprintf("%d %s: %s", response.StatusCode, failure.Error, failure.ErrorMessage)
}

func (s *served) callLater(function, args string) <-chan string {
	answer := make(chan string, 1)
	go func() { answer <- s.call(function, args) }()
	return answer
}

func (s *served) expectResult(function, args, want string) {
	s.Helper()
	if got := s.call(function, args); got != want {
		s.Errorf("%s(%.40q) = %.200q, want %.200q", function, args, got, want)
	}
}

func (s *served) awaitResult(function, args, want string) {
	s.Helper()
	if !eventually(func() bool { return s.call(function, args) == want }) {
		s.Fatalf("%s(%q) = %q, and never %q", function, args, s.call(function, args), want)
	}
}

func (p project) awaitFile(name, text string) {
	p.Helper()
	if !eventually(func() bool { return strings.Contains(p.read(name), text) }) {
		p.Fatalf("%s never had %q", name, text)
	}
}

func atOnce(callers int, call func(caller int)) {
	var all sync.WaitGroup
	for caller := range callers {
		all.Go(func() { call(caller) })
	}
	all.Wait()
}

const requestFailed = "400 FAILED_REQUEST: "

func TestDRPCGivesStormsAnswers(t *testing.T) {
	need(t, "pystorm", "python3", "-c", "import pystorm")
	s := projectFrom(t, "testdata/drpc/answers").serve("--drpc", "0")
	checkRoutes(s)
	checkFailures(s)
	checkTimeoutAndOverload(s)
	atOnce(16, func(caller int) {
		for i := range 10 {
			args := fmt.Sprint("fig ", caller, i)
			s.expectResult("storm", args, args+"!")
			s.expectResult("line", args, args)
			if (caller+i)%3 == 0 {
				s.expectResult("vectorised", "skip", requestFailed+`all of the request's tuples were processed, and none reached a "return" bolt`)
			}
			s.expectResult("vectorised", args, strings.ToUpper(args))
		}
	})
	s.expectResult("storm", "loose", "loose!")
	if status, letters := s.stop(), s.run(0, "dead"); status != exitDone || letters != "" {
		t.Errorf("exit status %d, and dead letters: %s", status, letters)
	}
}

func checkRoutes(s *served) {
	for path, want := range map[string]string{
		"echo": "", "echo/": "", "echo/a%20b": "a b", "echo/http://x/../y": "http://x/../y", "a%2Fb/c%2Fd": "c/d", "linear/fig": "fig",
	} {
		if got := s.get(s.drpcURL+"/drpc/"+path, nil); got != want {
			s.Errorf("GET %s: %q, want %q", path, got, want)
		}
	}
	largest, likeInfo := strings.Repeat("é", 1<<19), `{"id":"1","host":"topohost","port":0}`
	s.expectResult("echo", largest, largest)
	s.expectResult("linear", likeInfo, likeInfo)
	s.expectResult("echo", "\xff", requestFailed+"the argument is not UTF-8 text; send binary data in Base64")
	for _, body := range []io.Reader{strings.NewReader(largest + "x"), io.MultiReader(strings.NewReader(largest + "x"))} { // The second has no length.
		if status, _, answer := s.exchange(http.MethodPost, "/drpc/echo", body); status != http.StatusRequestEntityTooLarge {
			s.Errorf("too large an argument got %d: %.200s", status, answer)
		}
	}
	s.expect(http.MethodGet, "/drpc/ehco", http.StatusNotFound, `Did you mean \"echo\"?`)
	s.expect(http.MethodDelete, "/drpc/echo", http.StatusMethodNotAllowed, "GET or POST")
	if _, header, _ := s.exchange(http.MethodGet, "/drpc/echo/<script>", nil); !strings.HasPrefix(header.Get("Content-Type"), "text/plain") {
		s.Errorf("a result was sent as %s", header.Get("Content-Type"))
	}
}

func checkFailures(s *served) {
	for range 5 { // More than would pause a bolt on a stream.
		s.expectResult("python", "raise", requestFailed+`bolt "moody": KeyError: 'fig'`)
	}
	s.awaitLog(`(?s)a request failed: .*bolts.py", line \d+, in moody`)
	s.expectResult("python", "reject", requestFailed+`bolt "moody": not that`)
	s.expectResult("python", "retry", requestFailed+`bolt "moody": Retry: the store is down`)
	s.expectResult("python", "nothing", requestFailed+`all of the request's tuples were processed, and none reached a "return" bolt`)
	s.expectResult("python", "map", `{"n":[1,2.5]}`)
	s.expectResult("storm", "fail", requestFailed+`bolt "classic" failed it`)
	atOnce(8, func(caller int) {
		if caller == 4 {
			s.expectResult("python", "die", requestFailed+`bolt "moody": the process exited with status 7`)
		}
		for i := range 20 {
			s.expectResult("python", fmt.Sprint("fig", caller, i), fmt.Sprint("FIG", caller, i))
		}
	})
}

func checkTimeoutAndOverload(s *served) {
	first := s.callLater("narrow", "gate")
	s.awaitFile("seen", "gate")
	s.expectResult("narrow", "gate", `503 SERVER_OVERLOADED: function "narrow" has 1 unanswered requests, which is its "max_pending"`)
	const late = 40
	atOnce(late, func(caller int) {
		s.expectResult("slow", fmt.Sprint("gate#", caller), "504 SERVER_TIMEOUT: there was no answer within 200ms (drpc.request.timeout.secs)")
	})
	if s.write("gate", ""); <-first != "gate" {
		s.Error("the request that was waited for got no result")
	}
	s.awaitResult("slow", "gate", "gate")
	if worked := strings.Count(s.read("seen"), "#"); worked == late {
		s.Error("the bolt worked on all the requests that had timed out")
	}
}

func TestDRPCCollectorsLearnWhenARequestIsComplete(t *testing.T) {
	needPrograms(t, "ruby")
	need(t, "pystorm", "python3", "-c", "import pystorm")
	s := projectFrom(t, "testdata/drpc/collect").serve()
	atOnce(8, func(caller int) {
		for _, n := range []int{1, 2, 10, 100, 2000} {
			n += caller
			s.expectResult("sums", strconv.Itoa(n), strconv.Itoa(n*(n+1)/2))
			words := strings.Repeat("fig ", n) + "plum quince"[:4+7*(caller%2)]
			s.expectResult("groups", words, strconv.Itoa(n))
			s.expectResult("parts", words, strconv.Itoa(2+caller%2))
		}
		s.expectResult("storm", strings.Repeat("fig ", caller), strconv.Itoa(caller))
	})
	for _, c := range [][3]string{
		{"sums", "0", "0"},
		{"others", "", "[null,null,null,0]"},
		{"others", "1.5 2.5 2.5 3.5", "[2.5,2.5,1.5,3]"},
		{"others", "1 fig", requestFailed + `bolt "figures": field "n": "fig" is not a number; to compare other values, add "as": "text" or "as": "time" to the result`},
		{"parts", "", "0"},
		{"groups", "", "null"},
		{"python", "fig plum", `'fig plum' has 2: ['fig', 'plum']`},
		{"python", "", `'' has 0: []`},
		{"ruby", "fig plum", "<plum fig>"},
		{"ruby", "", "<>"},
		{"ruby", "retry", requestFailed + `bolt "backwards": Topohost::Retry: later`},
		{"sorted", "plum quince fig", `["fig","plum","quince"]`},
		{"sorted", "", "[]"},
		{"storm", "fig loose", requestFailed + `bolt "classic" emits tuples that are not anchored, so nothing tells when all of a request's have arrived`},
		{"storm", "fig plum", "2"},
	} {
		s.expectResult(c[0], c[1], c[2])
	}
}

func TestDRPCExamplesAnswer(t *testing.T) {
	t.Parallel()
	for example, calls := range map[string][][3]string{
		"exclamation": {{"exclamation", "hello", "hello!"}},
		"reach":       {{"reach", "example.org/figs", "6"}, {"reach", "example.org/plums", "2"}, {"reach", "example.org/quinces", "0"}, {"reach", "x", "0"}},
		"livecount":   {{"count", "ripe", "3"}, {"total", "fig plum ripe pear", "7"}, {"count", "pear", "0"}, {"total", "", "0"}},
	} {
		t.Run(example, func(t *testing.T) {
			t.Parallel()
			p, file := newProject(t, "json"), fromRoot(t, "examples/"+example+"/topology.json")
			p.run(0, "run", file, "--state", "state", "--once")
			s := p.serve(file, "--state", "state")
			for _, c := range calls {
				if got := s.run(0, "call", c[0], c[1], "--state", "state"); got != c[2]+"\n" {
					t.Errorf("%s(%q) = %q, want %s", c[0], c[1], got, c[2])
				}
			}
		})
	}
}
