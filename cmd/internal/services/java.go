package services

import (
	"embed"
	"encoding/xml"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/zeebo/xxh3"
)

//go:embed *.pom.xml
var poms embed.FS

// Jars returns the folder with the jars of "hdfs", "hbase" or "kafka", which Maven gets the first time. Their libraries clash, so each has its own.
func (c *Cluster) Jars(set string) (string, error) {
	pom, err := poms.ReadFile(set + ".pom.xml")
	if err != nil {
		return "", err
	}
	folder := filepath.Join(c.jars, fmt.Sprintf("%s-%016x", set, xxh3.Hash(pom)))
	if _, err := os.Stat(folder); err == nil {
		return folder, nil
	}
	work := c.Path("maven")
	if err := errors.Join(os.MkdirAll(work, 0o777), os.WriteFile(filepath.Join(work, "pom.xml"), pom, 0o666)); err != nil {
		return "", err
	}
	maven := exec.Command("mvn", "--quiet", "--batch-mode", "dependency:copy-dependencies", "-DincludeScope=runtime", "-DoutputDirectory="+folder+".part")
	maven.Dir = work
	if err := run(maven); err != nil {
		return "", err
	}
	return folder, os.Rename(folder+".part", folder)
}

// WriteSettings writes a Hadoop configuration file, and returns its folder.
func (c *Cluster) WriteSettings(folder, file string, settings map[string]string) (string, error) {
	type property struct {
		Name  string `xml:"name"`
		Value string `xml:"value"`
	}
	var configuration struct {
		XMLName    xml.Name   `xml:"configuration"`
		Properties []property `xml:"property"`
	}
	maps.Copy(settings, c.Settings)
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		configuration.Properties = append(configuration.Properties, property{name, settings[name]})
	}
	text, _ := xml.MarshalIndent(configuration, "", "  ")
	const logging = "log4j.rootLogger=WARN,out\nlog4j.appender.out=org.apache.log4j.ConsoleAppender\nlog4j.appender.out.target=System.err\n" +
		"log4j.appender.out.layout=org.apache.log4j.PatternLayout\nlog4j.appender.out.layout.ConversionPattern=%d %p %c{1}: %m%n\n"
	return c.Path(folder), errors.Join(
		os.MkdirAll(c.Path(folder), 0o777),
		os.WriteFile(c.Path(folder, file), text, 0o666),
		os.WriteFile(c.Path(folder, "log4j.properties"), []byte(logging), 0o666))
}

// Java returns a command that has a set of jars, and the settings in a folder.
func (c *Cluster) Java(set, settingsFolder string, args ...string) (*exec.Cmd, error) {
	jars, err := c.Jars(set)
	flags := []string{
		"-Xmx2g", "-XX:+UseParallelGC", "-Djava.net.preferIPv4Stack=true", "-Djava.io.tmpdir=" + c.Dir,
		"-Dorg.apache.hbase.thirdparty.io.netty.tryReflectionSetAccessible=true",
		"--add-opens=java.security.jgss/sun.security.krb5=ALL-UNNAMED",
		"-cp", settingsFolder + ":" + filepath.Join(jars, "*"),
	}
	for _, inner := range []string{
		"java.io", "java.lang", "java.lang.reflect", "java.nio", "java.util", "java.util.concurrent",
		"jdk.internal.misc", "jdk.internal.ref", "sun.net.dns", "sun.net.util", "sun.nio.ch",
	} {
		flags = append(flags, "--add-opens=java.base/"+inner+"=ALL-UNNAMED")
	}
	return exec.Command("java", slices.Concat(flags, c.JavaFlags, args)...), err
}
