package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/topohost/topohost/host"
	"github.com/topohost/topohost/host/unstable/tooling"
)

type importFlags struct {
	output       string
	force, draft bool
}

func importCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "import [FILE]",
		Short: "Write topology.json from a Flux file or a streamparse project",
		Long: `Write topology.json from a Flux YAML file or a streamparse project, by default the one in this folder.
The scripts stay as they are. To run either without converting it, give it to topohost run.`,
		Args: cobra.MaximumNArgs(1),
	}
	file := newFile(command)
	var f importFlags
	command.Flags().StringVarP(&f.output, "output", "o", host.DefaultFile, "write this `FILE`; - is standard output")
	command.Flags().BoolVar(&f.force, "force", false, "replace the file if it exists")
	command.Flags().BoolVar(&f.draft, "draft", false, "write the file even if it cannot run yet, with comments where Java was")
	command.RunE = func(command *cobra.Command, args []string) error {
		file.Path = append(args, ".")[0]
		return f.run(command.Context(), file)
	}
	return command
}

func (f *importFlags) run(ctx context.Context, file *host.File) error {
	if filepath.Clean(f.output) == filepath.Clean(file.Path) {
		return usageError(f.output + " is the file being imported; name another with --output")
	}
	text, warnings, problems := tooling.Import(ctx, *file, filepath.Dir(f.output))
	if text == nil {
		return problems
	} else if problems != nil && !f.draft {
		return fmt.Errorf("%w\nNothing was written. With --draft, the file is written for you to finish.", problems) //nolint:revive,staticcheck // Sentences for the user.
	}
	for _, warning := range warnings {
		fmt.Fprintln(os.Stderr, "warning: "+printable(warning))
	}
	if f.output == "-" {
		_, err := os.Stdout.Write(text)
		return errors.Join(problems, err)
	}
	if err := f.save(text); err != nil {
		return errors.Join(problems, err)
	}
	if problems != nil {
		return fmt.Errorf("%w\nWrote the draft %s; finish it, and check it with topohost validate.", problems, f.output) //nolint:revive,staticcheck // As above.
	}
	fmt.Fprintf(os.Stderr, "wrote %s\n", f.output)
	return nil
}

func (f *importFlags) save(text []byte) error {
	mode := os.O_EXCL
	if f.force {
		mode = os.O_TRUNC
	}
	file, err := os.OpenFile(f.output, os.O_WRONLY|os.O_CREATE|mode, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return usageError(f.output + " exists already; replace it with --force, or name another file with --output")
	} else if err != nil {
		return err
	}
	_, err = file.Write(text)
	return errors.Join(err, file.Close())
}
