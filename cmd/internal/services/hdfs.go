package services

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"os/user"

	"github.com/colinmarc/hdfs/v2"
)

// HDFS returns the URL of the cluster's file system.
func (c *Cluster) HDFS() string { return "hdfs://" + c.Address("namenode") }

// Hadoop returns a command that runs one of Hadoop's own classes against the cluster.
func (c *Cluster) Hadoop(class string, args ...string) (*exec.Cmd, error) {
	folder, err := c.WriteSettings("hadoop", "core-site.xml", map[string]string{
		"fs.defaultFS":                          c.HDFS(),
		"hadoop.tmp.dir":                        c.Path("hdfs-data"),
		"dfs.replication":                       "1",
		"dfs.heartbeat.interval":                "1",
		"dfs.namenode.safemode.extension":       "0",
		"dfs.namenode.http-address":             "127.0.0.1:0",
		"dfs.datanode.hostname":                 "localhost",
		"dfs.datanode.address":                  c.Address("datanode"),
		"dfs.datanode.ipc.address":              c.Address("datanode-ipc"),
		"dfs.datanode.http.address":             "127.0.0.1:0",
		"dfs.namenode.fs-limits.min-block-size": "1024",
	})
	// Hadoop reads the defaults of HDFS after core-site.xml, so they would win.
	if err == nil {
		_ = os.Symlink("core-site.xml", c.Path("hadoop", "hdfs-site.xml")) // It is there from the second time on.
	}
	for _, pages := range []string{"hdfs", "datanode", "static"} { // The jars have none, and the servers insist.
		err = errors.Join(err, os.MkdirAll(c.Path("hadoop", "webapps", pages), 0o777))
	}
	cmd, javaErr := c.Java("hdfs", folder, append([]string{"org.apache.hadoop." + class}, args...)...)
	return cmd, errors.Join(err, javaErr)
}

// NameNode is HDFS's. It is formatted the first time.
var NameNode = Server{
	Name: "namenode",
	Command: func(c *Cluster) (*exec.Cmd, error) {
		const class = "hdfs.server.namenode.NameNode"
		if _, err := os.Stat(c.Path("hdfs-data", "dfs", "name")); err != nil {
			if err := finish(c.Hadoop(class, "-format", "-nonInteractive")); err != nil {
				return nil, err
			}
		}
		return c.Hadoop(class)
	},
	Answers: Listens("namenode"),
}

// DataNode is HDFS's. It answers once a file can be written.
var DataNode = Server{
	Name:    "datanode",
	Command: func(c *Cluster) (*exec.Cmd, error) { return c.Hadoop("hdfs.server.datanode.DataNode") },
	Answers: func(_ context.Context, c *Cluster) error {
		client, err := c.HDFSClient()
		if err != nil {
			return err
		}
		defer client.Close()
		const probe = "/.answers"
		_ = client.Remove(probe) // A failed try may have left it.
		file, err := client.Create(probe)
		if err != nil {
			return err
		}
		_, err = file.Write([]byte{1})
		return errors.Join(err, file.Close(), client.Remove(probe))
	},
}

// HDFSClient returns a client that is HDFS's superuser.
func (c *Cluster) HDFSClient() (*hdfs.Client, error) {
	if c.Settings["hadoop.security.authentication"] == "kerberos" {
		return c.securedHDFSClient()
	}
	me, err := user.Current()
	if err != nil {
		return nil, err
	}
	return hdfs.NewClient(hdfs.ClientOptions{Addresses: c.nameNodeAddresses(), User: me.Username})
}
