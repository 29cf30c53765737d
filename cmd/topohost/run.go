package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/topohost/topohost/adapters/kafka"
	"github.com/topohost/topohost/host"
)

type runFlags struct {
	host.RunOptions
	serving    serveFlags
	duration   time.Duration
	cpuProfile string
	watching   bool
	clusterURL string
}

func runCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "run [FILE]",
		Short: "Run a topology",
		Long: `Run a topology until it is stopped, taking new input as it arrives.
Ctrl-C finishes what is under way and stops; a second one stops at once.
Either way, the next run resumes where this one left off.`,
	}
	file := takeFileArgument(command)
	var f runFlags
	flags := command.Flags()
	flags.StringVar(&f.StateDir, "state", "", "keep state in this `DIR` (default .topohost/NAME beside the file)")
	flags.BoolVar(&f.Once, "once", false, "process the input that is there, and exit")
	flags.BoolVar(&f.Fresh, "fresh", false, "start over: forget positions, state and tables, and empty the output files")
	flags.BoolVar(&f.watching, "watch", false, "reload a bolt when its file is saved, and the topology when its own is")
	flags.StringVar(&f.clusterURL, "cluster", "", "share the work with the other hosts that run it at this `URL`, such as kafka://HOST:PORT")
	flags.Func("for", "stop cleanly after this `DURATION`, such as 10s", durationInto(&f.duration))
	flags.Func("idle", "under --once, a multilang spout is finished after this `DURATION` with no emit (default 5s)", durationInto(&f.Idle))
	flags.StringVar(&f.cpuProfile, "cpu-profile", "", "write a Go CPU profile of the host to this `FILE`")
	flags.Func("log-format", "write standard error in this `FORMAT`: text (the default), or json with one object a line", standardError.setFormat)
	f.serving.addTo(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		if f.watching && f.Once {
			return usageError("--watch keeps a topology running, and --once ends it; give one of them")
		}
		if command.Flags().Changed("cluster") { // An empty URL, as from an unset variable, must not start a host on its own.
			if err := f.readCluster(); err != nil {
				return err
			}
		}
		return f.run(command.Context(), file)
	}
	return command
}

var takeClusterPassword = takeVariable(kafka.PasswordVariable)

// readCluster reads the value of --cluster. The flag does not, since its errors quote the value, and that might hold a password.
func (f *runFlags) readCluster() (err error) {
	if f.watching {
		return usageError("--watch would change the code of one host, and all in a --cluster must run the same; give one of them")
	} else if f.Cluster, err = kafka.ClusterAt(f.clusterURL, takeClusterPassword()); err != nil {
		return usageError("--cluster: " + indent(host.Redact(err.Error())))
	}
	return nil
}
