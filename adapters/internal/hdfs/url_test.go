package hdfs

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAURLIsResolvedByHadoopsConfiguration(t *testing.T) {
	const settings = `<configuration>
  <property><name>fs.defaultFS</name><value>
    hdfs://main/ </value></property>
  <property><name>dfs.nameservices</name><value>main, other</value></property>
  <property><name>dfs.ha.namenodes.main</name><value>a,b</value></property>
  <property><name>dfs.namenode.rpc-address.main.a</name><value>a:1</value></property>
  <property><name>dfs.namenode.rpc-address.main.b</name><value>b:2</value></property>
  <property><name>dfs.namenode.rpc-address.other</name><value>c:3</value></property>
</configuration>`
	folder := t.TempDir()
	t.Setenv("HADOOP_CONF_DIR", folder)
	if err := os.WriteFile(filepath.Join(folder, "core-site.xml"), []byte("\uFEFF"+settings), 0o600); err != nil {
		t.Fatal(err)
	}
	for url, want := range map[string]string{
		"hdfs:///logs/":            "hdfs://main [a:1 b:2] /logs",
		"hdfs:/logs":               "hdfs://main [a:1 b:2] /logs",
		"HDFS://main":              "hdfs://main [a:1 b:2] /",
		"hdfs://other//a/../b":     "hdfs://other [c:3] /b",
		"hdfs://host/a?c#d%20 e":   "hdfs://host:8020 [host:8020] /a?c#d%20 e",
		"hdfs://[::1]/a":           "hdfs://[::1]:8020 [[::1]:8020] /a",
		"hdfs://one:1,two:2/a":     "hdfs://one:1,two:2 [one:1 two:2] /a",
		"hdfs://host:port/a":       "neither HOST:PORT nor a name service",
		"hdfs://host:70000/a":      "neither HOST:PORT nor a name service",
		"hdfs://:8020/a":           "neither HOST:PORT nor a name service",
		"hdfs://me@host:8020/logs": "HADOOP_USER_NAME",
	} {
		c, path, err := Parse(url)
		if err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %s", url, err, want)
		} else if err == nil && fmt.Sprint(c.URL, " ", c.nameNodes, " ", path) != want {
			t.Errorf("%s: got %s %s %s, want %s", url, c.URL, c.nameNodes, path, want)
		}
	}
}
