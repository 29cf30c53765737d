package files

import (
	"errors"
	"strings"

	"github.com/topohost/topohost/adapters/internal/filesystem"
	"github.com/topohost/topohost/adapters/internal/hdfs"
	"github.com/topohost/topohost/adapters/internal/outage"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
)

// A place is an absolute path, on this machine or in HDFS.
type place struct {
	cluster *hdfs.Cluster // Nil on this machine.
	path    string
}

// planPlace asks no server.
func planPlace(plan *component.Plan, given *option.Value) (p place, ok bool) {
	if hdfs.IsURL(given.Text) {
		var err error
		if p.cluster, p.path, err = hdfs.Parse(given.Text); err != nil {
			plan.Problem(given, "Write hdfs://HOST:PORT/PATH, or hdfs://SERVICE/PATH with HADOOP_CONF_DIR set.", "%v", err)
		}
		return p, err == nil
	}
	if scheme, _, isURL := strings.Cut(given.Text, "://"); isURL {
		plan.Problem(given, "Give a local path or an hdfs:// URL.", "this version cannot reach %s:// URLs", scheme)
		return p, false
	}
	return place{path: given.Path()}, true
}

// parsePlace reads what String wrote.
func parsePlace(text string) (p place, err error) {
	if p.path = text; hdfs.IsURL(text) {
		p.cluster, p.path, err = hdfs.Parse(text)
	}
	return p, err
}

func (p place) String() string { return p.prefix() + p.path }

func (p place) isLocal() bool { return p.cluster == nil }

// prefix is what goes before any path in the same file system.
func (p place) prefix() string {
	if p.isLocal() {
		return ""
	}
	return p.cluster.URL
}

func (p place) connect(stopping func() bool) filesystem.FS {
	if p.isLocal() {
		return filesystem.Local
	}
	return p.cluster.FS(stopping)
}

// atStart drops an error that is worth waiting out. A cluster that cannot be reached at all more likely has a wrong address.
func atStart(err error) error {
	if outage.Is(err) && !errors.Is(err, hdfs.ErrUnreachable) {
		return nil
	}
	return err
}
