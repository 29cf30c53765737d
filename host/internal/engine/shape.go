package engine

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/topohost/topohost/host/internal/store"
	"github.com/topohost/topohost/host/internal/topology"
	"github.com/topohost/topohost/host/unstable/capability"
	"github.com/topohost/topohost/host/unstable/shell"
)

// A ShapeError says that an edit has made a component's stored state meaningless.
type ShapeError struct{ Component, Was, Is, ResetCommand string }

func (e *ShapeError) Error() string {
	return fmt.Sprintf("%s has stored state from when it was %s, but it is now %s. Undo the edit, "+
		"start everything over with --fresh, or forget this one's state with:\n  %s", e.Component, e.Was, e.Is, e.ResetCommand)
}

// CheckShapes reports all the components that would have to be reset.
func CheckShapes(t *topology.Topology, st *store.Store, o Options) (refused error) {
	for _, n := range t.Nodes {
		d := describe(n)
		earlier, err := st.Describe(d, func() error { return RemoveFolder(o.Files, n.Name) })
		if err != nil {
			return err
		} else if earlier != "" {
			refused = errors.Join(refused, &ShapeError{n.String(), earlier, d.Shape, resetCommand(n.Name, o.StateFlags)})
		}
	}
	return refused
}

func describe(n *topology.Node) store.Description {
	_, publishes := n.Definition.(capability.Publisher)
	return store.Description{Name: n.Name, Shape: n.Shape(), IsSpout: n.IsSpout, Publishes: publishes, Listens: n.Listens, Layout: n.StateLayout}
}

func resetCommand(name, stateFlags string) string {
	if strings.HasPrefix(name, "-") {
		return "topohost state --reset" + stateFlags + " -- " + shell.Quote(name)
	}
	return "topohost state " + shell.Quote(name) + " --reset" + stateFlags
}

// RemoveFolder removes a component's own folder from files.
func RemoveFolder(files, component string) error {
	folder, err := FolderOf(files, component)
	if err != nil {
		return err
	}
	return os.RemoveAll(folder)
}
