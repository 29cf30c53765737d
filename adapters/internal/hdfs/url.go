package hdfs

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"path"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/colinmarc/hdfs/v2/hadoopconf"
)

const defaultPort = "8020"

// A Cluster is one HDFS name space.
type Cluster struct {
	// URL has no path. It names a name service, or NameNodes with their ports.
	URL       string
	nameNodes []string
	settings  hadoopconf.HadoopConf
	guessed   bool        // The URL's host has no port, so it may have been meant as a name service.
	admitted  atomic.Bool // A NameNode has let this process in.
}

// IsURL reports whether text is meant as a place in HDFS.
func IsURL(text string) bool { return strings.HasPrefix(strings.ToLower(text), "hdfs:/") }

// Parse splits a URL into its cluster and its path, by Hadoop's configuration files and without asking any server.
// As in Hadoop's own commands the path is taken as it is written, so ?, # and % are part of it.
func Parse(url string) (*Cluster, string, error) {
	settings, err := hadoopconf.LoadFromEnvironment()
	if err != nil {
		return nil, "", fmt.Errorf("cannot read Hadoop's configuration: %w", err)
	}
	for key, value := range settings {
		settings[key] = strings.TrimSpace(value)
	}
	authority, file := split(url)
	if authority == "" {
		standard := cmp.Or(settings["fs.defaultFS"], settings["fs.default.name"])
		if IsURL(standard) {
			authority, _ = split(standard)
		}
		if standard == "" {
			return nil, "", errors.New("the URL names no NameNode, and there is no fs.defaultFS " + whereSettingsAre())
		} else if authority == "" {
			return nil, "", fmt.Errorf("the URL names no NameNode, and neither does fs.defaultFS, which is %s", standard)
		}
	}
	c := &Cluster{URL: "hdfs://" + authority, nameNodes: settings.NamenodesForNameservice(authority), settings: settings}
	if c.nameNodes == nil {
		err = c.takeAddresses(authority)
	}
	return c, file, err
}

func split(url string) (authority, file string) {
	file = url[len("hdfs:"):]
	if rest, has := strings.CutPrefix(file, "//"); has {
		authority, file, _ = strings.Cut(rest, "/")
	}
	return authority, path.Clean("/" + file)
}

func (c *Cluster) takeAddresses(authority string) error {
	if strings.Contains(authority, "@") {
		return errors.New("the URL cannot name a user; HADOOP_USER_NAME does")
	}
	for address := range strings.SplitSeq(authority, ",") {
		if !strings.Contains(address[strings.LastIndex(address, "]")+1:], ":") {
			address, c.guessed = address+":"+defaultPort, true
		}
		host, port, _ := net.SplitHostPort(address)
		if number, err := strconv.ParseUint(port, 10, 16); host == "" || err != nil || number == 0 {
			return fmt.Errorf("%q is neither HOST:PORT nor a name service", authority)
		}
		c.nameNodes = append(c.nameNodes, address)
	}
	c.URL = "hdfs://" + strings.Join(c.nameNodes, ",")
	return nil
}

// whereSettingsAre ends a sentence that says that a setting is missing.
func whereSettingsAre() string {
	if folder := os.Getenv("HADOOP_CONF_DIR"); folder != "" {
		return "in HADOOP_CONF_DIR, which is " + folder
	}
	return "because HADOOP_CONF_DIR is not set"
}
