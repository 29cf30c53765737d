package main

import (
	"encoding/csv"
	"encoding/json"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/creack/pty"
)

func fromRoot(t *testing.T, path string) string {
	absolute, err := filepath.Abs(filepath.Join("..", "..", path))
	must(t, err)
	return absolute
}

// sharedFile returns reference material that is kept beside the repository, not in it.
func sharedFile(t *testing.T, name string) string {
	path := fromRoot(t, filepath.Join("..", "shared", name))
	if _, err := os.Stat(path); err != nil {
		t.Skipf("%s is not beside the repository", name)
	}
	return path
}

func (p project) python(args ...string) []byte {
	p.Helper()
	cmd := exec.Command("python3", args...)
	cmd.Dir = p.dir
	output, err := cmd.Output()
	must(p.T, err)
	return output
}

// alertsIn works out the main job's alerts from its input.
func alertsIn(t *testing.T, folder string, limit int) map[string]map[string]string {
	counts, alerts := map[string]int{}, map[string]map[string]string{}
	paths, _ := filepath.Glob(filepath.Join(folder, "*.TXT"))
	for _, path := range paths {
		content, err := os.ReadFile(path)
		must(t, err)
		for line := range strings.Lines(string(content)) {
			columns := strings.Split(line, "|")
			key := columns[29] + columns[0][:10] + "T" + columns[0][11:13] + ":00:00Z"
			if counts[key]++; counts[key] > limit {
				alerts[key] = map[string]string{"STAT_INFO:COUNT": strconv.Itoa(counts[key])}
			}
		}
	}
	return alerts
}

