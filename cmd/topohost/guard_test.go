package main

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	sockets "github.com/shirou/gopsutil/v4/net"
)

const testToken = "correct-horse-7"

// fails checks the exit status of a command, and that what it says has a text.
func (p project) fails(status int, text string, args ...string) {
	p.Helper()
	if said, err := p.command(args...).CombinedOutput(); exitStatus(err) != status || !strings.Contains(string(said), text) {
		p.Errorf("topohost %q: %v: %s\nwant status %d and %s", args, err, said, status, text)
	}
}

func TestNothingListensUnlessAsked(t *testing.T) {
	p := newCopyProject(t)
	for ui, want := range map[string][]string{"": nil, "0": {"127.0.0.1"}} {
		cmd := p.command("run", "--ui", ui)
		must(t, cmd.Start())
		ran := eventually(func() bool { return p.command("status").Run() == nil })
		open, err := sockets.ConnectionsPid("inet", int32(cmd.Process.Pid))
		_, _ = cmd.Process.Kill(), cmd.Wait()
		var addresses []string
		for _, socket := range open {
			addresses = append(addresses, socket.Laddr.IP)
		}
		if !ran || err != nil || !slices.Equal(addresses, want) {
			t.Errorf("--ui %q: sockets at %v, want %v (%v)", ui, addresses, want, err)
		}
	}
}

func TestOtherOriginsCanNeitherReadNorSteer(t *testing.T) {
	s := newCopyProject(t).serve()
	port := s.url[strings.LastIndex(s.url, ":"):]
	for _, s.header = range []http.Header{
		{"Origin": {"https://other.example"}, "Content-Type": {"text/plain"}},
		{"Origin": {"http://127.0.0.1:1"}, "Content-Type": {"application/x-www-form-urlencoded"}},
		{"Origin": {"null"}},
		{"Referer": {"https://other.example/page"}},
		{"Sec-Fetch-Site": {"cross-site"}},
		{"Sec-Fetch-Site": {"same-site"}},
		{"Host": {"rebound.example" + port}, "Origin": {"http://rebound.example" + port}, "Sec-Fetch-Site": {"same-origin"}},
		{"Host": {"localhost.example" + port}},
		{"Host": {"0.0.0.0" + port}},
	} {
		for _, route := range []string{"GET /api/logs", "GET /metrics", "GET /drpc/f/x", "POST /api/kill", "OPTIONS /api/kill"} {
			method, path, _ := strings.Cut(route, " ")
			s.expect(method, path, http.StatusForbidden, `{"error":`)
		}
	}
	for _, s.header = range []http.Header{
		{}, {"Origin": {s.url}}, {"Sec-Fetch-Site": {"same-origin"}}, {"Sec-Fetch-Site": {"none"}}, {"Host": {"localhost:9"}}, {"Host": {"[::1]:9"}},
	} {
		s.expect(http.MethodPost, "/api/activate", http.StatusOK, `"state":"active"`)
	}
	s.header = http.Header{"Sec-Fetch-Site": {"cross-site"}, "Sec-Fetch-Dest": {"iframe"}}
	s.expect(http.MethodGet, "/", http.StatusForbidden, "other web origins")
	s.header.Set("Sec-Fetch-Dest", "document")
	s.expect(http.MethodGet, "/", http.StatusOK, "<html")
	for _, path := range []string{"/", "/api/logs"} {
		_, h, _ := s.exchange(http.MethodGet, path, nil)
		if !strings.Contains(h.Get("Content-Security-Policy"), "frame-ancestors 'none'") ||
			h.Get("X-Content-Type-Options") != "nosniff" || h.Get("Access-Control-Allow-Origin") != "" {
			t.Errorf("%s: %v", path, h)
		}
	}
}

func TestLargeRequestsAreRefused(t *testing.T) {
	s := newCopyProject(t).serve()
	const limit = 1 << 20
	padded := func(size int) io.Reader { return strings.NewReader(strings.Repeat(" ", size-2) + "{}") }
	for body, want := range map[io.Reader]int{
		padded(limit): http.StatusOK, padded(limit + 1): http.StatusRequestEntityTooLarge,
		io.MultiReader(padded(limit + 1)): http.StatusRequestEntityTooLarge, // Its length is not told.
	} {
		if status, _, answer := s.exchange(http.MethodPost, "/api/dead/discard", body); status != want {
			t.Errorf("%d %s, want %d", status, answer, want)
		}
	}
	s.header.Set("Padding", strings.Repeat("x", 80<<10))
	if status, _ := s.request(http.MethodGet, "/healthz", ""); status != http.StatusRequestHeaderFieldsTooLarge {
		t.Errorf("large headers: %d", status)
	}
}

