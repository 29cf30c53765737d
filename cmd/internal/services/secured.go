package services

import (
	"context"
	"errors"
	"io"
	"log"
	"maps"
	"os/exec"
	"time"

	"github.com/colinmarc/hdfs/v2"
	"github.com/go-zookeeper/zk"
	"github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/keytab"
)

// Secure makes the cluster's HDFS and HBase demand Kerberos. Start SecuredHBase in place of HBase.
func (c *Cluster) Secure() {
	c.JavaFlags = append(c.JavaFlags, "-Djava.security.krb5.conf="+c.KerberosConfig())
	maps.Copy(c.Settings, map[string]string{
		"hadoop.security.authentication": "kerberos",
		"hadoop.security.auth_to_local":  "RULE:[1:$1] RULE:[2:$1]",
		"hbase.security.authentication":  "kerberos",
		"dfs.block.access.token.enable":  "true",
		"dfs.data.transfer.protection":   "privacy",
		// A DataNode would otherwise insist on HTTPS for its web pages, or on a privileged port.
		"ignore.secure.ports.for.testing": "true",
	})
	for prefix, service := range map[string]string{"dfs.namenode": "hdfs", "dfs.datanode": "hdfs", "hbase.master": "hbase", "hbase.regionserver": "hbase"} {
		c.Settings[prefix+".kerberos.principal"] = service + "/localhost@" + Realm
		c.Settings[prefix+".keytab.file"] = c.Keytab(service + "/localhost")
	}
}

// securedHDFSClient logs in as the NameNode's own principal.
func (c *Cluster) securedHDFSClient() (*hdfs.Client, error) {
	const superuser = "hdfs/localhost"
	settings, err := config.Load(c.KerberosConfig())
	keys, keysErr := keytab.Load(c.Keytab(superuser))
	if err := errors.Join(err, keysErr); err != nil {
		return nil, err
	}
	return hdfs.NewClient(hdfs.ClientOptions{
		Addresses:                    []string{c.Address("namenode")},
		KerberosClient:               client.NewWithKeytab(superuser, Realm, keys, settings),
		KerberosServicePrincipleName: superuser,
		DataTransferProtection:       hdfs.DataTransferProtectionAuthentication,
	})
}

// SecuredHBase is HBase in a secured cluster. gohbase cannot log in, so it answers once ZooKeeper says where it is.
var SecuredHBase = Server{
	Name: HBase.Name,
	Command: func(c *Cluster) (*exec.Cmd, error) {
		// Hadoop's login code does not read hbase-site.xml.
		_, err := c.WriteSettings("hbase", "core-site.xml", map[string]string{})
		cmd, javaErr := HBase.Command(c)
		return cmd, errors.Join(err, javaErr)
	},
	Answers: func(ctx context.Context, c *Cluster) error {
		if err := Listens("zookeeper")(ctx, c); err != nil {
			return err
		}
		conn, _, err := zk.Connect([]string{c.Address("zookeeper")}, 5*time.Second, zk.WithLogger(log.New(io.Discard, "", 0)))
		if err != nil {
			return err
		}
		defer conn.Close()
		_, _, err = conn.Get("/hbase/meta-region-server")
		return err
	},
}