func TestMobilelogSampleGivesItsAlerts(t *testing.T) {
	for i, name := range []string{"topology.json", "alerts.json"} {
		p := newProject(t, codecs[i])
		p.run(0, "run", fromRoot(t, "examples/mobilelog/"+name), "--once", "--state", "state", "--set", "THRESHOLD=5", "--set", "STORE=local")
		want := alertsIn(t, fromRoot(t, "examples/mobilelog/logs"), 5)
		if got := p.scan("t_mobilenet_threshold", "--state", "state"); len(want) == 0 || !maps.EqualFunc(got, want, maps.Equal) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func TestMobilelogSavesEachColumnAndSetsBadRecordsAside(t *testing.T) {
	p := newProject(t, "json")
	columns := make([]string, 35)
	for i := range columns {
		columns[i] = "c" + strconv.Itoa(i)
	}
	badTime := strings.Join(columns, "|")
	columns[0], columns[33] = "2014-01-09 08:55:00.000", ""
	p.write("logs/a.TXT", "too|short\n"+badTime+"\n"+strings.Join(columns[:34], "|")+"\r\n")
	p.run(exitDeadLetters, "run", fromRoot(t, "examples/mobilelog/topology.json"), "--once", "--state", "state", "--set", "LOGS=logs")
	want := map[string]string{
		"TIME:START_TIME": columns[0], "TIME:RESPONSE_TIME": "c1", "TIME:END_TIME": "c2",
		"SOURCE_INFO:SOURCE_DEV_IP": "c4", "SOURCE_INFO:SOURCE_USER_IP": "c6", "SOURCE_INFO:SOURCE_PORT": "c12",
		"DEST_INFO:DEST_DEV_IP": "c5", "DEST_INFO:DEST_USER_IP": "c7", "DEST_INFO:DEST_PORT": "c13",
		"BASIC_INFO:IMSI": "c28", "BASIC_INFO:MSISDN": "c29", "BASIC_INFO:URL": "c30",
		"BASIC_INFO:HOST": "c31", "BASIC_INFO:APN": "c32", "BASIC_INFO:USER_AGENT": "",
	}
	if got := p.scan("t_mobilenet_log", "--state", "state")["c29"+columns[0]]; !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	dead := p.run(0, "dead", "--state", "state")
	for _, pattern := range []string{`has 2 columns.*logs/a.TXT","line":1}`, `c0\\" is not a time.*logs/a.TXT","line":2}`} {
		if !regexp.MustCompile(pattern).MatchString(dead) {
			t.Errorf("no dead letter matches %s in\n%s", pattern, dead)
		}
	}
}

func TestMobilelogAgreesWithTheReferenceWhenFilesComeInReverse(t *testing.T) {
	p, reference := newProject(t, "msgpack"), sharedFile(t, "mobilelog.py")
	p.python(reference, "make", "made", "60000")
	var want, got map[string]int
	must(t, json.Unmarshal(p.python(reference, "expect", "made"), &want))
	paths, _ := filepath.Glob(filepath.Join(p.dir, "made", "*"))
	must(t, os.Mkdir(filepath.Join(p.dir, "logs"), 0o777))
	run := []string{"run", fromRoot(t, "examples/mobilelog/topology.json"), "--once", "--state", "state", "--set", "LOGS=logs"}
	for _, path := range slices.Backward(paths) {
		must(t, os.Rename(path, filepath.Join(p.dir, "logs", filepath.Base(path))))
		p.run(0, run...)
	}
	p.run(0, run...)

	rows := strings.Count(p.run(0, "scan", "t_mobilenet_log", "--state", "state"), "\n")
	got = map[string]int{"records": 60000, "log_rows": rows}
	subscribers := map[string]bool{}
	for key, cells := range p.scan("t_mobilenet_threshold", "--state", "state") {
		count, _ := strconv.Atoi(cells["STAT_INFO:COUNT"])
		subscribers[key[:11]] = true
		got["threshold_rows"]++
		got["threshold_count_sum"] += count
	}
	if got["subscribers_over_threshold"] = len(subscribers); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestLevelsOfARealLogAgreeWithItsParsedColumns(t *testing.T) {
	p, log := newProject(t, "json"), sharedFile(t, "data/loghub/HDFS_2k.log")
	parsed, err := os.Open(log + "_structured.csv")
	must(t, err)
	defer parsed.Close()
	records, err := csv.NewReader(parsed).ReadAll()
	must(t, err)
	counts, want := map[string]int{}, map[string]map[string]string{}
	for _, record := range records[1:] {
		level := record[slices.Index(records[0], "Level")]
		counts[level]++
		want[level] = map[string]string{"N:count": strconv.Itoa(counts[level])}
	}
	p.run(0, "run", fromRoot(t, "examples/levels/topology.json"), "--once", "--state", "state", "--set", "LOG="+log)
	if got := p.scan("levels", "--state", "state"); !maps.EqualFunc(got, want, maps.Equal) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestLevelsExampleRunsAsTheReadmeShowsIt(t *testing.T) {
	p := newProject(t, "json")
	p.run(0, "run", fromRoot(t, "examples/levels/topology.json"), "--once", "--state", "state")
	shown := []string{p.run(0, "scan", "levels", "--state", "state")}
	example := project{T: t, dir: fromRoot(t, ".")}
	for _, text := range append(shown, example.read("examples/levels/levels.py"), example.read("examples/levels/topology.json")) {
		if text == "" || !strings.Contains(example.read("README.md"), text) {
			t.Errorf("the README does not show\n%s", text)
		}
	}
}

func TestExamples(t *testing.T) {
	runScripts(t, "testdata/examples", "json", "EXAMPLES="+fromRoot(t, "examples"))
}

func TestBenchmarkTopologiesRun(t *testing.T) {
	p := newProject(t, "msgpack")
	run := func(name string, args ...string) string {
		return p.run(0, append([]string{"run", fromRoot(t, "examples/benchmarks/"+name), "--once", "--state", name}, args...)...)
	}
	if got := run("latency.json", "--set", "RUN_SECONDS=0.1"); !strings.HasPrefix(got, `{"tuples":1000,`) {
		t.Errorf("latency.json printed %q", got)
	}
	if got := run("counter.json"); !strings.HasSuffix(got, `{"total":3}`+"\n") {
		t.Errorf("counter.json printed %q", got)
	}
	if got := run("startup.json"); !strings.HasPrefix(got, `{"MSISDN":"100`) {
		t.Errorf("startup.json printed %q", got)
	}
}

func TestATerminalShowsProgress(t *testing.T) {
	p := newProject(t, "json")
	p.write("in.txt", strings.Repeat("fig\n", 100_000))
	p.write("slow.py", "import time\ndef slow(line):\n    time.sleep(0.001)\n")
	p.write("topology.json", `{"name": "slow", "spouts": {"in": {"use": "files", "with": {"path": "in.txt"}}},
		"bolts": {"slow": {"python": "slow.py:slow", "inputs": ["in"]}}}`)
	cmd := p.command("run", "--once")
	cmd.Env = append(cmd.Env, "TERM=xterm")
	terminal, err := pty.Start(cmd)
	must(t, err)
	defer terminal.Close()
	progress := regexp.MustCompile(`slow +python +[1-9][\d,]* +0 +[1-9].*\r\n[1-9]\d?% of 400 kB, about \w+ left`)
	var screen []byte
	for buffer := make([]byte, 4096); !progress.Match(screen); {
		n, err := terminal.Read(buffer)
		if screen = append(screen, buffer[:n]...); err != nil {
			t.Fatalf("no progress was shown:\n%q", screen)
		}
	}
	_, err = terminal.WriteString("\x03") // Ctrl-C, to every process in the foreground.
	must(t, err)
	rest, _ := io.ReadAll(terminal)
	if err := cmd.Wait(); err != nil || !strings.Contains(string(rest), "done: ") || strings.Contains(string(rest), "restart") {
		t.Errorf("Ctrl-C did not end the run cleanly: %v\n%s", err, rest)
	}
}
