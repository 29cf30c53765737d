package main

import (
	"fmt"
	"net"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/topohost/topohost/cmd/internal/services"
)

func java(t *testing.T, c *services.Cluster, commands ...string) string {
	t.Helper()
	output, err := c.HBaseClient(commands...)
	must(t, err)
	return output
}

// tableTopology writes the lines of in.txt, by way of the function in parts.py, to a table with the given options.
func tableTopology(outputs, options string) string {
	return `{"name": "t", "config": {"topohost.checkpoint.secs": 0.05}, "spouts": {"in": {"use": "files", "with": {"path": "in.txt"}}},
	 "bolts": {"f": {"python": "parts.py:f", "outputs": [` + outputs + `], "inputs": ["in"]},
	           "save": {"use": "table", "inputs": ["f"], "with": {"store": "${STORE}", ` + options + `}}}}`
}

func TestHBasesOwnClientReadsEveryType(t *testing.T) {
	c, p := sharedCluster(t, services.HBase), newProject(t, "msgpack")
	t.Parallel()
	fields := `"boolean", "short", "int", "long", "float", "double", "decimal", "decimal_2", "stamped", "text"`
	p.write("topology.json", tableTopology(fields, `"create": true, "table": "java", "row": "k{short:short}", "time": "stamped",
	 "durability": "fsync", "columns": {"F": [`+fields+`]}, "types": {"boolean": "bool", "short": "short", "int": "int", "long": "long",
	 "float": "float", "double": "double", "decimal": "decimal", "decimal_2": "decimal"}`))
	p.write("in.txt", "go\n")
	p.write("parts.py", `def f(line): return True, -2, 2**31 - 1, -2**63, 0.1, -1e300, "-1.28", 12800000000000000000, "2024-01-01T00:00:00.123Z", "é"`)
	p.run(0, "run", "--once", "--set", "STORE="+c.HBase())
	want := strings.ReplaceAll(`K boolean true
K decimal -1.28
K decimal_2 12800000000000000000
K double -1.0E300
K float 0.1
K int 2147483647
K long -9223372036854775808
K short -2
K stamped 1704067200123
K text \xC3\xA9
`, "K", `k\xFF\xFE`)
	if got := java(t, c, "show java"); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestCountersKeepOthersIncrementsAndFollowRegions(t *testing.T) {
	c, p := sharedCluster(t, services.HBase), newProject(t, "msgpack")
	t.Parallel()
	p.write("topology.json", tableTopology(`"key"`, `"table": "split", "row": "{key}", "counters": {"F": {"long": 1}}`))
	p.write("parts.py", `def f(line): yield from "abcdef"`)
	p.write("in.txt", "1\n")
	java(t, c, "create split F c e", "bury split F a-", "increment split a F long 100")
	r := p.watch("--set", "STORE="+c.HBase())
	counts := func(want string) {
		t.Helper()
		var got string
		if !eventually(func() bool {
			got = fmt.Sprint(p.scan("split", "--store", c.HBase(), "--type", "F:long=long"))
			return strings.Join(regexp.MustCompile(`\d+`).FindAllString(got, -1), " ") == want
		}) {
			t.Fatalf("got %s, want %s\n%s", got, want, r.log())
		}
	}
	counts("101 1 1 1 1 1")
	java(t, c, "increment split a F long 10", "split split d")
	p.write("in.txt", "1\n2\n")
	counts("112 2 2 2 2 2")

	java(t, c, "put split f F long text")
	p.write("in.txt", "1\n2\n3\n")
	r.ends(exitFailed).says(`F:long of row "f" holds "text", which is not a counter`)
}

// A server with a fast clock leaves such counters, and so do many increments in a millisecond.
func TestACounterDatedInTheFutureGoesOn(t *testing.T) {
	c, p := sharedCluster(t, services.HBase), newProject(t, "msgpack")
	t.Parallel()
	const table = `"create": true, "table": "ahead", "row": "{n}", `
	p.write("parts.py", `def f(line): return 100, "2100-01-01T00:00:00Z"`)
	counter := `"counters": {"F": {"m": 1, "n": 1}}`
	for i, options := range []string{`"columns": {"F": ["n"]}, "types": {"n": "long"}, "time": "at"`, counter, counter} {
		p.write("topology.json", tableTopology(`"n", "at"`, table+options))
		p.write("in.txt", strings.Repeat("go\n", i+1))
		p.run(0, "run", "--once", "--set", "STORE="+c.HBase())
	}
	got := p.scan("ahead", "--store", c.HBase(), "--type", "F:m=long", "--type", "F:n=long")["100"]
	if got["F:m"] != "2" || got["F:n"] != "102" {
		t.Errorf("the counters are %v, want 2 and 102", got)
	}
}

func TestWhatIsWrongWithHBaseIsSaidAtTheStart(t *testing.T) {
	c := sharedCluster(t, services.HBase)
	t.Parallel()
	java(t, c, "create present F", "create off F", "disable off")
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = silent.Close() })
	zookeeper := strings.TrimPrefix(c.HBase(), "hbase://")
	for name, f := range map[string]struct{ store, options, want string }{
		"nothing listens": {"hbase://" + c.Address("unused"), `"table": "present"`, `cannot reach ZooKeeper at .*connection refused`},
		"not ZooKeeper":   {"hbase://" + silent.Addr().String(), `"table": "present"`, `does not answer as ZooKeeper does`},
		"one is frozen":   {"hbase://" + silent.Addr().String() + "," + zookeeper, `"table": "pres"`, `there is no such table`},
		"wrong znode":     {c.HBase() + "/hbase-unsecure", `"table": "present"`, `ZooKeeper has no /hbase-unsecure, only .*"hbase"`},
		"no table":        {c.HBase(), `"table": "pres"`, `table "pres" at .*: there is no such table. Make it, or add "create": true`},
		"no family":       {c.HBase(), `"table": "present", "counters": {"f": {"n": 1}}`, `it has no family "f". Its families are: F`},
		"disabled":        {c.HBase(), `"table": "off"`, `it is disabled`},
		"may not write":   {"hbase://guest@" + zookeeper, `"table": "present"`, `permission is denied.*guest`},
		"may not create":  {"hbase://guest@" + c.Address("unused") + "," + zookeeper, `"table": "new", "create": true`, `permission is denied.*CREATE`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, "json")
			p.write("topology.json", tableTopology(`"key"`, f.options+`, "row": "{key}", "columns": {"F": ["key"]}`))
			p.write("parts.py", `def f(line): return line`)
			p.watch("--set", "STORE="+f.store).ends(exitFailed).says(f.want)
		})
	}
}

