package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/colinmarc/hdfs/v2"

	"github.com/topohost/topohost/cmd/internal/services"
)

// A running is a command in the background, whose log can be read meanwhile.
type running struct {
	project
	cmd     *exec.Cmd
	logName string
	seen    int // How much of the log has been awaited.
}

func (p project) start(args ...string) *running {
	log, err := os.CreateTemp(p.dir, "log")
	must(p.T, err)
	defer log.Close()
	r := &running{project: p, cmd: p.command(args...), logName: filepath.Base(log.Name())}
	r.cmd.Stderr = log
	must(p.T, r.cmd.Start())
	p.Cleanup(func() { _ = r.cmd.Process.Kill() })
	return r
}

func (r *running) log() string { return r.read(r.logName) }

// awaitLog waits for a line that is later than the last one awaited.
func (r *running) awaitLog(pattern string) {
	r.Helper()
	var at []int
	if !eventually(func() bool { at = regexp.MustCompile(pattern).FindStringIndex(r.log()[r.seen:]); return at != nil }) {
		r.Fatalf("the log never had %s\n%s", pattern, r.log())
	}
	r.seen += at[1]
}

// upload copies the logs in a folder to HDFS, and returns their names.
func upload(p project, c *services.Cluster, from, to string) (names []string) {
	client, err := c.HDFSClient()
	must(p.T, err)
	defer client.Close()
	must(p.T, client.MkdirAll(to, 0o777))
	paths, _ := filepath.Glob(filepath.Join(p.dir, from, "*.TXT"))
	for _, path := range paths {
		names = append(names, filepath.Base(path))
		file, err := client.Create(to + "/" + filepath.Base(path))
		must(p.T, err)
		_, err = file.Write([]byte(p.read(filepath.Join(from, filepath.Base(path)))))
		must(p.T, err)
		eventually(func() bool { err = file.Close(); return !hdfs.IsErrReplicating(err) })
		must(p.T, err)
	}
	return names
}

func TestMobilelogGoesFromHDFSToHBase(t *testing.T) {
	p, reference := newProject(t, "msgpack"), sharedFile(t, "mobilelog.py")
	c := sharedCluster(t, services.HBase, services.NameNode, services.DataNode)
	p.python(reference, "make", "made", "200000")
	var totals map[string]int
	must(t, json.Unmarshal(p.python(reference, "expect", "made"), &totals))
	upload(p, c, "made", "/storm/mobilelog")
	p.run(0, "run", fromRoot(t, "examples/mobilelog/topology.json"), "--once", "--state", "state",
		"--set", "LOGS="+c.HDFS()+"/storm/mobilelog", "--set", "STORE="+c.HBase())
	rows, alerts := totals["log_rows"], totals["threshold_rows"]
	want := fmt.Sprintf("%d %d 0\n%d %d %d\n", rows, 15*rows, alerts, alerts, totals["threshold_count_sum"])
	if got := java(t, c, "totals t_mobilenet_log", "totals t_mobilenet_threshold", "drop t_mobilenet_log"); got != want {
		t.Errorf("HBase's client counts\n%swant\n%s", got, want)
	}
}

// outageTopology is the main job in a namespace of its own, with counters and a lookup beside it.
func outageTopology(p project) string {
	for _, name := range []string{"topology.json", "mobilelog.py"} {
		content, err := os.ReadFile(fromRoot(p.T, "examples/mobilelog/"+name))
		must(p.T, err)
		p.write(name, string(content))
	}
	return strings.NewReplacer(`"t_mobilenet_`, `"outage:`, `"bolts": {`, `"config": {"topohost.checkpoint.secs": 0.1}, "bolts": {
	 "find": {"use": "lookup", "inputs": ["parse"], "with": {"store": "${STORE}", "table": "outage:hosts", "row": "{HOST}", "columns": {"N": "*"},
	          "types": {"N": "long"}}},
	 "tally": {"use": "table", "inputs": ["find"], "parallelism": 2,
	           "with": {"store": "${STORE}", "create": true, "table": "outage:hosts", "row": "{HOST}", "counters": {"N": {"n": 1}}}},`,
	).Replace(p.read("topology.json"))
}

