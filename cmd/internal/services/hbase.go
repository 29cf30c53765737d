package services

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/sirupsen/logrus"
	"github.com/tsuna/gohbase"
	"github.com/tsuna/gohbase/hrpc"
)

// HBase returns the URL of the cluster's HBase.
func (c *Cluster) HBase() string { return "hbase://" + c.Address("zookeeper") }

// HBaseJava returns a command that has HBase's jars and the cluster's settings.
func (c *Cluster) HBaseJava(args ...string) (*exec.Cmd, error) {
	folder, err := c.WriteSettings("hbase", "hbase-site.xml", map[string]string{
		"hbase.tmp.dir": c.Path("hbase-data"),
		// Without checksum files each flush of the log reaches the system, so it outlasts a kill, and HBase needs no HDFS.
		"fs.file.impl":                           "org.apache.hadoop.fs.RawLocalFileSystem",
		"hbase.unsafe.stream.capability.enforce": "false",
		"hbase.wal.provider":                     "filesystem",

		"hbase.zookeeper.quorum":                        "127.0.0.1",
		"hbase.zookeeper.property.clientPort":           c.Port("zookeeper"),
		"hbase.zookeeper.property.clientPortAddress":    "127.0.0.1",
		"zookeeper.session.timeout.localHBaseCluster":   "10000",
		"hbase.master.hostname":                         "localhost",
		"hbase.master.ipc.address":                      "127.0.0.1",
		"hbase.master.port":                             c.Port("master"),
		"hbase.master.info.port":                        "-1",
		"hbase.unsafe.regionserver.hostname":            "localhost",
		"hbase.regionserver.ipc.address":                "127.0.0.1",
		"hbase.regionserver.port":                       c.Port("regionserver"),
		"hbase.regionserver.info.port":                  "-1",
		"hbase.master.wait.on.regionservers.maxtostart": "1",
	})
	cmd, javaErr := c.Java("hbase", folder, args...)
	return cmd, errors.Join(err, javaErr)
}

// HBase is one process with ZooKeeper, a master and a region server.
var HBase = Server{
	Name: "hbase",
	Command: func(c *Cluster) (*exec.Cmd, error) {
		return c.HBaseJava("org.apache.hadoop.hbase.master.HMaster", "start")
	},
	Answers: func(ctx context.Context, c *Cluster) error {
		if err := Listens("regionserver")(ctx, c); err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
		defer cancel()
		logrus.SetOutput(io.Discard)
		client := gohbase.NewClient(c.Address("zookeeper"))
		defer client.Close()
		get, err := hrpc.NewGetStr(ctx, "hbase:namespace", "default")
		if err == nil {
			_, err = client.Get(get)
		}
		return err
	},
}

//go:embed Client.java
var clientSource []byte

// HBaseClient runs commands of Client.java, and returns what they print.
func (c *Cluster) HBaseClient(commands ...string) (string, error) {
	folder, err := os.MkdirTemp(c.Dir, "client")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(folder)
	source := filepath.Join(folder, "Client.java")
	cmd, err := c.HBaseJava(append([]string{source}, commands...)...)
	if err := errors.Join(err, os.WriteFile(source, clientSource, 0o666)); err != nil {
		return "", err
	}
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stderr = c.Dir, &stderr
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("HBase's client: %w\n%s", err, &stderr)
	}
	return string(output), nil
}
