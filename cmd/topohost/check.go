package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/topohost/topohost/multilang"
)

func checkCommand() *cobra.Command {
	var check multilang.Check
	command := &cobra.Command{
		Use:   "check [flags] -- COMMAND [ARGUMENT]...",
		Short: "Test a program against the multilang protocol, and say what it gets wrong",
		Long: `Test a program against the multilang protocol, and say what it gets wrong.
The program is really run, up to three times: a spout is asked for tuples, and a bolt is given samples.`,
		Example:               `  topohost check --tuple '{"word": "fig"}' -- python3 count.py`,
		Args:                  cobra.MinimumNArgs(1),
		DisableFlagsInUseLine: true,
	}
	flags := command.Flags()
	flags.SetInterspersed(false)
	flags.StringVar(&check.Role, "role", "", "bolt or spout (default: found by trying)")
	flags.StringVar(&check.Serializer, "serializer", "", "json or msgpack (default: found by trying)")
	flags.BoolVar(&check.Batch, "batch", false, "test the batch protocol instead")
	flags.StringArrayVar(&check.Tuples, "tuple", nil, "a sample for a bolt, as a `JSON` list or object; may be repeated")
	flags.DurationVar(&check.Timeout, "timeout", 5*time.Second, "how long to wait for each answer")
	command.RunE = func(command *cobra.Command, args []string) error {
		check.Command = args
		report, passed, err := check.Run(command.Context())
		if err != nil {
			return err
		}
		if fmt.Println(printable(report)); !passed {
			return errors.New("the program does not keep to the protocol")
		}
		return nil
	}
	return command
}
