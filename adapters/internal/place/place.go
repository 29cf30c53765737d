// Package place tells a path on this machine from one in HDFS, and connects to either.
package place

import (
	"errors"
	"path/filepath"
	"strings"

	"github.com/topohost/topohost/adapters/internal/filesystem"
	"github.com/topohost/topohost/adapters/internal/hdfs"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/unstable/outage"
)

// A Place is an absolute path, on this machine or in HDFS.
type Place struct {
	cluster *hdfs.Cluster // Nil on this machine.
	Path    string
}

// Plan reads an option, and reports what is wrong with it. It asks no server.
func Plan(plan *component.Plan, given *option.Value) (p Place, ok bool) {
	if hdfs.IsURL(given.Text) {
		var err error
		if p.cluster, p.Path, err = hdfs.Parse(given.Text); err != nil {
			plan.Problem(given, "Write hdfs://HOST:PORT/PATH, or hdfs://SERVICE/PATH with HADOOP_CONF_DIR set.", "%v", err)
		}
		return p, err == nil
	}
	if scheme, _, isURL := strings.Cut(given.Text, "://"); isURL {
		plan.Problem(given, "Give a local path or an hdfs:// URL.", "this version cannot reach %s:// URLs", scheme)
		return p, false
	}
	return Place{Path: given.Path()}, true
}

// Parse reads what String wrote.
func Parse(text string) (p Place, err error) {
	if p.Path = text; hdfs.IsURL(text) {
		p.cluster, p.Path, err = hdfs.Parse(text)
	}
	return p, err
}

func (p Place) String() string { return p.Prefix() + p.Path }

// IsLocal reports whether the place is on this machine.
func (p Place) IsLocal() bool { return p.cluster == nil }

// Prefix is what goes before any path in the same file system.
func (p Place) Prefix() string {
	if p.IsLocal() {
		return ""
	}
	return p.cluster.URL
}

// Connect returns its file system. Once stopping reports true, that is less patient with a server.
func (p Place) Connect(stopping func() bool) filesystem.FS {
	if p.IsLocal() {
		return filesystem.Local
	}
	return p.cluster.FS(stopping)
}

// AtStart drops an error that is worth waiting out. A cluster that cannot be reached at all more likely has a wrong address.
func AtStart(err error) error {
	if outage.Is(err) && !errors.Is(err, hdfs.ErrUnreachable) {
		return nil
	}
	return err
}

// WithoutLinks resolves the links in as much of an absolute path as exists.
func WithoutLinks(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	} else if path == filepath.Dir(path) {
		return path
	}
	return filepath.Join(WithoutLinks(filepath.Dir(path)), filepath.Base(path))
}