func TestATokenGuardsAllDataAndStaysWithTheHost(t *testing.T) {
	p := newCopyProject(t)
	p.env = append(p.env, tokenVariable+"="+testToken)
	p.write("topology.json", `{"name": "env", "spouts": {"in": {"script": ["sh", "-c", "echo inherited:$TOPOHOST_TOKEN. >&2"]}}}`)
	s := p.serve("--drpc", "0")
	s.awaitLog(`inherited:\.`)
	for _, s.header = range []http.Header{{}, {"Authorization": {"Bearer " + testToken + "x"}}, {"Authorization": {testToken}}, {"Cookie": {"token=" + testToken}}} {
		for _, path := range []string{"/api/logs", "/api/logs?token=" + testToken, "/assets/../api/logs", "/metrics", "/api/v1/topology/summary", s.drpcURL + "/drpc/f"} {
			s.expect(http.MethodGet, path, http.StatusUnauthorized, "token")
		}
		s.expect(http.MethodPost, "/api/kill", http.StatusUnauthorized, "token")
	}
	s.header = http.Header{}
	for _, path := range []string{"/", "/healthz", "/readyz", strings.Replace(s.url, "//", "//anyone:"+testToken+"@", 1) + "/api/logs"} {
		s.get(path, nil)
	}
	s.header = http.Header{"Authorization": {"Bearer " + testToken}, "Host": {"topologies.example"}}
	s.get("/api/logs", nil)
	s.header.Set("Origin", "https://other.example")
	s.expect(http.MethodGet, "/api/logs", http.StatusForbidden, "other web origins")
	p.run(exitDone, "status") // The socket needs none.
}

// writeCertificate writes NAME.crt and NAME.key for 127.0.0.1.
func (p project) writeCertificate(name string, until time.Time) *x509.CertPool {
	public, private, err := ed25519.GenerateKey(nil)
	must(p.T, err)
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: until}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	must(p.T, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	must(p.T, err)
	p.write(name+".crt", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})))
	p.write(name+".key", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	trusted := x509.NewCertPool()
	trusted.AppendCertsFromPEM([]byte(p.read(name + ".crt")))
	return trusted
}

func TestTLSWithATokenFromAFile(t *testing.T) {
	p := newCopyProject(t)
	trusted := p.writeCertificate("own", time.Now().Add(time.Hour))
	p.write("token", testToken+"\r\n")
	s := p.serve("--tls-cert", "own.crt", "--tls-key", "own.key", "--token-file", "token")
	s.client.Transport = &http.Transport{TLSClientConfig: &tls.Config{RootCAs: trusted}}
	s.expect(http.MethodGet, "/api/logs", http.StatusUnauthorized, "needs the token")
	s.header.Set("Authorization", "Bearer "+testToken)
	s.expect(http.MethodGet, "/api/logs", http.StatusOK, "serving the UI and the API at https://")
	s.expect(http.MethodGet, strings.Replace(s.url, "https", "http", 1)+"/api/logs", http.StatusBadRequest, "HTTPS")
}

func TestWrongWaysToListenAreExplained(t *testing.T) {
	p := newCopyProject(t)
	p.writeCertificate("old", time.Date(2020, 1, 2, 0, 0, 0, 0, time.UTC))
	p.writeCertificate("other", time.Now())
	p.write("short", "abc")
	busy, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer busy.Close()
	p.fails(exitFailed, "address already in use; choose another", "run", "--once", "--ui", busy.Addr().String())
	for flags, text := range map[string]string{
		"--ui 0.0.0.0:0":            "--ui 0.0.0.0:0 can be reached from other machines, so it needs a token",
		"--ui 0 --drpc :0":          "--drpc :0 can be reached from other machines",
		"--ui 127.0.0.1":            "missing port in address\nWrite HOST:PORT",
		"--ui 0 --token-file short": "the token in short must be one word of 8",
		"--ui 0 --token-file none":  "cannot read the token: open none",
		"--tls-cert old.crt":        "go with --ui or --drpc",
		"--ui 0 --tls-cert old.crt": "needs both a certificate and its key",

		"--ui 0 --tls-cert old.crt --tls-key other.key": "cannot use the certificate old.crt with the key other.key: tls: private key does not match",
	} {
		p.fails(exitMistake, text, append([]string{"run", "--once"}, strings.Fields(flags)...)...)
	}
	p.fails(exitDone, "old.crt expired on 2020-01-02", "run", "--once", "--ui", "0", "--tls-cert", "old.crt", "--tls-key", "old.key")
}

func TestProbesFollowTheRun(t *testing.T) {
	p := newCopyProject(t)
	p.write("slow.py", "import os, pathlib, time\npathlib.Path('importing').write_text('yes')\nwhile not os.path.exists('go'):\n    time.sleep(0.01)\ndef slow(line): pass\n")
	p.write("topology.json", `{"name": "slow", "spouts": {"in": {"use": "files", "with": {"path": "in.txt"}}},
		"bolts": {"slow": {"python": "slow.py:slow", "inputs": ["in"]}}}`)
	s := p.listen()
	if !eventually(func() bool { return p.read("importing") != "" }) {
		t.Fatal("the bolt was never imported")
	}
	s.expect(http.MethodGet, "/healthz", http.StatusOK, "ok")
	s.expect(http.MethodGet, "/readyz", http.StatusServiceUnavailable, "starting")
	p.fails(exitDone, "slow  starting", "list")
	p.fails(exitNotRunning, "still starting", "status")
	p.write("go", "")
	if !eventually(func() bool { status, _ := s.request(http.MethodGet, "/readyz", ""); return status == http.StatusOK }) {
		t.Fatal("it never became ready")
	}
	s.expect(http.MethodPost, "/api/deactivate", http.StatusOK, "inactive")
	s.expect(http.MethodGet, "/readyz", http.StatusServiceUnavailable, "inactive")
	s.expect(http.MethodGet, "/healthz", http.StatusOK, "ok")
}