func TestOutagesChangeNothing(t *testing.T) {
	const parts, perPart = 6, 5000
	c, p := sharedCluster(t, services.HBase, services.NameNode, services.DataNode), newProject(t, "msgpack")
	p.write("topology.json", outageTopology(p))
	p.python(fromRoot(t, "examples/mobilelog/generate.py"), "made", strconv.Itoa(parts*perPart))
	paths, _ := filepath.Glob(filepath.Join(p.dir, "made", "*"))
	var lines []string
	for _, path := range paths {
		lines = append(lines, strings.SplitAfter(strings.TrimSuffix(p.read("made/"+filepath.Base(path)), "\n")+"\n", "\n")...)
		lines = lines[:len(lines)-1]
	}
	for part := range parts {
		p.write(fmt.Sprintf("parts/%d.TXT", part), strings.Join(lines[part*perPart:(part+1)*perPart], ""))
	}
	staged := upload(p, c, "parts", "/outage/staged")
	release := func() {
		client, err := c.HDFSClient()
		must(t, err)
		must(t, errors.Join(client.MkdirAll("/outage/logs", 0o777), client.Rename("/outage/staged/"+staged[0], "/outage/logs/"+staged[0]), client.Close()))
		staged = staged[1:]
	}
	saved := func() int {
		output, _ := p.command("scan", "outage:log", "--store", c.HBase()).Output()
		return strings.Count(string(output), "\n")
	}
	// progress lets a file in, and returns when some of it has arrived.
	progress := func(r *running) {
		before := saved()
		if release(); !eventually(func() bool { return saved() > before }) {
			t.Fatalf("the run makes no progress\n%s", r.log())
		}
	}
	run := []string{"run", "--set", "LOGS=" + c.HDFS() + "/outage/logs", "--set", "STORE=" + c.HBase()}

	release()
	r := p.start(run...)
	eventually(func() bool { return saved() > 0 })
	for _, outage := range []struct {
		server services.Server
		cause  string
	}{{services.DataNode, `spout "logs": waiting`}, {services.HBase, `bolt .*hbase://.*(ZooKeeper|server)`}} {
		c.Kill(outage.server)
		release()
		r.awaitLog(`warning: ` + outage.cause)
		must(t, c.Start(t.Context(), outage.server))
		r.awaitLog(`going on after waiting`)
	}
	progress(r)
	c.Kill(services.NameNode)
	r.awaitLog(`spout "logs": (waiting|.*NameNode)`)
	must(t, c.Start(t.Context(), services.NameNode, services.DataNode))
	progress(r)
	must(t, r.cmd.Process.Signal(syscall.SIGKILL))
	if _ = r.cmd.Wait(); strings.Contains(r.log(), "DATA RACE") {
		t.Fatal(r.log())
	}
	release()
	p.run(0, append(run, "--once")...)

	wantHosts := map[string]int{}
	for _, line := range lines {
		wantHosts[strings.Split(line, "|")[31]]++
	}
	hosts := p.scan("outage:hosts", "--store", c.HBase(), "--type", "N:n=long")
	if !maps.EqualFunc(hosts, wantHosts, func(cells map[string]string, n int) bool { return cells["N:n"] == strconv.Itoa(n) }) {
		t.Errorf("the counters are %v, want %v", hosts, wantHosts)
	}
	alerts := alertsIn(t, filepath.Join(p.dir, "made"), 2)
	if got := p.scan("outage:threshold", "--store", c.HBase()); len(alerts) == 0 || !maps.EqualFunc(got, alerts, maps.Equal) {
		t.Errorf("there are %d alerts, want %d", len(got), len(alerts))
	}
	if rows, dead := saved(), p.run(0, "dead"); rows != len(lines) || dead != "" {
		t.Errorf("%d of %d rows are saved; the dead letters are %q", rows, len(lines), dead)
	}
}
