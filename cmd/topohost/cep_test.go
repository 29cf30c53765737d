package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/topohost/topohost/host/unstable/api"
)

func TestCEP(t *testing.T) { runScripts(t, "testdata/cep", "json") }

// policyProject feeds each line that is posted to it, as the stream "in", and writes the streams Found and default.
func policyProject(t *testing.T) project {
	p := newProject(t, "json")
	p.write("topology.json", `{"name": "policies", "config": {"topohost.checkpoint.secs": 0.05},
		"spouts": {"in": {"use": "files", "with": {"path": "in/*.txt", "settle": "1ms"}}},
		"bolts": {"watch": {"use": "cep", "inputs": ["in"], "with": {"policies": "policies"}},
			"found": {"use": "write", "inputs": [{"from": "watch", "stream": "Found"}], "with": {"path": "found.txt", "format": "lines"}},
			"alerts": {"use": "write", "inputs": ["watch"], "with": {"path": "alerts.jsonl"}}}}`)
	p.write("policies/pair.siddhi", policyOf("every a = `in`[line == 'open'] -> `in`[line == 'close']", "'pair'"))
	p.write("in/empty", "")
	return p
}

func policyOf(from, what string) string {
	return fmt.Sprintf("define stream `in` (line string);\nfrom %s select %s as what insert into Found;\n", from, what)
}

func (s *served) policy(name string) (found api.Policy) {
	var answer api.Policies
	if s.get("/api/policies?name="+name, &answer); len(answer.Bolts[0].Policies) > 0 {
		return answer.Bolts[0].Policies[0]
	}
	return found
}

func (s *served) savePolicy(name, text string, status int, answer string) {
	s.Helper()
	body, _ := json.Marshal(api.PolicyChange{Name: name, Text: text})
	if got, said := s.request(http.MethodPost, "/api/policies/save", string(body)); got != status || !strings.Contains(said, answer) {
		s.Fatalf("saving %s gave %d %s", name, got, said)
	}
}

// feed sends lines, and waits until found.txt has gained the given ones.
func (p project) feed(lines string, gained ...string) {
	p.Helper()
	want := p.read("found.txt") + strings.Join(append(gained, ""), "\n")
	p.write(fmt.Sprintf("in/%06d.txt", len(want)), strings.ReplaceAll(lines, " ", "\n")+"\n")
	if !eventually(func() bool { return len(p.read("found.txt")) >= len(want) }) || p.read("found.txt") != want {
		p.Fatalf("found.txt has %q, want %q", p.read("found.txt"), want)
	}
}

func TestPoliciesChangeWhileItRunsAndLeaveEachOtherAlone(t *testing.T) {
	t.Parallel()
	p := policyProject(t)
	s := p.serve()
	counting := policyOf("`in`[line == 'x']", "convert(count(), 'string')")
	p.write("policies/count.siddhi", counting)
	s.awaitLog(`added policy "count"`)
	p.feed("open x x", "1", "2")

	p.write("policies/count.siddhi", "from")
	s.awaitLog(`rejected the file of policy "count", which keeps running as it was: count.siddhi:1:5`)
	p.feed("x", "3")
	s.kill()
	s = p.serve()
	p.feed("x", "4")
	if got := s.policy("count"); !got.Running || got.Text != "from" || got.RunningText != counting || got.Alerts != 4 {
		t.Errorf("the API says %+v", got)
	}

	s.savePolicy("count", "@app:severity('low')\n"+counting, http.StatusOK, "changed policy")
	p.feed("x", "5")
	s.savePolicy("count", policyOf("`in`[line == 'y']", "convert(count(), 'string')"), http.StatusOK, "changed policy")
	p.feed("x y", "1")
	s.savePolicy("count", "define table T (a int)", http.StatusBadRequest, "count.siddhi:1:8")
	s.savePolicy("wide", policyOf("`in`", "line, 'a'"), http.StatusBadRequest, `stream \"Found\" has no field \"line\"`)
	s.savePolicy("../up", counting, http.StatusBadRequest, "a name is")
	s.savePolicy(strings.Repeat("é", 61), counting, http.StatusBadRequest, "a name is up to 60")
	s.savePolicy("every", policyOf("`in`", "'any'"), http.StatusOK, "added policy")
	p.feed("y", "2", "any")

	must(t, os.Remove(filepath.Join(p.dir, "policies/every.siddhi")))
	s.awaitLog(`removed policy "every"`)
	if status, said := s.request(http.MethodPost, "/api/policies/remove", `{"name": "count"}`); status != http.StatusOK || p.read("policies/count.siddhi") != "" {
		t.Errorf("removing gave %d %s", status, said)
	}
	p.feed("y close", "pair")

	var recent api.Alerts
	s.get("/api/alerts?policy=count&limit=3", &recent)
	if len(recent.Alerts) != 3 || recent.Alerts[2].Severity != "low" || string(recent.Alerts[2].Values) != `{"what":"5"}` {
		t.Errorf("the alerts are %+v", recent)
	}

	// With no policy left to insert into Found, the topology still starts.
	s.request(http.MethodPost, "/api/policies/remove", `{"name": "pair"}`)
	s.stop()
	if p.run(0, "run", "--once"); strings.Contains(p.run(0, "state", "watch"), "policy ") {
		t.Error("removed policies have left state")
	}
}

