// Command topohost runs Storm-style stream topologies.
package main

import (
	"log/slog"
	"os"

	"github.com/spf13/cobra"
)

func main() { os.Exit(execute()) }

func execute() int {
	slog.SetDefault(slog.New(standardError.handler())) // For what a slow import has to say.
	takeToken()
	takeClusterPassword()
	root := &cobra.Command{
		Use:   "topohost",
		Short: "Run stream topologies: Python functions at the speed of a plain loop, exactly once",
		Long: `topohost runs Storm-style stream topologies from one JSON file.

Exit status: 0 done, 1 failed while running, 2 wrong usage or topology,
3 done but with dead letters, 4 another host is using the state,
5 the topology is not running.`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	// Cobra runs this only after the arguments and flags have passed.
	wellFormed := false
	root.PersistentPreRun = func(*cobra.Command, []string) { wellFormed = true }
	root.SetFlagErrorFunc(suggestFlag)
	cobra.EnableCommandSorting = false
	addGroup(root, "Write a topology:", initCommand(), validateCommand(), graphCommand(), componentsCommand(), schemaCommand(), importCommand(), checkCommand(), cepCommand())
	addGroup(root, "Run and steer it:", runCommand(), callCommand(), activateCommand(), deactivateCommand(), rebalanceCommand(), killCommand())
	addGroup(root, "Look at it while it runs:", listCommand(), showStatusCommand(), topCommand(), tapCommand())
	addGroup(root, "Read what it has stored:", scanCommand(), stateCommand(), deadCommand(), debugCommand())
	root.AddCommand(versionCommand())
	root.AddCommand(serveTestCommand())

	command, err := root.ExecuteC()
	return conclude(command, wellFormed, err)
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, command := range commands {
		command.GroupID = title
	}
	root.AddCommand(commands...)
}
