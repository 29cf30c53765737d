package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/colinmarc/hdfs/v2"

	"github.com/topohost/topohost/cmd/internal/services"
)

// An hdfsSite is a test's own folder in HDFS.
type hdfsSite struct {
	*hdfs.Client
	t       *testing.T
	cluster *services.Cluster
	root    string
}

func sharedHDFS(t *testing.T) *hdfsSite {
	return newHDFSSite(t, sharedCluster(t, services.NameNode, services.DataNode))
}

func newHDFSSite(t *testing.T, c *services.Cluster) *hdfsSite {
	h := &hdfsSite{t: t, cluster: c, root: "/" + filepath.Base(filepath.Dir(t.TempDir()))}
	h.reconnect()
	t.Cleanup(func() { _ = h.Close() })
	return h
}

// reconnect is needed after a NameNode has been away, which the client holds against it for a while.
func (h *hdfsSite) reconnect() {
	client, err := h.cluster.HDFSClient()
	must(h.t, err)
	if h.Client != nil {
		_ = h.Close()
	}
	h.Client = client
	_, err = h.ServerDefaults() // Its cache has no lock.
	must(h.t, err)
}

func (h *hdfsSite) path(name string) string { return path.Join(h.root, name) }
func (h *hdfsSite) url(name string) string  { return h.cluster.HDFS() + h.path(name) }

func (h *hdfsSite) put(name, content string) {
	h.t.Helper()
	must(h.t, upload(h.Client, h.path(name), content))
}

// read returns "" for a file that cannot be read.
func (h *hdfsSite) read(name string) string {
	content, _ := h.ReadFile(h.path(name))
	return string(content)
}

func (h *hdfsSite) size(name string) int64 {
	if info, err := h.Stat(h.path(name)); err == nil {
		return info.Size()
	}
	return 0
}

func (h *hdfsSite) names(folder string) (names []string) {
	infos, _ := h.ReadDir(h.path(folder))
	for _, info := range infos {
		names = append(names, info.Name())
	}
	return names
}

// hadoop runs one of Hadoop's own commands.
func (h *hdfsSite) hadoop(class string, args ...string) string {
	h.t.Helper()
	cmd, err := h.cluster.Hadoop(class, args...)
	must(h.t, err)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		h.t.Fatalf("%s %q: %v\n%s", class, args, err, &stderr)
	}
	return string(output)
}

// smallBlock gives most test files several blocks.
const smallBlock = 256 << 10

// upload writes a file as "hdfs dfs -put -f" does.
func upload(client *hdfs.Client, path, content string) error {
	if err := client.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	copying := path + "._COPYING_"
	writer, err := client.CreateFile(copying, 1, smallBlock, 0o644)
	if err == nil {
		err = errors.Join(writer.Close(), extend(client, copying, 0, content))
	}
	if err != nil {
		return err
	}
	return client.Rename(copying, path)
}

// extend appends the rest of content to a file that has size bytes of it. The library cannot always close several blocks at once.
func extend(client *hdfs.Client, path string, size int, content string) error {
	for size < len(content) {
		writer, err := client.Append(path)
		if err != nil {
			return err
		}
		end := min(len(content), (size/smallBlock+1)*smallBlock)
		if err := finishFile(writer, content[size:end]); err != nil {
			return err
		}
		size = end
	}
	return nil
}

func finishFile(writer *hdfs.FileWriter, text string) error {
	_, err := io.WriteString(writer, text)
	if err == nil {
		eventually(func() bool {
			err = writer.Close()
			return !hdfs.IsErrReplicating(err)
		})
	}
	return err
}

// copyProject copies the lines of IN to OUT. more are further options of files.
func copyProject(t *testing.T, in, out string, more ...string) project {
	p := newProject(t, "json")
	options := fmt.Sprintf(`"path": "${IN:-%s}", "settle": "0s"`, in)
	for pair := range slices.Chunk(more, 2) {
		options += fmt.Sprintf(`, %q: %q`, pair[0], pair[1])
	}
	p.write("topology.json", fmt.Sprintf(`{"name": "copy",
 "config": {"topohost.checkpoint.secs": 0.02, "topohost.checkpoint.bytes": 200000},
 "spouts": {"in": {"use": "files", "parallelism": 2, "with": {%s}}},
 "bolts": {"out": {"use": "write", "inputs": ["in"], "with": {"path": "${OUT:-%s}"}}}}`, options, out))
	return p
}

// A watchedRun is a host whose log a test follows.
type watchedRun struct {
	project
	cmd  *exec.Cmd
	seen int // How much of the log has been awaited.
}

func (p project) watch(args ...string) *watchedRun {
	log, err := os.Create(filepath.Join(p.dir, "host.log"))
	must(p.T, err)
	defer log.Close()
	r := &watchedRun{project: p, cmd: p.command(append([]string{"run"}, args...)...)}
	r.cmd.Stderr = log
	must(p.T, r.cmd.Start())
	p.Cleanup(func() { _ = r.cmd.Process.Kill() }) // It has mostly ended.
	return r
}

func (r *watchedRun) log() string { return r.read("host.log") }

func (r *watchedRun) await(what string, condition func() bool) {
	r.Helper()
	if !eventually(condition) {
		r.Fatalf("waited in vain for %s\n%s", what, r.log())
	}
}

// says waits for a match in the log, after the last one.
func (r *watchedRun) says(pattern string) {
	r.Helper()
	r.await(pattern, func() bool {
		match := regexp.MustCompile(pattern).FindStringIndex(r.log()[r.seen:])
		if match != nil {
			r.seen += match[1]
		}
		return match != nil
	})
}

// ends waits for the host, after any signals.
func (r *watchedRun) ends(status int, signals ...os.Signal) *watchedRun {
	r.Helper()
	for _, signal := range signals {
		must(r.T, r.cmd.Process.Signal(signal))
	}
	ended := make(chan error, 1)
	go func() { ended <- r.cmd.Wait() }()
	r.await("the end of the run", func() bool { return len(ended) > 0 })
	if got := exitStatus(<-ended); got != status || strings.Contains(r.log(), "DATA RACE") {
		r.Fatalf("exit status %d, want %d\n%s", got, status, r.log())
	}
	return r
}
