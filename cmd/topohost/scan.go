package main

import (
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/topohost/topohost/adapters/table"
	"github.com/topohost/topohost/host"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/unstable/cell"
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
			return errors.New("write FAMILY:QUALIFIER=TYPE. " + option.Suggest(text[equals+1:], "The types are", cell.Names))
		}
		types[text[:equals]] = kind
		return nil
	})
	query := func(args []string) cell.Query {
		return cell.Query{Table: strings.TrimPrefix(args[0], "default:"), Prefix: []byte(*prefix), Limit: int(*limit), Types: types}
	}
	withState(command, func(state stateFolder, args []string) error {
		return host.Scan(command.Context(), state.dir, host.RowQuery(query(args)), os.Stdout)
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
