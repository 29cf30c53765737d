package main

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"
)

// A served is a running host with a listener. It is killed when the test ends.
type served struct {
	project
	url     string // Of --ui, with no slash at its end.
	drpcURL string
	client  *http.Client
	header  http.Header // Sent with every request.

	cmd     *exec.Cmd
	logFile string
	ended   chan struct{}
}

// serve starts "topohost run --ui 127.0.0.1:0" with more arguments, and waits until the topology is running.
func (p project) serve(args ...string) *served {
	p.Helper()
	s := p.listen(args...)
	s.awaitLog(`running .*: `)
	if match := regexp.MustCompile(`serving DRPC at (https?://[^\s"]+)`).FindStringSubmatch(s.log()); match != nil {
		s.drpcURL = match[1]
	}
	return s
}

// listen is serve without the wait for the topology.
func (p project) listen(args ...string) *served {
	p.Helper()
	s := &served{
		project: p, client: &http.Client{Transport: &http.Transport{}, Timeout: patience}, header: http.Header{},
		cmd:     p.command(append([]string{"run", "--ui", "127.0.0.1:0"}, args...)...),
		logFile: filepath.Join(p.TempDir(), "stderr"), ended: make(chan struct{}),
	}
	stderr, err := os.Create(s.logFile)
	must(p.T, err)
	defer stderr.Close()
	s.cmd.Stderr = stderr
	must(p.T, s.cmd.Start())
	go func() { _ = s.cmd.Wait(); close(s.ended) }()
	p.Cleanup(func() {
		s.client.CloseIdleConnections()
		s.kill()
		if p.Failed() || strings.Contains(s.log(), "DATA RACE") {
			p.Errorf("the host said:\n%s", s.log())
		}
	})
	s.url = s.awaitLog(`serving the UI and the API at (https?://[^\s"]+)`)[1]
	return s
}

// log returns the host's standard error so far.
func (s *served) log() string {
	content, _ := os.ReadFile(s.logFile)
	return string(content)
}

// awaitLog returns the first match of pattern in the log, and its groups.
func (s *served) awaitLog(pattern string) (match []string) {
	s.Helper()
	compiled := regexp.MustCompile(pattern)
	eventually(func() bool {
		ended := s.hasEnded()
		match = compiled.FindStringSubmatch(s.log())
		return match != nil || ended
	})
	if match == nil {
		s.Fatalf("the host never said %s", pattern)
	}
	return match
}

func (s *served) hasEnded() bool {
	select {
	case <-s.ended:
		return true
	default:
		return false
	}
}

// wait returns the exit status of a host that is ending.
func (s *served) wait() int {
	s.Helper()
	select {
	case <-s.ended:
	case <-time.After(patience):
		s.Fatal("the host does not end")
	}
	return s.cmd.ProcessState.ExitCode()
}

// stop is Ctrl-C, and returns the exit status.
func (s *served) stop() int {
	s.Helper()
	must(s.T, s.cmd.Process.Signal(syscall.SIGTERM))
	return s.wait()
}

func (s *served) kill() {
	_ = s.cmd.Process.Kill() // It may have ended.
	<-s.ended
}

// request returns the status and body of an answer. target is a path and its query, or a whole URL.
func (s *served) request(method, target, body string) (status int, answer string) {
	s.Helper()
	status, _, answer = s.exchange(method, target, strings.NewReader(body))
	return status, answer
}

func (s *served) exchange(method, target string, body io.Reader) (status int, header http.Header, answer string) {
	s.Helper()
	if strings.HasPrefix(target, "/") {
		target = s.url + target
	}
	request, err := http.NewRequest(method, target, body)
	must(s.T, err)
	request.Header, request.Host = s.header.Clone(), s.header.Get("Host")
	response, err := s.client.Do(request)
	must(s.T, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	must(s.T, err)
	return response.StatusCode, response.Header, string(content)
}

// get returns the body of an answer that must be a success, and decodes it into answer unless that is nil.
func (s *served) get(target string, answer any) string {
	s.Helper()
	status, body := s.request(http.MethodGet, target, "")
	if status != http.StatusOK {
		s.Fatalf("GET %s: %d %s", target, status, body)
	} else if answer != nil {
		must(s.T, json.Unmarshal([]byte(body), answer))
	}
	return body
}
