package main

import (
	"crypto/rand"
	"fmt"
	"io"
	"maps"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/topohost/topohost/cmd/internal/services"
)

// securedHDFS returns the secured cluster, in which anyone may write.
func securedHDFS(t *testing.T) *services.Cluster {
	c := securedCluster(t, services.NameNode, services.DataNode)
	client, err := c.HDFSClient()
	must(t, err)
	defer client.Close()
	must(t, client.Chmod("/", 0o777))
	return c
}

// clientSettings returns a folder for HADOOP_CONF_DIR.
func clientSettings(t *testing.T, changes map[string]string) string {
	settings := map[string]string{
		"hadoop.security.authentication":  "kerberos",
		"dfs.namenode.kerberos.principal": "hdfs/_HOST@" + services.Realm,
		"dfs.data.transfer.protection":    "privacy",
	}
	maps.Copy(settings, changes)
	folder, err := (&services.Cluster{Dir: t.TempDir()}).WriteSettings("hadoop", "core-site.xml", settings)
	must(t, err)
	return folder
}

func TestSecuredHDFS(t *testing.T) {
	c := securedHDFS(t)
	runScripts(t, "testdata/secured-hdfs", "json", append(kerberosEnvironment(c), "HDFS="+c.HDFS(),
		"HADOOP_CONF_DIR="+clientSettings(t, nil),
		"UNKNOWN_PRINCIPAL="+clientSettings(t, map[string]string{"dfs.namenode.kerberos.principal": "nn/_HOST"}),
		"WRONG_PRINCIPAL="+clientSettings(t, map[string]string{"dfs.namenode.kerberos.principal": "HTTP/_HOST"}),
		"NO_PRINCIPAL="+clientSettings(t, map[string]string{"dfs.namenode.kerberos.principal": ""}),
		"MISSPELT="+clientSettings(t, map[string]string{"dfs.data.transfer.protection": "private"}))...)
}

// A tap passes connections on to a server. It can break them, and keeps what clients have sent.
type tap struct {
	sync.Mutex
	address string
	conns   []net.Conn
	heard   strings.Builder
}

func startTap(t *testing.T, server string) *tap {
	r := new(tap)
	t.Cleanup(r.cut)
	r.address = startProxy(t, anyPort, server, func(near, far net.Conn) {
		r.Lock()
		r.conns = append(r.conns, near, far)
		r.Unlock()
		go func() { _, _ = io.Copy(far, io.TeeReader(near, r)); far.Close() }()
		_, _ = io.Copy(near, far)
	}).Addr().String()
	return r
}

func (r *tap) Write(b []byte) (int, error) {
	r.Lock()
	defer r.Unlock()
	return r.heard.Write(b)
}

func (r *tap) cut() {
	r.Lock()
	defer r.Unlock()
	for _, conn := range r.conns {
		conn.Close()
	}
}

// A longRun copies lines from local files to the secured HDFS through a tap, as a user whose tickets last seconds.
type longRun struct {
	project
	site *hdfsSite
	tap  *tap
	host *watchedRun
	sent string
}

const longRunOutput = "copy.txt"

func newLongRun(t *testing.T, c *services.Cluster) *longRun {
	r := &longRun{project: newProject(t, "json"), site: newHDFSSite(t, c), tap: startTap(t, c.Address("namenode"))}
	r.site.root = "/" + rand.Text() // A test may have several runs.
	r.env = append(append(r.env, kerberosEnvironment(c)...), "HADOOP_CONF_DIR="+clientSettings(t, nil))
	r.write("topology.json", fmt.Sprintf(`{"name": "long", "spouts": {"in": {"use": "files", "with": {"path": "*.txt"}}},
		"bolts": {"out": {"use": "write", "inputs": ["in"], "with": {"path": "hdfs://%s%s", "format": "lines"}}}}`, r.tap.address, r.site.path(longRunOutput)))
	return r
}

func (r *longRun) kerberos(program string, args ...string) error {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = r.dir, r.env
	return cmd.Run()
}

func (r *longRun) kinit(options ...string) {
	must(r.T, r.kerberos("kinit", append(options, "-k", "-t", r.site.cluster.Keytab("brief"), "brief")...))
}

// start returns once a first line has been copied.
func (r *longRun) start() {
	r.host = r.watch("topology.json")
	r.send("first")
	r.awaitCopy()
}

func (r *longRun) send(word string) {
	r.write(word+".txt", word+"\n")
	r.sent += word + "\n"
}

// awaitCopy asks only the NameNode: a DataNode of Hadoop 3.4 can drop a block that is read while it is appended to (HDFS-17342).
func (r *longRun) awaitCopy() {
	r.Helper()
	r.host.await("the copy", func() bool { return r.site.size(longRunOutput) >= int64(len(r.sent)) })
}

