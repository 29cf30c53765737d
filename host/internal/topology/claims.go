package topology

import (
	"errors"
	"fmt"
	"os"
	"strings"
)

// checkFiles refuses output files that two bolts share, or that a spout would read back.
func (l *loader) checkFiles() {
	writers := map[string]string{}
	for _, n := range l.Nodes {
		if n.Writes == nil {
			continue
		}
		path := n.Writes.Text
		if !strings.Contains(path, "://") {
			path = n.Writes.Path()
		}
		if sameFile(path, l.source.Files[0].Path) {
			n.Problem(n.Writes, "Write to another file.", "this is the topology file itself")
		}
		if other, taken := writers[path]; taken {
			n.Problem(n.Writes, "Give one bolt both inputs, or give each a file of its own.", "bolt %q writes this file too", other)
		}
		writers[path] = n.Name
		n.MayWrite = func(path string) error { return l.mayWrite(n, path, writers) }
		for _, reader := range l.Nodes {
			if reader.Reads != nil && reader.Reads(path) {
				n.Problem(n.Writes, "Write to a file that the spout's path does not match.",
					"spout %q would read this output back as input", reader.Name)
			}
		}
	}
}

// mayWrite is checkFiles for a path that comes up during the run. A plugin is busy by then, and is not asked.
func (l *loader) mayWrite(n *Node, path string, writers map[string]string) error {
	if sameFile(path, l.source.Files[0].Path) {
		return errors.New("it is the topology file")
	} else if other, taken := writers[path]; taken && other != n.Name {
		return fmt.Errorf("bolt %q writes it", other)
	}
	for _, reader := range l.Nodes {
		if reader.Reads != nil && reader.IsBuiltin() && reader.Reads(path) {
			return fmt.Errorf("spout %q would read it back as input", reader.Name)
		}
	}
	return nil
}

func (l *loader) checkClaims() {
	owners := map[string]string{}
	for _, n := range l.Nodes {
		for _, claim := range n.Claims {
			if other, taken := owners[claim]; taken && n.IsSpout {
				n.Problem(n.At, "Several bolts can read one spout.", "spout %q reads %s too", other, claim)
			} else if taken {
				n.Problem(n.At, "Give one bolt both inputs.", "bolt %q writes %s too", other, claim)
			}
			owners[claim] = n.Name
		}
	}
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
