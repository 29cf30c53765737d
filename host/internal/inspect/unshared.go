package inspect

import (
	"fmt"

	"github.com/topohost/topohost/host/internal/statedir"
	"github.com/topohost/topohost/host/internal/store"
)

// CheckUnshared refuses the state of a cluster's host, which is only a copy of a part.
func CheckUnshared(st *store.Store, dir statedir.Dir, advice string) error {
	holding, err := st.Holding()
	if holding != nil {
		return &Mistake{Message: fmt.Sprintf("%s has only a copy of a share of a cluster's state. %s", dir, advice)}
	}
	return err
}
