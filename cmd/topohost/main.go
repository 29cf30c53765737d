// Command topohost runs Storm-style stream topologies.
package main

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/topohost/topohost/adapters/table"
	"github.com/topohost/topohost/host"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/unstable/api"
	"github.com/topohost/topohost/multilang"
)

// The exit statuses.
const (
	exitDone        = 0
	exitFailed      = 1
	exitMistake     = 2
	exitDeadLetters = 3
	exitStateInUse  = 4
	exitNotRunning  = 5
)

// errDeadLetters ends a run whose summary has already said so.
var errDeadLetters = errors.New("the run made dead letters")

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
	switch {
	case err == nil:
		return exitDone
	case errors.Is(err, errDeadLetters):
		return exitDeadLetters
	case !wellFormed || errors.Is(err, multilang.ErrBadCheck):
		standardError.fail(fmt.Sprintf("topohost: %v\nUsage: %s\nSee %s --help.", err, command.UseLine(), command.CommandPath()))
		return exitMistake
	case host.IsMistake(err) || errors.Is(err, table.ErrMistake), errors.As(err, new(usageError)), isRefusal(err):
		standardError.fail(err.Error())
		return exitMistake
	}
	standardError.fail("topohost: " + indent(host.Redact(err.Error())))
	if errors.Is(err, host.ErrStateInUse) || isLocked(err) {
		return exitStateInUse
	} else if errors.Is(err, api.ErrNotRunning) {
		return exitNotRunning
	}
	return exitFailed
}

func suggestFlag(command *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		var names []string
		command.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
		if nearest := option.Nearest(unknown.GetSpecifiedName(), names); nearest != "" {
			return fmt.Errorf("%w. Did you mean --%s?", err, nearest)
		}
	}
	return err
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, command := range commands {
		command.GroupID = title
	}
	root.AddCommand(commands...)
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version", Args: cobra.NoArgs,
		Run: func(*cobra.Command, []string) {
			fmt.Printf("topohost %s (%s, %s/%s)\n", version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
		},
	}
}

func version() string {
	const release = "0.1.0"
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range build.Settings {
			if setting.Key == "vcs.revision" {
				return fmt.Sprintf("%s+%.12s", release, setting.Value)
			}
		}
	}
	return release
}
