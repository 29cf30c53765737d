package topology

import (
	"encoding/json"

	"github.com/topohost/topohost/host/internal/secret"
)

// Shown returns what the file says of the component, with its variables filled in and its secrets masked.
func (n *Node) Shown() json.RawMessage { return secret.ComponentJSON(n.body) }

// ShownConfig is Node.Shown for the topology's "config".
func (t *Topology) ShownConfig() json.RawMessage { return secret.JSON(t.config) }

// learnSecrets must come before anything is said of the source.
func (s *Source) learnSecrets() {
	if secret.Learn(s.Root); s.Root == nil {
		for _, file := range s.Files {
			secret.LearnSource(file.Text)
		}
	}
}