func TestAStopLeavesRowsForTheNextRunWhileHBaseIsSilent(t *testing.T) {
	c, p := sharedCluster(t, services.HBase), newProject(t, "json")
	p.write("topology.json", tableTopology(`"key"`, `"create": true, "table": "frozen", "row": "{key}", "columns": {"F": ["key"]}`))
	p.write("parts.py", `def f(line): print("saw", line, flush=True); return line`)
	p.write("in.txt", "fig\n")
	r := p.watch("--set", "STORE="+c.HBase())
	saved := func(rows int) func() bool {
		return func() bool {
			output, _ := p.command("scan", "frozen", "--store", c.HBase()).Output()
			return strings.Count(string(output), "\n") == rows
		}
	}
	r.await("the first row", saved(1))
	c.Signal(services.HBase, syscall.SIGSTOP)
	p.write("in.txt", "fig\nplum\n")
	r.says("saw plum")
	r.ends(exitFailed, os.Interrupt).says(`gave up after waiting.*hbase://.*(?s:.*)the next run writes this output first`)
	c.Kill(services.HBase) // So that it forgets the request.
	must(t, c.Start(t.Context(), services.HBase))

	p.write("parts.py", `def f(line): raise SystemExit("nothing should be processed again")`)
	p.run(0, "run", "--once", "--set", "STORE=local") // The row still goes where it was meant to.
	if !saved(2)() {
		t.Error("the row was not written")
	}
}
