package main

import (
	"bytes"
	"compress/gzip"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/topohost/topohost/host/unstable/api"
)

func TestCollect(t *testing.T) { runScripts(t, "testdata/collect", "json") }

// newCollecting returns a project whose spout, of the given kind and options, is written to out.jsonl.
func newCollecting(t *testing.T, kind, options string) project {
	p := newProject(t, "json")
	p.write("topology.json", fmt.Sprintf(`{"name": "collecting", "config": {"topohost.checkpoint.secs": 0.02},
		"spouts": {"in": {"use": %q, "with": {"address": 0, %s}}},
		"bolts": {"save": {"use": "write", "inputs": ["in"], "with": {"path": "out.jsonl"}}}}`, kind, options))
	return p
}

// addressOf returns the HOST:PORT that a spout has taken.
func (s *served) addressOf(scheme string) string {
	s.Helper()
	return s.awaitLog(`listening at ` + scheme + `://(\S+)`)[1]
}

func (s *served) post(url, body string, status int, text string) {
	s.Helper()
	if got, answer := s.request(http.MethodPost, url, body); got != status || !strings.Contains(answer, text) {
		s.Errorf("%.60q with %v: %d %s, want %d and %s", body, s.header, got, answer, status, text)
	}
}

// awaitOutput waits for as many lines as are wanted, which must be those.
func (p project) awaitOutput(want string) {
	p.Helper()
	eventually(func() bool { return strings.Count(p.read("out.jsonl"), "\n") >= strings.Count(want, "\n") })
	if got := p.read("out.jsonl"); got != want {
		p.Fatalf("the output has %d lines, and should have %d:\n%.2000s\nwant:\n%.2000s", strings.Count(got, "\n"), strings.Count(want, "\n"), got, want)
	}
}

func (p project) awaitLetters(texts ...string) {
	p.Helper()
	var letters []string
	eventually(func() bool {
		letters = slices.Collect(strings.Lines(p.run(0, "dead")))
		return len(letters) >= len(texts)
	})
	if !slices.EqualFunc(letters, texts, strings.Contains) {
		p.Errorf("the dead letters are %.500q, and should have %q", letters, texts)
	}
}

func (s *served) ownMetric(name string) float64 {
	var status api.Status
	s.get("/api/status", &status)
	for _, c := range status.Components {
		if at := slices.IndexFunc(c.Metrics, func(m api.Metric) bool { return m.Name == name }); at >= 0 {
			return c.Metrics[at].Value
		}
	}
	return 0
}

func (p project) channelBytes() (size int64) {
	paths, _ := filepath.Glob(filepath.Join(p.dir, ".topohost/*/topohost.files/*/*.events"))
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			size += info.Size()
		}
	}
	return size
}

// eachNumber returns a line in the given format for each number from first up to end.
func eachNumber(format string, first, end int) string {
	var lines []byte
	for n := first; n < end; n++ {
		lines = append(fmt.Appendf(lines, format, n), '\n')
	}
	return string(lines)
}

