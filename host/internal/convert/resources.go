package convert

import (
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/topohost/topohost/host/internal/topology"
	"github.com/topohost/topohost/host/option"
)

// Storm finds scripts and included resources in the topology's jar. These functions find them among its sources.

// classPath returns the folders whose files a build usually puts at the top of the jar.
func (c *converter) classPath() []string {
	folders := []string{c.Dir}
	for folder := range ancestors(c.Dir) {
		if filepath.Base(folder) == "resources" {
			folders = append(folders, folder)
			break
		}
	}
	project := c.Dir
	for folder := range ancestors(c.Dir) {
		if exists(folder, "pom.xml") || exists(folder, "build.gradle") || exists(folder, "project.clj") {
			project = folder
			break
		}
	}
	for _, folder := range []string{"src/main/resources", "multilang", "src/main/multilang", "."} {
		folders = append(folders, filepath.Join(project, folder))
	}
	return folders
}

func ancestors(folder string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for yield(folder) && folder != filepath.Dir(folder) {
			folder = filepath.Dir(folder)
		}
	}
}

// findInclude returns the path of an included file, and what to say if it is not there.
func (c *converter) findInclude(name string, isResource bool) (path, hint string) {
	if !isResource {
		if beside := filepath.Join(filepath.Dir(c.Path), name); !exists(name) && !filepath.IsAbs(name) && exists(beside) {
			return beside, ""
		}
		return name, "A relative path starts from the current folder, or else from that of " + c.Path + "."
	}
	for _, folder := range c.classPath() {
		if exists(folder, name) {
			return relative(c.workDir, filepath.Join(folder, name)), ""
		}
	}
	return filepath.Join(filepath.Dir(c.Path), name),
		`It is not in src/main/resources either. If it is in a jar, unpack it, and give its path with "resource: false".`
}

// placeScripts gives each shell component the folder that it starts in.
func (c *converter) placeScripts(d *design) {
	folder := c.findResources(d)
	for _, p := range d.parts {
		if p.command == nil {
			continue
		}
		if p.dir == "" {
			p.dir = folder
		}
		c.checkScript(p, "Pass --resources with the folder that has the scripts.")
	}
}

func (c *converter) findResources(d *design) string {
	if c.Resources != "" {
		if info, err := os.Stat(c.Resources); err == nil && info.IsDir() {
			return c.absolute(c.Resources)
		}
		c.Problem(nil, "", "--resources %s is not a folder", c.Resources)
	}
	var folders []string
	for _, folder := range c.classPath() {
		if info, err := os.Stat(filepath.Join(folder, "resources")); err == nil && info.IsDir() {
			folders = append(folders, filepath.Join(folder, "resources"))
		}
	}
	folders = append(folders, c.Dir)
	for _, folder := range folders {
		if slices.ContainsFunc(d.parts, func(p *part) bool { return p.script() != nil && exists(folder, p.script().Text) }) {
			return folder
		}
	}
	return folders[0]
}

var scriptPattern = regexp.MustCompile(`^(\./\S+|[^-/\s]\S*\.(py|rb|js|pl|php|sh|R))$`)

// script returns the argument that names a file of the topology's own, if one seems to.
func (p *part) script() *option.Value {
	if p.command == nil {
		return nil
	}
	for _, arg := range p.command.Items {
		if scriptPattern.MatchString(arg.Text) {
			return arg
		}
	}
	return nil
}

var adapterPattern = regexp.MustCompile(`(?m)^\s*(import storm\b|from storm import)|require(_relative)?[ (]+['"]\./storm(\.js|\.rb)?['"]`)

var adapterArtifacts = map[string]string{".py": "python", ".rb": "ruby", ".js": "javascript"}

// checkScript warns of files that were in the jar and are not in the component's folder.
func (c *converter) checkScript(p *part, hint string) {
	script := p.script()
	if script == nil || script == p.command.Items[0] && !strings.Contains(script.Text, "/") { // That one is on PATH.
		return
	}
	path, extension := filepath.Join(p.dir, script.Text), filepath.Ext(script.Text)
	if !exists(path) {
		p.Warn(script, hint, "there is no %s", relative(c.workDir, path))
		return
	}
	adapter := "storm" + extension
	folders := append(filepath.SplitList(os.Getenv("PYTHONPATH")), p.dir, filepath.Dir(path))
	if adapterArtifacts[extension] == "" || slices.ContainsFunc(folders, func(folder string) bool { return exists(folder, adapter) }) {
		return
	}
	if text, _ := topology.ReadText(path); adapterPattern.Match(text) {
		p.Warn(script, fmt.Sprintf("A Storm build adds it to the jar. Copy it from Maven's org.apache.storm:multilang-%s.", adapterArtifacts[extension]),
			"%s needs Storm's %s, which is not beside it", script.Text, adapter)
	}
}

// relative returns the way from one absolute path to another, unless they share nothing but the root.
func relative(from, to string) string {
	path, err := filepath.Rel(from, to)
	if err != nil || strings.HasSuffix(path, ".."+to) {
		return to
	}
	return path
}