func TestEditsLoseNoEvent(t *testing.T) {
	t.Parallel()
	p := policyProject(t)
	echo := func(version int) string { return policyOf(fmt.Sprintf("`in`[%d >= 0]", version), "line") }
	p.write("linked.siddhi", echo(0))
	must(t, os.Symlink("../linked.siddhi", filepath.Join(p.dir, "policies/echo.siddhi")))
	s, want := p.serve(), ""
	for version := range 20 {
		var lines strings.Builder
		for n := range 500 {
			fmt.Fprintln(&lines, version, n)
		}
		want += lines.String()
		p.write(fmt.Sprintf("in/%02d.txt", version), lines.String())
		for before := s.policy("echo").Alerts; s.policy("echo").Alerts == before && before < int64(500*(version+1)) && !s.hasEnded(); {
			s.savePolicy("echo", echo(rand.IntN(1000)), http.StatusOK, "changed")
		}
	}
	eventually(func() bool { return len(p.read("found.txt")) >= len(want) })
	if got := p.read("found.txt"); !slices.Equal(slices.Sorted(strings.Lines(got)), slices.Sorted(strings.Lines(want))) {
		t.Errorf("got %d lines, want %d", strings.Count(got, "\n"), strings.Count(want, "\n"))
	}
	if s.savePolicy("echo", echo(1), http.StatusOK, "changed"); p.read("linked.siddhi") != echo(1) {
		t.Error("saving has replaced the link, and not the file")
	}
}

func TestPoliciesCanChangeInTheMiddleOfASlowBacklog(t *testing.T) {
	t.Parallel()
	const events = 8000
	p := newProject(t, "json")
	p.write("topology.json", `{"name": "slow", "config": {"topohost.checkpoint.secs": 0.05}, "spouts": {"S": {"use": "files", "with": {"path": "in.csv"}}},
		"bolts": {"watch": {"use": "cep", "inputs": ["S"], "with": {"app": "slow.siddhi", "time": "at"}}}}`)
	p.write("in.csv", "at\n"+strings.Repeat("1700000000\n", events))
	p.write("slow.siddhi", `define stream S (at long); from S insert into Seen;
		from S#window.time(1 min) as a join S#window.time(1 min) as b on a.at + b.at < 0 select a.at insert into None`)
	s := p.serve()
	eventually(func() bool { return s.policy("slow").Alerts > 0 })
	s.savePolicy("slow", "define stream S (at long); from S[at < 0] insert into Seen", http.StatusOK, "changed")
	if s.awaitLog(`changed policy "slow"`); s.policy("slow").Alerts == events {
		t.Error("the edit waited for all the events")
	}
}

// withdrawals returns a CSV file whose rows are a little out of order, and the rows that the fraud pattern finds in it.
// It has so many cards that the state is larger than one checkpoint's input, and so is stored with a journal.
func withdrawals(rng *rand.Rand, count, disorder int) (file string, found []string) {
	rows, waiting := []string{}, map[int][]int{}
	for at := range count {
		card, amount := rng.IntN(8000), []int{50, 50, 500, 20000}[rng.IntN(4)]
		if rows = append(rows, fmt.Sprintf("%d,%d,%d\n", 1_700_000_000+at, card, amount)); amount == 50 {
			waiting[card] = append(waiting[card], at)
		} else if amount == 20000 {
			for _, small := range waiting[card] {
				if at-small <= 9000 {
					found = append(found, fmt.Sprintf("%d,%d\n", 1_700_000_000+small, len(found)+1))
				}
			}
			delete(waiting, card)
		}
	}
	for part := range slices.Chunk(rows, disorder) {
		rng.Shuffle(len(part), func(i, j int) { part[i], part[j] = part[j], part[i] })
	}
	return "at,card,amount\n" + strings.Join(rows, ""), found
}

