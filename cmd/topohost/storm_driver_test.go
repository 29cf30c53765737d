package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/topohost/topohost/host/tuple"
)

// An sdk is how a host other than topohost starts a function.
type sdk struct {
	name, extension string
	runner          []string
}

var sdks = []sdk{
	{"python", ".py", []string{"python3", "-m", "topohost"}},
	{"ruby", ".rb", []string{"ruby", "-r", "topohost", "-e", "Topohost.serve"}},
}

// projectWithSDKs is a project in which the SDKs are installed, as they would be on a Storm worker.
func projectWithSDKs(t *testing.T) project {
	needRuby(t, "msgpack")
	p := newProject(t, "msgpack")
	root, err := filepath.Abs("../..")
	must(t, err)
	p.env = append(p.env, "PYTHONPATH="+root+"/python", "RUBYLIB="+root+"/ruby/lib")
	return p
}

// A stormDriver plays Storm's ShellBolt or ShellSpout. Its messages are JSON text, whatever is on the pipes.
type stormDriver struct {
	project
	serializer string
	cmd        *exec.Cmd
	to         io.WriteCloser
	from       *bufio.Reader
	stderr     bytes.Buffer
}

// launchOnStorm starts a function and sends the handshake. wiring is the part of the context about streams.
func launchOnStorm(t *testing.T, s sdk, serializer, wiring, function string, settings ...string) *stormDriver {
	d := &stormDriver{project: projectWithSDKs(t), serializer: serializer}
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	d.cmd = exec.CommandContext(ctx, s.runner[0], s.runner[1:]...)
	d.cmd.Args = append(append(d.cmd.Args, "functions"+s.extension+":"+function), settings...)
	d.cmd.Dir, d.cmd.Env, d.cmd.Stderr = "testdata/on_storm", append(d.env, "LC_ALL=C"), &d.stderr
	stdout, err := d.cmd.StdoutPipe()
	must(t, err)
	d.from = bufio.NewReader(stdout)
	d.to, err = d.cmd.StdinPipe()
	must(t, err)
	must(t, d.cmd.Start())
	t.Cleanup(func() { cancel(); _ = d.cmd.Wait() })
	d.send(`{"conf": {"topology.tick.tuple.freq.secs": 5, "topology.max.spout.pending": null}, "pidDir": ` + strconv.Quote(d.dir) + `,
		"context": {"taskid": 3, "componentid": "it", ` + wiring + `,
		            "task->component": {"1": "__acker", "2": "up", "3": "it", "9": "next", "10": "next"}}}`)
	return d
}

// startOnStorm also checks the answer to the handshake.
func startOnStorm(t *testing.T, s sdk, serializer, wiring, function string, settings ...string) *stormDriver {
	d := launchOnStorm(t, s, serializer, wiring, function, settings...)
	pid := strconv.Itoa(d.cmd.Process.Pid)
	d.expect(`{"pid": ` + pid + `}`)
	_, err := os.Stat(filepath.Join(d.dir, pid))
	must(t, err)
	return d
}

func (d *stormDriver) send(text string) {
	d.Helper()
	data, err := []byte(text+"\nend\n"), error(nil)
	if d.serializer == "msgpack" {
		data, err = tuple.AppendFromJSON(nil, []byte(text))
		must(d.T, err)
	}
	_, err = d.to.Write(data)
	must(d.T, err)
}

// receive returns the next message as JSON with sorted keys.
func (d *stormDriver) receive() string {
	d.Helper()
	var text []byte
	var err error
	if d.serializer == "msgpack" {
		if text, err = msgpack.NewDecoder(d.from).DecodeRaw(); err == nil {
			text, err = tuple.AppendJSON(nil, text, tuple.Display)
		}
	}
	for line := ""; d.serializer == "json" && err == nil && line != "end\n"; line, err = d.from.ReadString('\n') {
		text = append(text, line...)
	}
	if err != nil {
		d.Fatalf("no message: %v; exit status %d\n%s", err, d.hangUp(), &d.stderr)
	}
	return d.sorted(string(text))
}

func (d *stormDriver) sorted(text string) string {
	decoder, value := json.NewDecoder(strings.NewReader(text)), any(nil)
	decoder.UseNumber()
	must(d.T, decoder.Decode(&value))
	sorted, _ := json.Marshal(value)
	return string(sorted)
}

func (d *stormDriver) expect(messages ...string) {
	d.Helper()
	for _, want := range messages {
		if got := d.receive(); got != d.sorted(want) {
			d.Fatalf("got %.500s, want %.500s", got, want)
		}
	}
}

func (d *stormDriver) expectMatch(pattern string) {
	d.Helper()
	if got := d.receive(); !regexp.MustCompile(pattern).MatchString(got) {
		d.Fatalf("got %.500s, want a match for %s", got, pattern)
	}
}

// hangUp returns the exit status.
func (d *stormDriver) hangUp() int {
	_ = d.to.Close()
	return exitStatus(d.cmd.Wait())
}
