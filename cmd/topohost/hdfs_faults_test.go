package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/topohost/topohost/cmd/internal/services"
)

// A relay copies batches of files from HDFS to HDFS, and archives them.
type relay struct {
	*hdfsSite
	project project
	lines   []string
	bytes   int64
	files   int
}

func newRelay(h *hdfsSite, url func(name string) string) *relay {
	h.put("out.txt", "") // With small blocks, so that deliveries cross them.
	must(h.t, h.MkdirAll(h.path("in"), 0o755))
	return &relay{hdfsSite: h, project: copyProject(h.t, url("in/**"), url("out.txt"), "archive", url("done"))}
}

// stage uploads a batch, and returns what moves it into the input, which needs no DataNode.
func (r *relay) stage() (release func()) {
	batch := fmt.Sprint("batch", r.files)
	for range 3 {
		var content strings.Builder
		for range 6000 {
			r.lines = append(r.lines, fmt.Sprintf("%090d\n", len(r.lines)))
			content.WriteString(r.lines[len(r.lines)-1])
		}
		r.put(fmt.Sprint(batch, "/", r.files), content.String())
		r.files, r.bytes = r.files+1, r.bytes+int64(content.Len())
	}
	return func() { must(r.t, r.Rename(r.path(batch), r.path("in/"+batch))) }
}

// busy releases a new batch, and returns when run has begun to write it.
func (r *relay) busy(run *watchedRun) {
	r.t.Helper()
	release, before := r.stage(), r.size("out.txt")
	release()
	run.await("output", func() bool { return r.size("out.txt") > before })
}

// check waits until run has done everything, stops it, and checks that it did so exactly once.
func (r *relay) check(run *watchedRun) {
	r.t.Helper()
	count := func(folder string) (files int) {
		for _, batch := range r.names(folder) {
			files += len(r.names(folder + "/" + batch))
		}
		return files
	}
	run.await("all to be written and archived", func() bool { return r.size("out.txt") >= r.bytes && count("in") == 0 })
	run.ends(0, os.Interrupt)
	if got := slices.Sorted(strings.Lines(r.read("out.txt"))); !slices.Equal(got, r.lines) {
		r.t.Fatalf("%d lines were written for %d, or others\n%s", len(got), len(r.lines), run.log())
	}
	if dead := r.project.run(0, "dead"); dead != "" || count("done") != r.files {
		r.t.Fatalf("%d of %d files were archived; dead letters: %s", count("done"), r.files, dead)
	}
}

func (r *relay) restart(server services.Server) {
	must(r.t, r.cluster.Start(context.Background(), server, services.DataNode))
	r.reconnect()
}

func TestHDFSIsExactThroughKillsOfTheHost(t *testing.T) {
	t.Parallel()
	h, rng := sharedHDFS(t), rand.New(rand.NewPCG(1, 1))
	r := newRelay(h, h.url)
	for range 6 {
		run := r.project.watch()
		r.busy(run)
		time.Sleep(time.Duration(rng.IntN(60)) * time.Millisecond)
		run.ends(-1, os.Kill)
	}
	r.check(r.project.watch())
	if h.hadoop("fs.FsShell", "-cat", h.path("out.txt")) != h.read("out.txt") {
		t.Error("Hadoop's own client reads something else")
	}
}

func TestHDFSIsWaitedForWhenAServerIsKilled(t *testing.T) {
	h := sharedHDFS(t)
	r := newRelay(h, h.url)

	run, release := r.project.watch(), r.stage()
	r.busy(run)
	h.cluster.Kill(services.DataNode)
	release()
	run.says("waiting: .*DataNode")
	r.restart(services.DataNode)
	r.check(run)

	run = r.project.watch()
	r.busy(run)
	h.cluster.Kill(services.NameNode)
	run.says("waiting: .*" + h.cluster.Address("namenode"))
	r.restart(services.NameNode)
	r.check(run)
}

