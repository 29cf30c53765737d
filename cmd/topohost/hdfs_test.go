package main

import (
	"bytes"
	"io"
	"io/fs"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/colinmarc/hdfs/v2"
)

func TestHDFSFeedsTheMainJob(t *testing.T) {
	t.Parallel()
	h, p, logs := sharedHDFS(t), newProject(t, "json"), fromRoot(t, "examples/mobilelog/logs")
	paths, _ := filepath.Glob(logs + "/*")
	for _, path := range paths {
		content, err := os.ReadFile(path)
		must(t, err)
		h.put("storm/mobilelog/"+filepath.Base(path), string(content))
	}
	run := []string{fromRoot(t, "examples/mobilelog/topology.json"), "--once", "--state", "state", "--set"}
	p.watch(append(run, "LOGS="+h.url("storm/mobilelog"))...).ends(0)
	want := alertsIn(t, logs, 2)
	if got := p.scan("t_mobilenet_threshold", "--state", "state"); len(want) == 0 || !maps.EqualFunc(got, want, maps.Equal) {
		t.Errorf("got %v, want %v", got, want)
	}

	// The files are the same ones, however the NameNode is named.
	p.env = append(p.env, "HADOOP_CONF_DIR="+h.cluster.Path("hadoop"))
	for _, url := range []string{"hdfs://" + h.path("storm/mobilelog"), strings.Replace(h.url("storm/mobilelog"), "127.0.0.1", "localhost", 1)} {
		p.watch(append(run, "LOGS="+url)...).ends(0).says("nothing new")
	}
}

func TestHDFSProblemsAreFoundWithoutAServer(t *testing.T) {
	t.Parallel()
	const url = "hdfs://127.0.0.1:1"
	p := copyProject(t, url+"/in", url+"/out.txt", "archive", "${DONE:-"+url+"/done}")
	p.env = append(p.env, "HADOOP_CONF_DIR="+p.dir, "HADOOP_HOME=")
	p.run(0, "validate")
	for setting, want := range map[string]string{
		"OUT=" + url + "//in/out.txt": "would read this output back",
		"OUT=" + url:                  "is a folder",
		"DONE=done":                   "the archive is not in the same file system",
		"DONE=" + url:                 "the archive would hold the files to read",
		"IN=hdfs://127.0.0.1:port/in": "neither HOST:PORT nor a name service",
		"IN=s3://bucket/in":           "cannot reach s3:// URLs",
	} {
		p.watch("--set", setting).ends(2).says(want)
	}
}

func TestHDFSWrongAddressOrPermissionEndsTheRunAtItsStart(t *testing.T) {
	t.Parallel()
	h := sharedHDFS(t)
	h.put("in/a.txt", "fig\n")
	h.put("private/a.txt", "fig\n")
	must(t, h.Chmod(h.path("private"), 0o700))
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer silent.Close()
	closed, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	must(t, closed.Close())

	p := copyProject(t, h.url("in"), "out.txt")
	p.env = append(p.env, "HADOOP_USER_NAME=guest")
	for setting, want := range map[string]string{
		"IN=hdfs://" + silent.Addr().String() + "/in":        "does not answer",
		"IN=hdfs://" + closed.Addr().String() + "/in":        "refuses connections",
		"OUT=hdfs://" + closed.Addr().String() + "/a":        "refuses connections",
		"IN=hdfs://" + h.cluster.Address("datanode") + "/in": "does not speak as a NameNode does",
		"IN=" + h.url("private/*.txt"):                       `permission denied to HDFS user "guest" \(.*/private is drwx------`,
		"OUT=" + h.url("new.txt"):                            `permission denied to HDFS user "guest"`,
		"OUT=" + h.url("private"):                            "it is a folder",
	} {
		p.watch("--set", setting).ends(1).says(want)
	}
	p.watch("--set", "IN=none", "--set", "OUT="+h.url("in/a.txt")).ends(1).says(`denied .*a.txt is -rw-r--r--`)
	p = copyProject(t, h.url("in"), "out.txt", "archive", h.url("private"))
	p.env = append(p.env, "HADOOP_USER_NAME=guest")
	p.watch().ends(1).says("cannot move files to .*private.*permission denied")
}

