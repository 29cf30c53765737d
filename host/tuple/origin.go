package tuple

import (
	"strconv"

	"github.com/topohost/topohost/host/unstable/acker"
)

// A Source is where a run of tuples entered the topology.
type Source struct {
	Spout string
	File  string // Empty unless the spout reads files.
	// Place is for other sources with parts. It goes in front of an Origin's Line, as in "topic orders, partition 3, offset".
	Place string
	// Task is the index of a spout's task whose input has no parts. It tells such sources apart between hosts.
	Task int
	// Replayed says that the tuples were dead letters, so it says nothing of a bolt if they fail.
	Replayed bool
}

// An Origin is the input record that a tuple descends from. Tuples made on a tick have none.
type Origin struct {
	Source *Source
	Line   int64 // The line of the file, or the number of the spout's tuple, from 1.
	// Tree is nil where checkpoints cover the tuple. Passing an Origin on anchors the new tuple to the old.
	//
	// Unstable: it is for the host itself.
	Tree *acker.Tree
}

// Replayed reports whether the tuple descends from a dead letter.
func (o Origin) Replayed() bool { return o.Source != nil && o.Source.Replayed }

// String names the place, or returns "" if there is none.
func (o Origin) String() string {
	switch line := strconv.FormatInt(o.Line, 10); {
	case o.Source == nil || o.Source.Spout == "" && o.Source.File == "":
		return ""
	case o.Source.File != "":
		return o.Source.File + ":" + line
	case o.Source.Place != "":
		return o.Source.Place + " " + line
	default:
		return "tuple " + line + " of " + o.Source.Spout
	}
}

// origins are those of a batch's tuples. Neighbours mostly differ only in their lines, and so share
// a run. That makes a small tuple half the size, and leaves the collector few pointers to follow.
type origins struct {
	runs []Origin
	rows []rowOrigin
}

type rowOrigin struct {
	run        uint32
	linesAfter int32 // The run's.
}

func (o *origins) at(row int) Origin {
	of := o.rows[row]
	origin := o.runs[of.run]
	origin.Line += int64(of.linesAfter)
	return origin
}

func (o *origins) add(origin Origin) {
	if last := len(o.runs) - 1; last >= 0 {
		run := &o.runs[last]
		if after := origin.Line - run.Line; run.Source == origin.Source && run.Tree == origin.Tree && after == int64(int32(after)) {
			o.rows = append(o.rows, rowOrigin{uint32(last), int32(after)})
			return
		}
	}
	o.runs, o.rows = append(o.runs, origin), append(o.rows, rowOrigin{run: uint32(len(o.runs))})
}

// size is about the memory that they take. A slice of a batch counts only as many runs as it could use.
func (o *origins) size() int {
	const runBytes, rowBytes = 24, 8
	return runBytes*min(len(o.runs), len(o.rows)) + rowBytes*len(o.rows)
}
