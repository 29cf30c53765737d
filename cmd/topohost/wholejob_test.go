package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/topohost/topohost/cmd/internal/services"
)

// putLogs copies the logs in one of a project's folders to HDFS, and returns their names.
func (h *hdfsSite) putLogs(p project, from, to string) (names []string) {
	paths, _ := filepath.Glob(filepath.Join(p.dir, from, "*.TXT"))
	for _, path := range paths {
		name := filepath.Base(path)
		must(h.t, h.MkdirAll(h.path(to), 0o777))
		writer, err := h.Create(h.path(to + "/" + name))
		must(h.t, err)
		must(h.t, finishFile(writer, p.read(from+"/"+name)))
		names = append(names, name)
	}
	return names
}

func TestMobilelogGoesFromHDFSToHBase(t *testing.T) {
	p, reference := newProject(t, "msgpack"), sharedFile(t, "mobilelog.py")
	c := sharedCluster(t, services.HBase, services.NameNode, services.DataNode)
	p.python(reference, "make", "made", "200000")
	var totals map[string]int
	must(t, json.Unmarshal(p.python(reference, "expect", "made"), &totals))
	h := newHDFSSite(t, c)
	h.putLogs(p, "made", "mobilelog")
	p.run(0, "run", fromRoot(t, "examples/mobilelog/topology.json"), "--once", "--state", "state",
		"--set", "LOGS="+h.url("mobilelog"), "--set", "STORE="+c.HBase())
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
	lines := generatedLines(p, parts*perPart)
	for part := range parts {
		p.write(fmt.Sprintf("parts/%d.TXT", part), strings.Join(lines[part*perPart:(part+1)*perPart], ""))
	}
	h := newHDFSSite(t, c)
	staged := h.putLogs(p, "parts", "staged")
	must(t, h.MkdirAll(h.path("logs"), 0o777))
	release := func() {
		h.reconnect()
		must(t, h.Rename(h.path("staged/"+staged[0]), h.path("logs/"+staged[0])))
		staged = staged[1:]
	}
	saved := func() int {
		output, _ := p.command("scan", "outage:log", "--store", c.HBase()).Output()
		return strings.Count(string(output), "\n")
	}
	// progress lets a file in, and returns when some of it has arrived.
	progress := func(r *watchedRun) {
		before := saved()
		release()
		r.await("more rows", func() bool { return saved() > before })
	}
	run := []string{"run", "--set", "LOGS=" + h.url("logs"), "--set", "STORE=" + c.HBase()}

	release()
	r := p.watch(run[1:]...)
	r.await("the first rows", func() bool { return saved() > 0 })
	for _, outage := range []struct {
		server services.Server
		cause  string
	}{{services.DataNode, `spout "logs": waiting`}, {services.HBase, `bolt .*hbase://.*(ZooKeeper|server)`}} {
		c.Kill(outage.server)
		release()
		r.says(`warning: ` + outage.cause)
		must(t, c.Start(t.Context(), outage.server))
		r.says(`going on after waiting`)
	}
	progress(r)
	c.Kill(services.NameNode)
	r.says(`spout "logs": (waiting|.*NameNode)`)
	must(t, c.Start(t.Context(), services.NameNode, services.DataNode))
	progress(r)
	r.ends(-1, syscall.SIGKILL)
	release()
	p.run(0, append(run, "--once")...)

	if expectMobilelog(p, c, "outage", lines, filepath.Join(p.dir, "made")); p.run(0, "dead") != "" {
		t.Error("there are dead letters")
	}
}

// generatedLines returns made-up records of the main job, which are also in the folder "made".
func generatedLines(p project, records int) (lines []string) {
	p.python(fromRoot(p.T, "examples/mobilelog/generate.py"), "made", strconv.Itoa(records))
	paths, _ := filepath.Glob(filepath.Join(p.dir, "made", "*"))
	for _, path := range paths {
		lines = append(lines, strings.SplitAfter(strings.TrimSuffix(p.read("made/"+filepath.Base(path)), "\n")+"\n", "\n")...)
		lines = lines[:len(lines)-1]
	}
	return lines
}

// expectMobilelog checks what outageTopology has made in a namespace of the lines, which are those of the files in a folder.
func expectMobilelog(p project, c *services.Cluster, namespace string, lines []string, folder string) {
	wantHosts := map[string]int{}
	for _, line := range lines {
		wantHosts[strings.Split(line, "|")[31]]++
	}
	hosts := p.scan(namespace+":hosts", "--store", c.HBase(), "--type", "N:n=long")
	if !maps.EqualFunc(hosts, wantHosts, func(cells map[string]string, n int) bool { return cells["N:n"] == strconv.Itoa(n) }) {
		p.Errorf("the counters are %v, want %v", hosts, wantHosts)
	}
	alerts := alertsIn(p.T, folder, 2)
	if got := p.scan(namespace+":threshold", "--store", c.HBase()); len(alerts) == 0 || !maps.EqualFunc(got, alerts, maps.Equal) {
		p.Errorf("there are %d alerts, want %d, or their counts differ", len(got), len(alerts))
	}
	if rows := strings.Count(p.run(0, "scan", namespace+":log", "--store", c.HBase()), "\n"); rows != len(lines) {
		p.Errorf("%d of %d rows are saved", rows, len(lines))
	}
}