func TestPatternsAreExactThroughKills(t *testing.T) {
	t.Parallel()
	for seed := range 2 * *crashSeeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			p, rng := newProject(t, "json"), rand.New(rand.NewPCG(uint64(seed), 7))
			timed, disorder := `"time": "at",`, 5000
			if seed%2 == 1 {
				timed, disorder = "", 1
			}
			file, want := withdrawals(rng, 40_000, disorder)
			p.write("in.csv", file)
			p.write("topology.json", `{"name": "fraud", "config": {"topohost.checkpoint.secs": 0.01},
				"spouts": {"W": {"use": "files", "with": {"path": "in.csv"}}},
				"bolts": {"watch": {"use": "cep", "inputs": ["W"], "with": {`+timed+` "app": ["define stream W (at long, card int, amount double);",
						"from every a = W[amount < 100] -> b = W[amount > 10000 and card == a.card] select a.at, b.at - a.at as gap insert into Pairs;",
						"from Pairs[gap <= 9000] select at, count() as n insert into Found"]}},
					"save": {"use": "write", "inputs": [{"from": "watch", "stream": "Found"}], "with": {"path": "found.csv"}}}}`)
			kills := 0
			for ; ; kills++ {
				v, before := startVictim(p, rng), len(p.read("found.csv"))
				if kills > 0 {
					v.await(func() bool { return len(p.read("found.csv")) > before })
				}
				if v.linger(30 + 400*max(0, 1-kills)); kills < 6 {
					v.kill()
				}
				if v.finished(0) {
					break
				}
			}
			if got := p.read("found.csv"); got != "at,n\n"+strings.Join(want, "") {
				t.Errorf("after %d kills there are %d rows, want %d", kills, strings.Count(got, "\n")-1, len(want))
			}
		})
	}
}

func TestTheAuditExampleTakesUpARetrainedModel(t *testing.T) {
	t.Parallel()
	p, example := newProject(t, "json"), fromRoot(t, "examples/audit")
	read := func(name string) string { return project{T: t, dir: example}.read(name) }
	train := func(log string) {
		p.write("history.log", log)
		p.python("-B", example+"/learn.py", "history.log", "model.json")
	}
	alerts := func(count int) (found []string) {
		eventually(func() bool { return strings.Count(p.read("alerts.jsonl"), "\n") >= count })
		for line := range strings.Lines(p.read("alerts.jsonl")) {
			var alert struct {
				Policy, Time string
				Values       struct{ User string }
			}
			must(t, json.Unmarshal([]byte(line), &alert))
			found = append(found, fmt.Sprint(alert.Time[8:16], " ", alert.Policy, " ", alert.Values.User))
		}
		return found
	}
	log := read("logs/hdfs-audit.log")
	train(read("history.log"))
	p.write("logs/audit.log", log)
	s := p.serve(example+"/topology.json", "--state", "state", "--set", "LOGS=logs", "--set", "MODEL=model.json", "--set", "OUT=alerts.jsonl")
	want := []string{"01T10:04 sensitive-reads analyst", "01T23:30 unusual payroll"}
	if got := alerts(2); !slices.Equal(got, want) {
		t.Fatalf("the alerts are %q", got)
	}

	// What was unusual is now part of the profile, so the next day only the rule finds anything.
	nightly := log[strings.LastIndex(log, "2024-"):]
	train(read("history.log") + strings.Repeat(nightly+strings.ReplaceAll(nightly, "ugi=payroll", "ugi=cleaner"), 10))
	s.awaitLog("loaded the profiles of 3 users")
	p.write("logs/audit.log", log+strings.ReplaceAll(nightly, "05-01", "05-02")+strings.ReplaceAll(strings.TrimSuffix(log, nightly), "05-01", "05-03"))
	if got := alerts(3); !slices.Equal(got, append(want, "03T10:04 sensitive-reads analyst")) {
		t.Errorf("the alerts are %q", got)
	}
}