func TestHDFSIsWaitedForWhenAServerIsFrozen(t *testing.T) {
	h := sharedHDFS(t)
	for _, server := range []services.Server{services.DataNode, services.NameNode} {
		defer h.cluster.Signal(server, syscall.SIGCONT)
		h.root += "-" + server.Name
		r := newRelay(h, h.url)
		run, release := r.project.watch(), r.stage()
		// These two are interrupted while they wait: one to read, and one to write.
		r.put("small.txt", "fig\n")
		reader, writer := copyProject(t, r.url("late"), "out.txt"), copyProject(t, "in.txt", r.url("other.txt"))
		reading, writing := reader.watch(), writer.watch()
		reading.says("matches no files")
		writing.says("matches no files")
		r.busy(run)
		h.cluster.Signal(server, syscall.SIGSTOP)
		if writer.write("in.txt", "plum\n"); server.Name == services.DataNode.Name {
			release()
			must(t, r.Rename(r.path("small.txt"), r.path("late")))
		}
		for _, each := range []*watchedRun{run, reading, writing} {
			each.says("waiting: .*does not answer")
		}
		must(t, writing.cmd.Process.Signal(os.Interrupt))
		reading.ends(0, os.Interrupt)
		writing.ends(1).says("gave up after waiting")

		if h.cluster.Signal(server, syscall.SIGCONT); server.Name == services.NameNode.Name {
			release()
		}
		writing = writer.watch("--once")
		r.check(run)
		if writing.ends(0); r.read("other.txt") != "plum\n" {
			t.Errorf("%s: wrote %q", server.Name, r.read("other.txt"))
		}
	}
}

func TestHDFSNameServiceFailsOver(t *testing.T) {
	t.Parallel()
	c := newCluster(t, t.TempDir())
	t.Cleanup(func() { must(t, c.Discard()) })
	nameNodes, err := c.StartHighlyAvailable(t.Context())
	must(t, err)
	h := newHDFSSite(t, c)
	r := newRelay(h, func(name string) string { return "hdfs://" + services.NameService + h.path(name) })
	r.project.env = append(r.project.env, "HADOOP_CONF_DIR="+c.Path("hadoop"))

	run := r.project.watch()
	r.busy(run)
	c.Kill(nameNodes[0])
	run.says("waiting: ")
	must(t, c.Activate(nameNodes[1]))
	h.reconnect()
	r.stage()()
	r.check(run)
}

func TestHDFSFileThatIsReplacedAsItIsOpenedIsNoOutage(t *testing.T) {
	t.Parallel()
	h := sharedHDFS(t)
	h.put("in/a.txt", "a longer line\n")
	h.put("shorter.txt", "fig\n")
	var lookups atomic.Int32
	nameNode := h.interceptNameNode("getBlockLocations", func() {
		if lookups.Add(1) == 2 { // The first is for the file's stamp.
			if err := h.Rename(h.path("shorter.txt"), h.path("in/a.txt")); err != nil {
				t.Error(err)
			}
		}
	})
	p := copyProject(t, nameNode+h.path("in"), "out.txt")
	if log := p.watch("--once").ends(0).log(); strings.Contains(log, "warning") || p.read("out.txt") != "fig\n" {
		t.Errorf("read %q\n%s", p.read("out.txt"), log)
	}
}

// interceptNameNode returns the URL of a proxy that calls before ahead of each request for method.
func (h *hdfsSite) interceptNameNode(method string, before func()) string {
	return "hdfs://" + startProxy(h.t, anyPort, h.cluster.Address("namenode"), func(host, server net.Conn) {
		go func() { _, _ = io.Copy(host, server) }()
		var err error
		for buffer, n := make([]byte, 1<<16), 0; err == nil; _, _ = server.Write(buffer[:n]) {
			if n, err = host.Read(buffer); bytes.Contains(buffer[:n], []byte(method)) {
				before()
			}
		}
	}).Addr().String()
}
