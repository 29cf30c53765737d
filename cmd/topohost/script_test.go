package main

import (
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/rogpeppe/go-internal/testscript"
)

// TestScripts runs the scripts that do not depend on the codec.
func TestScripts(t *testing.T) { runScripts(t, "testdata/script", "json") }

// TestPython runs each of its scripts in both codecs.
func TestPython(t *testing.T) {
	for _, codec := range codecs {
		t.Run(codec, func(t *testing.T) { runScripts(t, "testdata/python", codec) })
	}
}

func runScripts(t *testing.T, dir, codec string, more ...string) {
	testscript.Run(t, scriptParams(t, dir, codec, more...))
}

func scriptParams(t *testing.T, dir, codec string, more ...string) testscript.Params {
	variables := append(environment(t, codec), more...)
	return testscript.Params{
		Dir: dir, RequireExplicitExec: true, RequireUniqueNames: true,
		UpdateScripts: os.Getenv("UPDATE_SCRIPTS") != "",
		Setup:         func(env *testscript.Env) error { env.Vars = append(env.Vars, variables...); return nil },
		Condition:     func(name string) (bool, error) { return name == codec, nil },
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"status": statusCommand, "await": awaitCommand, "put": putCommand, "append": appendCommand,
			"numbers": numbersCommand, "compress": compressCommand, "sort": sortCommand, "truncate": truncateCommand,
		},
	}
}

// status N COMMAND… runs a command that must end with that exit status.
func statusCommand(ts *testscript.TestScript, _ bool, args []string) {
	if got := exitStatus(ts.Exec(args[1], args[2:]...)); strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}

// await PATTERN COMMAND… runs a command until its output matches.
func awaitCommand(ts *testscript.TestScript, _ bool, args []string) {
	pattern := regexp.MustCompile("(?m)" + args[0])
	if !eventually(func() bool { return ts.Exec(args[1], args[2:]...) == nil && pattern.MatchString(ts.ReadFile("stdout")) }) {
		ts.Fatalf("%q never printed %s", args[1:], args[0])
	}
}

// put FILE TEXT writes text with Go's escapes.
func putCommand(ts *testscript.TestScript, _ bool, args []string) {
	save(ts, args[0], unescape(ts, args[1]), os.O_TRUNC)
}

// append FILE TEXT is put at the end of the file.
func appendCommand(ts *testscript.TestScript, _ bool, args []string) {
	save(ts, args[0], unescape(ts, args[1]), os.O_APPEND)
}

// numbers FILE N writes the lines 1 to N.
func numbersCommand(ts *testscript.TestScript, _ bool, args []string) {
	var lines []byte
	for n := range number(ts, args[1]) {
		lines = append(strconv.AppendInt(lines, int64(n+1), 10), '\n')
	}
	save(ts, args[0], lines, os.O_TRUNC)
}

// compress FROM TO writes gzip or zstd, as TO's extension says.
func compressCommand(ts *testscript.TestScript, _ bool, args []string) {
	var packed bytes.Buffer
	var packer io.WriteCloser = gzip.NewWriter(&packed)
	if filepath.Ext(args[1]) == ".zst" {
		packer, _ = zstd.NewWriter(&packed)
	}
	_, err := io.WriteString(packer, ts.ReadFile(args[0]))
	ts.Check(err)
	ts.Check(packer.Close())
	save(ts, args[1], packed.Bytes(), os.O_TRUNC)
}

// sort FILE prints the file's lines in order.
func sortCommand(ts *testscript.TestScript, _ bool, args []string) {
	_, err := io.WriteString(ts.Stdout(), strings.Join(slices.Sorted(strings.Lines(ts.ReadFile(args[0]))), ""))
	ts.Check(err)
}

// truncate FILE N keeps the first N bytes.
func truncateCommand(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.Truncate(ts.MkAbs(args[0]), int64(number(ts, args[1]))))
}

func number(ts *testscript.TestScript, text string) int {
	n, err := strconv.Atoi(text)
	ts.Check(err)
	return n
}

func unescape(ts *testscript.TestScript, text string) []byte {
	text, err := strconv.Unquote(`"` + strings.ReplaceAll(text, `"`, `\"`) + `"`)
	ts.Check(err)
	return []byte(text)
}

func save(ts *testscript.TestScript, name string, content []byte, mode int) {
	ts.Check(os.MkdirAll(filepath.Dir(ts.MkAbs(name)), 0o777))
	file, err := os.OpenFile(ts.MkAbs(name), os.O_WRONLY|os.O_CREATE|mode, 0o666)
	ts.Check(err)
	_, err = file.Write(content)
	ts.Check(err)
	ts.Check(file.Close())
}