func TestHDFSUnreadableFilesAreSetAside(t *testing.T) {
	t.Parallel()
	h := sharedHDFS(t)
	const rotten = "these bytes will rot on the DataNode's disk\n"
	h.put("in/good.txt", "fig\n")
	h.put("in/rotten.txt", rotten)
	h.put("in/private.txt", "plum\n")
	must(t, h.Chmod(h.path("in/private.txt"), 0o600))
	must(t, h.Mkdir(h.path("in/coded"), 0o777))
	for _, folder := range []string{"", "in", "in/coded"} {
		must(t, h.Chown(h.path(folder), "guest", ""))
	}
	h.hadoop("hdfs.tools.ECAdmin", "-setPolicy", "-path", h.path("in/coded"), "-policy", "RS-6-3-1024k")
	must(t, h.CreateEmptyFile(h.path("in/coded/a.txt"))) // One DataNode is too few to put data in it.
	must(t, filepath.WalkDir(h.cluster.Path("hdfs-data", "dfs", "data"), func(path string, entry fs.DirEntry, _ error) error {
		if info, _ := entry.Info(); info == nil || info.Size() != int64(len(rotten)) {
			return nil
		} else if content, _ := os.ReadFile(path); string(content) != rotten {
			return nil
		}
		return os.WriteFile(path, bytes.ToUpper([]byte(rotten)), 0o666)
	}))

	p := copyProject(t, h.url("in/**"), h.url("out.txt"), "bad_files", h.url("bad"))
	p.env = append(p.env, "HADOOP_USER_NAME=guest")
	p.watch("--once").ends(exitDeadLetters).says("3 dead letters")
	for name, want := range map[string]string{"private.txt": "permission denied", "rotten.txt": "checksum", "coded/a.txt": "erasure-coded"} {
		if _, err := h.Stat(h.path("bad/" + name)); err != nil || !strings.Contains(h.read("bad/"+name+".reason"), want) {
			t.Errorf("%s: %v, with the reason %q", name, err, h.read("bad/"+name+".reason"))
		}
	}
	if got := h.read("out.txt"); got != "fig\n" {
		t.Errorf("wrote %q", got)
	}
	p.watch("--set", "IN="+h.url("in/good.txt"), "--set", "OUT="+h.url("in/coded/out.txt")).ends(1).says("erasure-coded")
}

func TestHDFSFileThatIsOpenIsFollowedButNotFinished(t *testing.T) {
	t.Parallel()
	h := sharedHDFS(t)
	must(t, h.MkdirAll(h.path("in"), 0o755))
	writer, err := h.Create(h.path("in/a.txt"))
	must(t, err)
	flush := func(text string, sync func() error) {
		_, err := io.WriteString(writer, text)
		must(t, err)
		must(t, sync())
	}
	flush("fig\npl", writer.Hsync)
	p := copyProject(t, h.url("in"), "out.txt", "archive", h.url("done"))
	p.watch("--once").ends(0).says("a.txt is still open for writing")

	run := p.watch()
	flush("um\npe", writer.Sync) // The NameNode does not learn of this.
	run.await("the flushed line", func() bool { return p.read("out.txt") == "fig\nplum\n" })
	must(t, finishFile(writer, "ar"))
	run.await("the archiving", func() bool { return h.read("done/a.txt") == "fig\nplum\npear" })
	if run.ends(0, os.Interrupt); p.read("out.txt") != "fig\nplum\npear\n" {
		t.Errorf("read %q", p.read("out.txt"))
	}
}

func TestHDFSOutputWaitsForAnotherWriter(t *testing.T) {
	t.Parallel()
	h := sharedHDFS(t)
	must(t, h.MkdirAll(h.root, 0o755))
	writer, err := h.Create(h.path("out.txt"))
	must(t, err)
	_, err = io.WriteString(writer, "theirs\n")
	must(t, err)
	must(t, writer.Hsync())
	p := copyProject(t, "in.txt", h.url("out.txt"))
	p.write("in.txt", "ours\n")
	run := p.watch("--once")
	run.says("another program has it open for writing")
	must(t, finishFile(writer, "theirs too"))
	if run.ends(0); h.read("out.txt") != "theirs\ntheirs too\nours\n" {
		t.Errorf("got %q", h.read("out.txt"))
	}
}

func TestHDFSMoveThatWasCutShortIsFinished(t *testing.T) {
	t.Parallel()
	h := sharedHDFS(t)
	h.put("in/a.txt", "fig\n")
	h.put("done/a.txt", "") // This is someone's file, and the next is what keeps the place of ours.
	source, err := h.Stat(h.path("in/a.txt"))
	must(t, err)
	_, err = h.CreateFile(h.path("done/a-1.txt"), 1, int64(1<<40+512*source.Sys().(*hdfs.FileStatus).GetFileId()), 0o644)
	must(t, err)
	copyProject(t, h.url("in"), "out.txt", "archive", h.url("done")).watch("--once").ends(0)
	if names := h.names("done"); len(names) != 2 || h.read("done/a-1.txt") != "fig\n" {
		t.Errorf("the archive holds %q", names)
	}
}

func TestHDFSArchiveSharedByTwoHostsLosesNoFile(t *testing.T) {
	t.Parallel()
	h := sharedHDFS(t)
	var runs []*watchedRun
	var want, got []string
	for _, host := range []string{"one", "two"} {
		for _, name := range strings.Split("abcdefghijkl", "") {
			want = append(want, host+name+"\n")
			h.put(host+"/"+name, host+name+"\n")
		}
	}
	for _, host := range []string{"one", "two"} {
		runs = append(runs, copyProject(t, h.url(host), "out.txt", "archive", h.url("done")).watch("--once"))
	}
	for _, run := range runs {
		run.ends(0)
	}
	for _, name := range h.names("done") {
		got = append(got, h.read("done/"+name))
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("the archive holds %q", got)
	}
}
