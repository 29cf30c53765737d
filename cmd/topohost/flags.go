package main

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/topohost/topohost/host/option"
)

func takesArguments(n int, otherwise string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) != n {
			return errors.New(otherwise)
		}
		return nil
	}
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

func durationInto(to *time.Duration) func(text string) error {
	return func(text string) (err error) {
		if *to, err = option.ParseDuration(text); err != nil || *to <= 0 {
			return errors.New("write a length of time with its unit, such as 10s or 5m")
		}
		return nil
	}
}

// takeVariable returns a function that gives the value of a variable, and removes it so that no subprocess inherits it.
func takeVariable(name string) func() string {
	return sync.OnceValue(func() string {
		defer os.Unsetenv(name)
		return os.Getenv(name)
	})
}
