package main

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
)

func TestRecords(t *testing.T) { runScripts(t, "testdata/records", "json") }

type numbered struct {
	Tags []int `parquet:"tags,list"`
	ID   int   `parquet:"id"`
}

// numberedFile returns rows 1 to n as a file of the given format, and as write gives them.
func numberedFile(t *testing.T, format string, n int) (file, want string) {
	var text, written strings.Builder
	var rows []numbered
	text.WriteString("Title\n\nnote;ID\n")
	for id := 1; id <= n; id++ {
		rows = append(rows, numbered{[]int{id, id}, id})
		fmt.Fprintf(&text, "\"two\nlines\";%d\n", id)
		fmt.Fprintf(&written, "%d\n", id)
	}
	if format == "csv" {
		return text.String(), written.String()
	}
	var packed bytes.Buffer
	must(t, parquet.Write(&packed, rows, parquet.MaxRowsPerRowGroup(7001)))
	return packed.String(), written.String()
}

const copyIDs = `{"name": "copy", "config": {"topohost.checkpoint.secs": 0.005, "topohost.checkpoint.bytes": 1024},
 "spouts": {"in": {"use": "files", "with": {"path": "in.%s", "fields": ["id"], "settle": "${SETTLE:-0s}"}}},
 "bolts": {"out": {"use": "write", "inputs": ["in"], "with": {"path": "out.txt"}}}}`

func TestRecordsResumeAfterKills(t *testing.T) {
	for _, format := range []string{"csv", "parquet"} {
		t.Run(format, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, "json")
			file, want := numberedFile(t, format, 60_000)
			p.write("in."+format, file)
			p.write("topology.json", fmt.Sprintf(copyIDs, format))
			for range 3 {
				before, host := len(p.read("out.txt")), p.command("run")
				must(t, host.Start())
				moved := eventually(func() bool { return len(p.read("out.txt")) >= min(before+1, len(want)) })
				must(t, host.Process.Kill())
				if _ = host.Wait(); !moved {
					t.Fatal("nothing was written")
				}
			}
			if p.run(0, "run", "--once"); p.read("out.txt") != want {
				t.Errorf("%d lines were written", strings.Count(p.read("out.txt"), "\n"))
			}
		})
	}
}

func TestHDFSGivesRecordsAndTheirFields(t *testing.T) {
	t.Parallel()
	h := sharedHDFS(t)
	for _, format := range []string{"csv", "parquet"} {
		p := newProject(t, "json")
		file, want := numberedFile(t, format, 20_000)
		h.put("in/a."+format, file)
		p.write("topology.json", fmt.Sprintf(`{"name": "copy", "spouts": {"in": {"use": "files", "with": {"path": %q, "settle": "0s"}}},
		 "bolts": {"ids": {"use": "map", "inputs": ["in"], "with": {"keep": ["id"]}},
		           "out": {"use": "write", "inputs": ["ids"], "with": {"path": "out.txt"}}}}`, h.url("in")+"/*."+format))
		p.run(0, "run", "--once")
		h.put("in/b."+format, file)
		if p.run(0, "run", "--once"); p.read("out.txt") != want+want {
			t.Errorf("%d lines were written from %s", strings.Count(p.read("out.txt"), "\n"), format)
		}
	}
}

func TestAParquetFileIsReadOnceItIsWhole(t *testing.T) {
	p := newProject(t, "json")
	p.write("topology.json", fmt.Sprintf(copyIDs, "parquet"))
	file, want := numberedFile(t, "parquet", 3)
	p.write("in.parquet", file[:len(file)-20])
	p.run(0, "run", "--for", "200ms", "--set", "SETTLE=1h")
	p.run(3, "run", "--once")
	if dead := p.run(0, "dead"); !strings.Contains(dead, "unfinished or cut short") {
		t.Error(dead)
	}
	for range 2 { // The second is the same file, delivered again.
		p.write("in.parquet", file)
		p.run(0, "run", "--once")
	}
	other, more := numberedFile(t, "parquet", 2)
	p.write("in.parquet", other)
	if p.run(0, "run", "--once"); p.read("out.txt") != want+more {
		t.Errorf("wrote %q", p.read("out.txt"))
	}
}