func dialSpout(t *testing.T, network, address string) net.Conn {
	conn, err := net.Dial(network, address)
	must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

// sendAll reports whether the spout closed the connection in good order.
func sendAll(conn net.Conn, text string) bool {
	_, _ = io.WriteString(conn, text) // A refusal shows in the reading too.
	_ = conn.(interface{ CloseWrite() error }).CloseWrite()
	_, err := io.ReadAll(conn)
	return err == nil
}

func gzipped(text string) string {
	var packed bytes.Buffer
	packer, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	_, _ = io.WriteString(packer, text)
	_ = packer.Close()
	return packed.String()
}

func TestHTTPSpoutTakesJSONAndSetsTheMalformedAside(t *testing.T) {
	t.Parallel()
	s := newCollecting(t, "http", `"fields": ["n"], "include": ["sender"]`).serve()
	url := "http://" + s.addressOf("http")
	s.post(url, "{\n  \"n\": 1\n}", http.StatusOK, `{"accepted":1}`)
	s.post(url+"/any/path", `[{"n": 2}, "fig", {"n": 3}]`, http.StatusOK, `{"accepted":3}`)
	s.post(url, "{\"n\": 4}\r\n\r\n{\"n\": \n{\"n\": 5}", http.StatusOK, `{"accepted":3}`)
	s.post(url, "", http.StatusOK, `{"accepted":0}`)
	s.header.Set("Content-Encoding", "gzip")
	s.post(url, gzipped(`{"n": 6}`), http.StatusOK, `{"accepted":1}`)
	s.post(url, `{"n": "not packed"}`, http.StatusBadRequest, "cannot unpack")
	s.header = http.Header{"Topohost-Sender": {"ann"}}
	s.post(url, `{"n": 0}`, http.StatusBadRequest, "go together")
	s.header.Set("Topohost-Sequence", "9")
	s.post(url, `{"n": 7}`, http.StatusOK, `{"accepted":1}`)
	s.post(url, `{"n": 7}`, http.StatusOK, `"duplicate":true`)
	s.awaitOutput(eachNumber(`{"n":%d,"sender":"127.0.0.1"}`, 1, 8))
	s.awaitLetters("sender 127.0.0.1, event 3", "sender 127.0.0.1, event 6")
	s.fails(exitMistake, "it has one channel", "rebalance", "in=2")
}

func TestHTTPSpoutKeepsTheRulesOfListeners(t *testing.T) {
	t.Parallel()
	open := newCollecting(t, "http", `"token": ""`).serve()
	url := "http://" + open.addressOf("http")
	for _, open.header = range []http.Header{{"Origin": {"https://other.example"}}, {"Sec-Fetch-Site": {"cross-site"}}, {"Host": {"rebound.example"}}} {
		open.post(url, "1", http.StatusForbidden, `{"error":`)
	}
	open.header = http.Header{"Content-Encoding": {"gzip"}}
	open.post(url, strings.Repeat(gzipped(strings.Repeat("1", 1<<20)), 17), http.StatusRequestEntityTooLarge, "at most 16777216 bytes")
	open.header = http.Header{}
	conn := dialSpout(t, "tcp", url[len("http://"):])
	_, _ = io.WriteString(conn, "POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n1\n2\n")
	_ = conn.(*net.TCPConn).CloseWrite()
	if answer, _ := io.ReadAll(conn); !bytes.Contains(answer, []byte("408 Request Timeout")) {
		t.Errorf("half a body got: %s", answer)
	}
	open.post(url, "3", http.StatusOK, "")
	open.awaitOutput(`{"event":3}` + "\n")

	p := newCollecting(t, "http", `"token": "`+testToken+`", "tls": {"cert": "own.crt", "key": "own.key"}`)
	trusted := p.writeCertificate("own", time.Now().Add(time.Hour))
	s := p.serve()
	url = "https://" + s.addressOf("https")
	s.client.Transport = &http.Transport{TLSClientConfig: &tls.Config{RootCAs: trusted}}
	s.post(url, "1", http.StatusUnauthorized, "needs the token")
	s.expect(http.MethodGet, url+"/healthz", http.StatusOK, "ok")

	agent := newSending(t, `"url": "${URL}", "token": "${TOKEN}", "value": "line", "tls": "${TLS:-false}"`)
	agent.write("in.txt", "fig\n")
	agent.fails(exitFailed, "HTTPS server", "run", "--once", "--set", "URL=http"+url[len("https"):], "--set", "TOKEN="+testToken)
	agent.fails(exitFailed, "certificate", "run", "--once", "--set", "URL="+url, "--set", "TOKEN="+testToken)
	agent.write("topology.json", strings.Replace(agent.read("topology.json"), `"${TLS:-false}"`, fmt.Sprintf(`{"ca": %q}`, filepath.Join(p.dir, "own.crt")), 1))
	agent.fails(exitFailed, "the token is wrong", "run", "--once", "--set", "URL="+url, "--set", "TOKEN=another-one")
	agent.run(exitDone, "run", "--once", "--set", "URL="+url, "--set", "TOKEN="+testToken)
	s.awaitOutput(`{"event":"fig"}` + "\n")
	if shown := s.get("/api/topology", nil); strings.Contains(shown, testToken) {
		t.Errorf("the token is shown: %s", shown)
	}
}

func TestAnsweredEventsSurviveAKillAndAFullChannelSaysWait(t *testing.T) {
	t.Parallel()
	p := newCollecting(t, "http", `"channel_size": "10KB"`)
	s := p.serve()
	url, sent := "http://"+s.addressOf("http"), 0
	s.post("/api/deactivate", "", http.StatusOK, "")
	fill := func() {
		for began := sent; ; sent += 100 {
			s.header = http.Header{"Topohost-Sender": {"ann"}, "Topohost-Sequence": {strconv.Itoa(sent + 1)}}
			if status, header, _ := s.exchange(http.MethodPost, url, strings.NewReader(eachNumber("%d", sent, sent+100))); status != http.StatusOK {
				if status != http.StatusTooManyRequests || header.Get("Retry-After") != "1" || sent == began {
					t.Fatalf("after %d events: %d %v", sent, status, header)
				}
				return
			}
		}
	}
	if fill(); p.channelBytes() > 11_000 || p.read("out.jsonl") != "" {
		t.Errorf("the channel has %d bytes, and the output %.20q", p.channelBytes(), p.read("out.jsonl"))
	}
	s.kill()
	p.fails(exitDone, "does not listen", "run", "--once")
	if p.awaitOutput(eachNumber(`{"event":%d}`, 0, sent)); p.channelBytes() > 0 {
		t.Errorf("the channel still has %d bytes", p.channelBytes())
	}

	s = p.serve()
	url, s.header = "http://"+s.addressOf("http"), http.Header{"Topohost-Sender": {"ann"}, "Topohost-Sequence": {"1"}}
	s.post(url, "0", http.StatusOK, "duplicate")
	s.post("/api/deactivate", "", http.StatusOK, "")
	fill()
	s.post("/api/activate", "", http.StatusOK, "")
	p.awaitOutput(eachNumber(`{"event":%d}`, 0, sent))
	if !eventually(func() bool { return s.ownMetric("channel_bytes") == 0 }) {
		t.Error("the channel was never emptied")
	}

	s.stop()
	s = p.serve("--fresh")
	if strings.Contains(s.log(), "throws away") {
		t.Errorf("the channel was empty:\n%s", s.log())
	}
	url = "http://" + s.addressOf("http")
	s.post("/api/deactivate", "", http.StatusOK, "")
	fill()
	s.kill()
	p.fails(exitDone, "--fresh throws away its channel, with up to 10 KiB of events", "run", "--once", "--fresh")
	p.fails(exitDone, "starts with an empty channel", "state", "in", "--reset")
}

func TestAChannelThatCannotBeWrittenIsAnAnswerAndNoLoss(t *testing.T) {
	t.Parallel()
	s := newCollecting(t, "http", `"channel_size": "1KB"`).serve()
	url := "http://" + s.addressOf("http")
	s.post("/api/deactivate", "", http.StatusOK, "")
	s.header = http.Header{"Topohost-Sender": {"ann"}, "Topohost-Sequence": {"1"}}
	s.post(url, eachNumber("%d", 0, 100), http.StatusOK, "")
	folders, _ := filepath.Glob(filepath.Join(s.dir, ".topohost/*/topohost.files/*/*.events"))
	obstacle := filepath.Join(filepath.Dir(folders[0]), "senders.new")
	s.write(filepath.Join(obstacle[len(s.dir):], "file"), "")
	s.header.Set("Topohost-Sequence", "2")
	s.post(url, "100", http.StatusServiceUnavailable, "cannot be written to")
	must(t, os.RemoveAll(obstacle))
	s.post(url, "100", http.StatusOK, `{"accepted":1}`)
	s.post("/api/activate", "", http.StatusOK, "")
	s.awaitOutput(eachNumber(`{"event":%d}`, 0, 101))
}

func TestTCPSpoutTakesLinesOnlyFromThoseWhoMaySend(t *testing.T) {
	t.Parallel()
	s := newCollecting(t, "tcp", `"allow": ["127.0.0.1", "10.1.0.0/16"]`).serve()
	address, long := s.addressOf("tcp"), strings.Repeat("x", 100_000)
	for _, start := range []string{"POST / HTTP/1.1\r\nHost: x\r\n\r\n", "POST /" + long + " HTTP/1.1\r\n\r\n", "\x16\x03\x01\n"} {
		sendAll(dialSpout(t, "tcp", address), start+"from a page\n")
	}
	if other, err := (&net.Dialer{LocalAddr: &net.TCPAddr{IP: net.IPv4(127, 0, 0, 2)}}).Dial("tcp", address); err == nil {
		sendAll(other, "not allowed\n")
		_ = other.Close()
		s.awaitLog(`refused a connection from 127\.0\.0\.2`)
	}
	s.post("/api/deactivate", "", http.StatusOK, "")
	if !sendAll(dialSpout(t, "tcp", address), "GET /shop 200\r\n\n"+long+"\n"+strings.Repeat(long, 11)+"\n\xff\nlast") {
		t.Error("the connection was reset")
	}
	s.kill()
	s.run(exitDeadLetters, "run", "--once")
	s.awaitOutput(`{"line":"GET /shop 200"}` + "\n" + `{"line":"` + long + `"}` + "\n" + `{"line":"last"}` + "\n")
	s.awaitLetters("longer than the limit of 1 MiB", "not UTF-8")
}

func TestAFullChannelHoldsBackTCPAndDropsUDP(t *testing.T) {
	t.Parallel()
	p := newCollecting(t, "syslog", `"channel_size": "64KB"`)
	p.write("topology.json", strings.Replace(p.read("topology.json"), `"path"`, `"fields": ["msgid"], "path"`, 1))
	s := p.serve()
	s.post("/api/deactivate", "", http.StatusOK, "")
	const lines = 1000
	var stored atomic.Bool
	conn := dialSpout(t, "tcp", s.addressOf("tcp"))
	go func() {
		stored.Store(sendAll(conn, eachNumber("<13>1 - - - - %d - "+strings.Repeat("x", 500), 0, lines)))
	}()
	s.awaitLog(`reached its "channel_size"`)
	datagrams := dialSpout(t, "udp", s.addressOf("udp"))
	_, _ = io.WriteString(datagrams, strings.Repeat("x", 65_000))
	if s.awaitLog("dropping datagrams"); s.ownMetric("dropped") != 1 || stored.Load() || p.channelBytes() > 140_000 {
		t.Errorf("%v dropped, all stored: %v, %d bytes", s.ownMetric("dropped"), stored.Load(), p.channelBytes())
	}
	s.post("/api/activate", "", http.StatusOK, "")
	if p.awaitOutput(eachNumber(`{"msgid":"%d"}`, 0, lines)); !eventually(stored.Load) {
		t.Error("the sender was never told")
	}
}

func TestSyslogFromTheLoggerProgram(t *testing.T) {
	t.Parallel()
	need(t, "the logger of util-linux", "logger", "--octet-count", "--help")
	s := newCollecting(t, "syslog", `"zone": "Asia/Shanghai"`).serve()
	hostname, _ := os.Hostname()
	for i, flags := range []string{"--udp --rfc3164", "--udp --rfc5424", "--tcp --rfc3164", "--tcp --rfc5424", "--tcp --rfc3164 --octet-count", "--tcp --rfc5424 --octet-count"} {
		_, port, _ := net.SplitHostPort(s.addressOf(flags[2:5]))
		text, want := "caf\xe9 no. 1", "café no. 1"
		if strings.Contains(flags, "octet") {
			text, want = "two\nlines", "two\nlines"
		}
		logger := exec.Command("logger", append(strings.Fields(flags), "-n", "127.0.0.1", "-P", port, "-t", "shop", "--id=41", "-p", "local3.err", text)...)
		logger.Env = append(os.Environ(), "TZ=CST-8")
		must(t, logger.Run())
		var lines []string
		if !eventually(func() bool { lines = slices.Collect(strings.Lines(s.read("out.jsonl"))); return len(lines) > i }) {
			t.Fatalf("%s: nothing came", flags)
		}
		var got struct {
			Time                                        time.Time
			Host, Facility, Severity, App, Pid, Message string
		}
		must(t, json.Unmarshal([]byte(lines[i]), &got))
		if time.Since(got.Time).Abs() > time.Hour || !strings.HasPrefix(hostname, got.Host) || got.Host == "" ||
			got.Facility+got.Severity+got.App+got.Pid != "local3errshop41" || got.Message != want {
			t.Errorf("%s: %s", flags, lines[i])
		}
	}
	_, _ = io.WriteString(dialSpout(t, "udp", s.addressOf("udp")), "<999>fig")
	s.awaitLetters("sender 127.0.0.1, event 7")
}

func TestSyslogOverTLS(t *testing.T) {
	t.Parallel()
	p := newCollecting(t, "syslog", `"tls": {"cert": "own.crt", "key": "own.key"}`)
	trusted := p.writeCertificate("own", time.Now().Add(time.Hour))
	s := p.serve()
	sendAll(dialSpout(t, "tcp", s.addressOf("tls")), "<13>in the clear\n")
	conn, err := tls.Dial("tcp", s.addressOf("tls"), &tls.Config{RootCAs: trusted})
	must(t, err)
	defer conn.Close()
	sendAll(conn, "<11>2024-03-01T08:00:00Z web1 fig\x00")
	s.awaitOutput(`{"time":"2024-03-01T08:00:00Z","host":"web1","facility":"user","severity":"err","app":null,"pid":null,"msgid":null,"data":null,"message":"fig"}` + "\n")
	if strings.Contains(s.log(), "udp://") {
		t.Error("it takes UDP, which has no TLS")
	}
}
