package main

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/topohost/topohost/host"
	"github.com/topohost/topohost/host/unstable/api"
)

// takeClusterFlag follows takeFileArgument. Its --cluster needs no URL, but passes over one that is copied from a run.
func takeClusterFlag(command *cobra.Command, file *host.File, usage string) {
	command.Flags().BoolFunc("cluster", usage+"; a URL may follow, and is not used", func(value string) error {
		file.Clustered = value != "false"
		return nil
	})
	withoutURL := func(args []string) []string {
		if at := slices.IndexFunc(args, func(arg string) bool { return strings.Contains(arg, "://") }); at >= 0 && file.Clustered {
			return slices.Concat(args[:at], args[at+1:])
		}
		return args
	}
	check, take := command.Args, command.PreRun
	command.Args = func(command *cobra.Command, args []string) error { return check(command, withoutURL(args)) }
	command.PreRun = func(command *cobra.Command, args []string) { take(command, withoutURL(args)) }
}

func describeCut(g api.Graph) string {
	var cut, alone []string
	for _, e := range g.Edges {
		if name := e.From + " -> " + e.To; e.Cut && !slices.Contains(cut, name) {
			cut = append(cut, name)
		}
	}
	for _, n := range g.Nodes {
		if n.Alone {
			alone = append(alone, n.Name)
		}
	}
	line := "in a cluster it is cut at " + cmp.Or(strings.Join(cut, ", "), "no edge")
	if alone != nil {
		line += "; one host runs " + strings.Join(alone, ", ")
	}
	return line
}
