package convert

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/topohost/topohost/host/internal/topology"
	"github.com/topohost/topohost/host/option"
)

//go:embed describe.py
var describeScript string

const (
	runner          = "streamparse_run"
	describeTimeout = time.Minute
)

// A description is what describe.py found in a topology's file. Config and Par hold JSON.
type description struct {
	Failure, Missing string
	Classes          []string
	Config           string
	Parts            []describedPart
	Places           map[string]pythonPlace
}

type describedPart struct {
	Name, Attribute string
	Spout           bool
	Command         []string
	Root, Class     string
	Par, Config     string
	Outputs         []describedStream
	Inputs          []describedInput
}

type describedStream struct {
	Name   string
	Fields []string
	Direct bool
}

type describedInput struct {
	From, Stream, Grouping, Class string
	Fields                        []string
	Args                          int
}

// A pythonPlace is part of a line, in bytes. Without End it is the rest of the line.
type pythonPlace struct {
	File             string
	Line, Start, End int
}

// findPython returns the interpreter that has streamparse, and the command that runs a component.
func findPython() (python string, run []string) {
	path, err := exec.LookPath(runner)
	if err != nil {
		return "python3", []string{"python3", "-m", "streamparse.run"}
	}
	if path, err = filepath.EvalSymlinks(path); err == nil && exists(filepath.Dir(path), "python3") {
		return filepath.Join(filepath.Dir(path), "python3"), []string{runner}
	}
	return "python3", []string{runner}
}

// describe imports the topology's file in Python. It returns nil after reporting a failure.
func (c *converter) describe(ctx context.Context, python, file string) *description {
	ctx, cancel := context.WithTimeout(ctx, describeTimeout)
	defer cancel()
	answer, output := &tail{most: maxExpandedBytes}, &tail{most: 2000}
	cmd := exec.CommandContext(ctx, python, "-B", "-c", describeScript, c.Dir, c.absolute(file))
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = c.Dir, answer, output, time.Second
	err := cmd.Run()

	var d description
	if json.Unmarshal(answer.text, &d) != nil {
		at, hint := c.pythonPlace(pythonPlace{File: c.absolute(file), Line: 1}), strings.TrimSpace(string(output.text))
		switch {
		case errors.Is(err, exec.ErrNotFound):
			c.Problem(at, "Install Python 3 and streamparse, or activate the project's virtualenv.", "there is no python3 on PATH")
		case ctx.Err() != nil:
			c.Problem(at, "Move slow work into the components' initialize methods.", "importing it did not end within %v", describeTimeout)
		case len(answer.text) == answer.most:
			c.Problem(at, "", "the topology is larger than %d MiB", maxExpandedBytes>>20)
		default:
			c.Problem(at, hint, "Python ended while importing it: %v", cmd.ProcessState)
		}
		return nil
	}
	switch at := c.pythonPlace(d.Places[""]); {
	case d.Missing == "streamparse":
		c.Problem(nil, fmt.Sprintf("Activate the project's virtualenv, or run: %s -m pip install streamparse", python),
			"reading the project needs the Python package streamparse")
	case d.Missing != "":
		c.Problem(at, "Check the name, or install the project's requirements; topohost makes no virtualenv.", "%s", d.Failure)
	case d.Failure != "":
		c.Problem(at, "", "%s", d.Failure)
	case len(d.Classes) == 0:
		c.Problem(at, "Define one, or choose another file with --topology.", "the file has no subclass of streamparse's Topology")
	default:
		return &d
	}
	return nil
}

// pythonPlace returns an empty value at a place, and reads its file if that is new.
func (c *converter) pythonPlace(p pythonPlace) *option.Value {
	path := relative(c.workDir, p.File)
	i := slices.IndexFunc(c.Files, func(file topology.File) bool { return file.Path == path })
	if i < 0 {
		text, _ := readLines(path) // Python has read it; at worst nothing is quoted.
		i = len(c.Files)
		c.addFile(path, text)
	}
	offset := c.Files[i].Start
	for line := range bytes.Lines(c.Files[i].Text) {
		if p.Line--; p.Line > 0 {
			offset += len(line)
			continue
		}
		line = bytes.TrimRight(line, " \t\n")
		if p.End == 0 {
			p.Start, p.End = max(p.Start, len(line)-len(bytes.TrimLeft(line, " \t"))), len(line)
		}
		return &option.Value{Start: offset + min(p.Start, len(line)), End: offset + min(p.End, len(line))}
	}
	return &option.Value{Start: offset, End: offset}
}

// A tail keeps the end of what is written to it.
type tail struct {
	text []byte
	most int
}

func (t *tail) Write(p []byte) (int, error) {
	t.text = append(t.text, p...)
	t.text = t.text[max(0, len(t.text)-t.most):]
	return len(p), nil
}
