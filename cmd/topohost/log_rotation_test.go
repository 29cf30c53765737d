package main

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// A rotator writes a log, and rotates it by the steps that logrotate takes. It deletes no lines.
type rotator struct {
	project
	rng                                      *rand.Rand
	copies, dated, compresses, delays, joins bool

	writer    *os.File
	rotations int
	written   []string
}

func (r *rotator) path(ending string) string { return filepath.Join(r.dir, "in/app.log"+ending) }

func (r *rotator) reopen() {
	var err error
	if r.writer != nil {
		must(r.T, r.writer.Close())
	}
	r.writer, err = os.OpenFile(r.path(""), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	must(r.T, err)
}

// dawdle lets the host see the step that has just been taken, or not.
func (r *rotator) dawdle() {
	if r.rng.IntN(2) == 0 {
		time.Sleep(time.Duration(r.rng.IntN(8000)) * time.Microsecond)
	}
}

// log adds some records, or none, in two writes that part anywhere.
func (r *rotator) log() {
	var text string
	for range []int{0, 1, 3, 40, 400}[r.rng.IntN(5)] {
		record := fmt.Sprintf("%06d record", len(r.written))
		if r.joins {
			record += strings.Repeat("\n\tat the same place", r.rng.IntN(3))
		}
		r.written, text = append(r.written, record), text+record+"\n"
	}
	cut := r.rng.IntN(len(text) + 1)
	for _, part := range []string{text[:cut], text[cut:]} {
		_, err := r.writer.WriteString(part)
		must(r.T, err)
		r.dawdle()
	}
}

// put makes a file bit by bit.
func (r *rotator) put(ending string, content []byte) {
	file, err := os.OpenFile(r.path(ending), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	must(r.T, err)
	for _, part := range [][]byte{content[:len(content)/2], content[len(content)/2:]} {
		r.dawdle()
		_, err = file.Write(part)
		must(r.T, err)
	}
	must(r.T, file.Close())
	r.dawdle()
}

func (r *rotator) compress(ending string) {
	info, err := os.Stat(r.path(ending))
	if errors.Is(err, fs.ErrNotExist) {
		return
	}
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, err = io.WriteString(packer, r.read("in/app.log"+ending))
	must(r.T, errors.Join(err, packer.Close()))
	r.put(ending+".gz", packed.Bytes())
	must(r.T, errors.Join(os.Chtimes(r.path(ending+".gz"), info.ModTime(), info.ModTime()), os.Remove(r.path(ending))))
}

func (r *rotator) rotate() {
	newest, previous := ".1", ".1"
	if r.rotations++; r.dated {
		newest, previous = fmt.Sprintf("-20240109%02d", r.rotations), fmt.Sprintf("-20240109%02d", r.rotations-1)
	}
	if r.compresses && r.delays {
		r.compress(previous)
	}
	for n := r.rotations; n > 0 && !r.dated; n-- {
		for _, packed := range []string{"", ".gz"} {
			if os.Rename(r.path(fmt.Sprint(".", n, packed)), r.path(fmt.Sprint(".", n+1, packed))) == nil && n < 3 {
				r.dawdle()
			}
		}
	}
	if r.copies {
		r.put(newest, []byte(r.read("in/app.log")))
		must(r.T, os.Truncate(r.path(""), 0))
	} else {
		must(r.T, os.Rename(r.path(""), r.path(newest)))
		r.dawdle()
		r.put("", nil)
		r.log() // The writer has not been told yet.
		r.reopen()
	}
	if r.compresses && !r.delays {
		r.compress(newest)
	}
}

func (r *rotator) received() (records []string) {
	for line := range strings.Lines(r.read("out.jsonl")) {
		var row struct{ Line string }
		if json.Unmarshal([]byte(line), &row) == nil {
			records = append(records, row.Line)
		}
	}
	slices.Sort(records)
	return records
}

const rotatedTopology = `{"name": "rotated", "config": {"topohost.checkpoint.secs": 0.01},
 "spouts": {"in": {"use": "files", "parallelism": "${TASKS}", "with": {"path": %q, "settle": "${SETTLE}" %s}}},
 "bolts": {"out": {"use": "write", "inputs": ["in"], "with": {"path": "out.jsonl"}}}}`

// A host may start while the log is empty, or between two names.
var emptyStart = regexp.MustCompile(`nothing to read|matches no files`)

func TestARotatedLogIsReadExactlyThroughCrashes(t *testing.T) {
	for seed := range uint64(2 * *crashSeeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			rng := rand.New(rand.NewPCG(seed, 0))
			r := &rotator{project: newProject(t, "json"), rng: rng, copies: seed%2 == 1}
			r.dated, r.compresses, r.delays, r.joins = rng.IntN(3) == 0, rng.IntN(4) > 0, rng.IntN(2) == 0, rng.IntN(2) == 0
			path, more := []string{"in/app.log", "in/app.log*", "in/*.log", "in"}[seed/2%4], ""
			if r.joins {
				more = `, "multiline": {"start": "^\\d"}`
			}
			t.Logf("%s; copies %t, dated %t, compresses %t, delays %t, joins %t", path, r.copies, r.dated, r.compresses, r.delays, r.joins)
			r.write("topology.json", fmt.Sprintf(rotatedTopology, path, more))
			settings := func(settle string) []string {
				return []string{"--set", "SETTLE=" + settle, "--set", fmt.Sprint("TASKS=", 1+rng.IntN(3))}
			}
			r.write("in/app.log", "")
			r.reopen()
			defer func() { must(t, r.writer.Close()) }()
			r.run(0, append([]string{"run", "--once"}, settings("0s")...)...)

			var logs string
			for range 3 {
				run := r.watch(settings("1h")...)
				run.says("exactly-once")
				for range 2 + rng.IntN(4) {
					r.log()
					r.rotate()
				}
				r.log()
				run.ends(-1, os.Kill)
				logs += run.log()
				for range rng.IntN(4) {
					r.rotate()
					r.log()
				}
			}
			logs += r.watch(append(settings("0s"), "--once")...).ends(0).log()
			if got := r.received(); !slices.Equal(got, r.written) || strings.Count(logs, "warning") > len(emptyStart.FindAllString(logs, -1)) {
				at := 0
				for at < min(len(got), len(r.written)) && got[at] == r.written[at] {
					at++
				}
				t.Errorf("%d records of %d, which differ from number %d on: %q\n%s", len(got), len(r.written), at, got[at:min(len(got), at+3)], logs)
			}
		})
	}
}
