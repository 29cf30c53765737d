package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/topohost/topohost/adapters/table"
	"github.com/topohost/topohost/host"
	"github.com/topohost/topohost/host/cell"
)

func scanCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "scan TABLE", Short: "Print the rows of a table, one JSON object a line",
		Args: takesArguments(1, "name one table; a topology file goes after -f"),
	}
	prefix := command.Flags().String("prefix", "", "print only rows whose key starts with this `TEXT`")
	limit := command.Flags().Uint("limit", 0, "print at most `N` rows; 0 means all")
	store := command.Flags().String("store", "local", "read the table from the HBase at this `URL`")
	types := map[string]cell.Type{}
	command.Flags().Func("type", "show a column's cells as numbers or truths, with `FAMILY:QUALIFIER=TYPE`; may be repeated", func(text string) error {
		equals := strings.LastIndex(text, "=")
		kind, known := cell.Named(text[equals+1:])
		if !known || !strings.Contains(text[:max(equals, 0)], ":") {
			return errors.New("write FAMILY:QUALIFIER=TYPE, where the types are " + strings.Join(cell.Names, ", "))
		}
		types[text[:equals]] = kind
		return nil
	})
	query := func(args []string) cell.Query {
		return cell.Query{Table: strings.TrimPrefix(args[0], "default:"), Prefix: []byte(*prefix), Limit: int(*limit), Types: types}
	}
	withState(command, func(stateDir string, args []string) error {
		return host.Scan(command.Context(), stateDir, query(args), os.Stdout)
	})
	scanLocal := command.RunE
	command.RunE = func(command *cobra.Command, args []string) error {
		if *store == "local" {
			return scanLocal(command, args)
		}
		return table.Scan(command.Context(), *store, query(args), os.Stdout)
	}
	return command
}

func deadCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "dead", Short: "Print the tuples that could not be processed, one JSON object a line",
		Args: takesArguments(0, "dead takes no arguments; a topology file goes after -f"),
	}
	withState(command, func(stateDir string, _ []string) error {
		return host.DeadLetters(command.Context(), stateDir, os.Stdout)
	})
	return command
}

func takesArguments(n int, otherwise string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) != n {
			return errors.New(otherwise)
		}
		return nil
	}
}

// withState makes command find a state folder, by its flags, and call run.
func withState(command *cobra.Command, run func(stateDir string, args []string) error) {
	file := newFile(command)
	command.Flags().StringVarP(&file.Path, "file", "f", defaultFile, "the topology `FILE` whose state to read")
	stateDir := command.Flags().String("state", "", "the state folder `DIR`, if the run was given one")
	command.RunE = func(_ *cobra.Command, args []string) (err error) {
		if *stateDir == "" {
			file.Path = fileAt(file.Path)
			if *stateDir, err = file.StateDir(); err != nil {
				return fmt.Errorf("%w\nName the topology with -f FILE, or its state with --state DIR", err)
			}
		}
		return run(*stateDir, args)
	}
}