func (r *longRun) finish() {
	r.Helper()
	r.awaitCopy()
	r.host.ends(0, os.Interrupt)
	if copied, err := r.site.ReadFile(r.site.path(longRunOutput)); string(copied) != r.sent {
		r.Fatalf("the copy has %q, want %q: %v\n%s", copied, r.sent, err, r.host.log())
	}
}

// outliveTicket waits until the ticket in the cache has expired, and then makes the run connect again.
func (r *longRun) outliveTicket() {
	r.host.await("the ticket to expire", func() bool { time.Sleep(200 * time.Millisecond); return r.kerberos("klist", "-s") != nil })
	r.tap.cut()
	r.send("second")
}

func TestARunOutlivesItsTicket(t *testing.T) {
	c := securedHDFS(t)
	t.Run("by keytab", func(t *testing.T) {
		t.Parallel()
		r := newLongRun(t, c)
		r.env = append(r.env, "KRB5KEYTAB="+c.Keytab("brief"))
		r.start()
		r.kinit() // This ticket only tells the time: it ends after the run's first.
		r.outliveTicket()
		r.finish()
	})
	t.Run("by renewal", func(t *testing.T) {
		t.Parallel()
		r := newLongRun(t, c)
		r.kinit("-r", "1h")
		r.start()
		r.outliveTicket()
		r.finish()
	})
	t.Run("by a later kinit", func(t *testing.T) {
		t.Parallel()
		r := newLongRun(t, c)
		r.kinit("-l", "8s")
		r.start()
		r.outliveTicket()
		r.host.says("ticket of brief@CLUSTER.TEST in FILE:ticket expired at")
		r.kinit("-r", "1h")
		r.finish()
	})
}

func checkPrivacyCanBeDemanded(t *testing.T, c *services.Cluster) {
	for _, key := range []string{"hadoop.rpc.protection", "dfs.data.transfer.protection"} {
		r := newLongRun(t, c)
		r.send("secret")
		cmd := r.command("run", "topology.json", "--once")
		cmd.Env = append(r.env, "KRB5_CLIENT_KTNAME="+c.Keytab("ada"), "HADOOP_CONF_DIR="+clientSettings(t, map[string]string{key: "privacy"}))
		if said, err := cmd.CombinedOutput(); exitStatus(err) != 1 || !strings.Contains(string(said), "than "+key+" demands") {
			t.Errorf("%s: %v\n%s", key, err, said)
		}
	}
}

func TestRequestsToTheNameNodeAreProtected(t *testing.T) {
	c := securedCluster(t)
	// protect stops the servers if their settings change.
	protect := func(protection string) {
		if c.Settings["hadoop.rpc.protection"] != protection {
			c.Settings["hadoop.rpc.protection"], c.Settings["dfs.data.transfer.protection"] = protection, protection
			c.Kill(services.NameNode)
			c.Kill(services.DataNode)
		}
	}
	defer protect("privacy")
	for _, protection := range []string{"privacy", "integrity", "authentication"} {
		t.Run(protection, func(t *testing.T) {
			protect(protection)
			r := newLongRun(t, securedHDFS(t))
			r.env = append(r.env, "KRB5_CLIENT_KTNAME="+c.Keytab("ada"))
			if protection != "privacy" {
				checkPrivacyCanBeDemanded(t, c)
			}
			r.env = append(r.env, "HADOOP_CONF_DIR="+clientSettings(t, map[string]string{"dfs.data.transfer.protection": "privacy, " + protection}))
			r.start()
			r.finish()
			r.tap.Lock()
			defer r.tap.Unlock()
			const signedToken = "\x05\x04\x00\xff\x00\x0c\x00\x00\x00\x00\x00\x00\x00\x00\x00\x02"
			heard := r.tap.heard.String()
			if readable, signed := strings.Contains(heard, r.site.path(longRunOutput)), strings.Contains(heard, signedToken); readable == (protection == "privacy") || signed != (protection == "integrity") {
				t.Errorf("the path can be read: %v; requests are signed: %v", readable, signed)
			}
		})
	}
}

func TestKerberosDoesNotFallBackOnAnOpenHDFS(t *testing.T) {
	c, open := securedCluster(t), sharedHDFS(t)
	p := copyProject(t, open.url("*.txt"), "out.txt")
	p.env = append(append(p.env, kerberosEnvironment(c)...), "KRB5_CLIENT_KTNAME="+c.Keytab("ada"), "HADOOP_CONF_DIR="+clientSettings(t, nil))
	p.watch("--once").ends(1).says("it does not use Kerberos, but hadoop.security.authentication is kerberos")
}
