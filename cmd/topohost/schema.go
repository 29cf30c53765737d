package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/topohost/topohost/adapters/standard"
	"github.com/topohost/topohost/host"
)

// topologySchema returns the JSON Schema of the topology files that this binary runs.
func topologySchema() ([]byte, error) { return host.Schema(standard.Catalog()) }

func schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of topology files, for editors",
		Long: `Print the JSON Schema of topology files. With it an editor completes keys and values,
explains them, and marks mistakes. Save it beside the topology, and name it there:

  topohost schema > topology.schema.json
  {"$schema": "./topology.schema.json", "name": …}`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			schema, err := topologySchema()
			if err == nil {
				_, err = os.Stdout.Write(schema)
			}
			return err
		},
	}
}
