package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/topohost/topohost/adapters/standard"
	"github.com/topohost/topohost/host"
)

func componentsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "components [NAME]",
		Short: "List the built-ins and runtimes, or show one's options and an example",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				_, err := fmt.Printf("%s\nFor options and an example: topohost components NAME\n", host.ListComponents(standard.Catalog(), textWidth()))
				return err
			}
			text, err := host.DescribeComponent(standard.Catalog(), args[0], textWidth())
			if err != nil {
				return usageError(err.Error())
			}
			_, err = fmt.Print(text)
			return err
		},
	}
}

// textWidth returns how many columns prose may take on standard output.
func textWidth() int {
	const widest = 100
	if width, _, err := term.GetSize(int(os.Stdout.Fd())); err == nil && width > 0 {
		return min(width, widest)
	}
	return widest
}
