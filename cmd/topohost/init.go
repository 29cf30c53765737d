package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/topohost/topohost/cmd/internal/starter"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/unstable/shell"
)

func initCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "init [TEMPLATE]",
		Short: "Write a small working project, with sample data and a test",
		Long: "Write a small working project in this folder, with sample data and a test. No file is ever replaced.\n\n" +
			"Templates:\n" + templateList("  "),
		Args: cobra.MaximumNArgs(1),
	}
	for _, template := range starter.Templates {
		command.ValidArgs = append(command.ValidArgs, cobra.CompletionWithDesc(template.Name, template.Summary))
	}
	folder := command.Flags().String("dir", ".", "write the project in this `DIR`, which is made if need be")
	list := command.Flags().Bool("list", false, "list the templates, and write nothing")
	command.RunE = func(_ *cobra.Command, args []string) error {
		if *list {
			_, err := fmt.Println(templateList(""))
			return err
		}
		template, err := templateNamed(append(args, starter.Templates[0].Name)[0])
		if err != nil {
			return err
		}
		return writeProject(template, filepath.Clean(*folder))
	}
	return command
}

func templateList(margin string) string {
	var lines []string
	for _, template := range starter.Templates {
		lines = append(lines, fmt.Sprintf("%s%-11s%s", margin, template.Name, template.Summary))
	}
	lines[0] += " (the default)"
	return strings.Join(lines, "\n")
}

func templateNamed(name string) (starter.Template, error) {
	var names []string
	for _, template := range starter.Templates {
		if template.Name == name {
			return template, nil
		}
		names = append(names, template.Name)
	}
	problem := fmt.Sprintf("there is no template %q. The templates are:\n%s", name, templateList("  "))
	if nearest := option.Nearest(name, names); nearest != "" {
		problem += fmt.Sprintf("\nDid you mean %q?", nearest)
	} else if name != "" {
		problem += "\nFor a project in a folder of that name, run: topohost init --dir " + pathWord(name)
	}
	return starter.Template{}, usageError(problem)
}

func writeProject(template starter.Template, folder string) error {
	place := folder
	if folder == "." {
		place = "this folder"
	}
	schema, err := topologySchema()
	if err != nil {
		return err
	}
	outcome, err := template.Write(folder, schema)
	if inTheWay, ok := errors.AsType[starter.InTheWayError](err); ok {
		return usageError(fmt.Sprintf("the project would replace what %s has already: %s\n"+
			"Nothing was written. Move that away, or choose another folder: topohost init %s --dir NEW",
			place, strings.Join(inTheWay, ", "), template.Name))
	} else if err != nil {
		return fmt.Errorf("writing the project in %s: %w\nNothing was written; choose another folder with --dir", place, err)
	}

	report := fmt.Sprintf("Wrote the project %s in %s:\n  %s\n", template.Name, place, strings.Join(outcome.Written, "\n  "))
	if outcome.Written == nil {
		report = fmt.Sprintf("The project %s is in %s already.\n", template.Name, place)
	}
	if slices.Contains(outcome.Kept, starter.IgnoreFile) {
		report += fmt.Sprintf("Your %s is as it was. It should have: %s\n", starter.IgnoreFile, strings.Join(template.Ignored(), " "))
	}
	if slices.Contains(outcome.Kept, starter.SchemaFile) {
		report += fmt.Sprintf("Your %s is as it was. To renew it: topohost schema > %[1]s\n", starter.SchemaFile)
	}
	if template.BadRow {
		report += "One row of the sample is bad on purpose: the run sets it aside as a dead letter, and exits with status 3.\n"
	}
	fmt.Fprintln(os.Stderr, printable(report+"\nNext:\n  "+strings.Join(nextCommands(template, folder), "\n  ")))
	return nil
}

// nextCommands can be pasted as they are. They have no comments, which zsh would take for arguments.
func nextCommands(template starter.Template, folder string) (commands []string) {
	add := func(wanted bool, command string) {
		if wanted {
			commands = append(commands, command)
		}
	}
	const install = "python3 -m pip install "
	add(folder != ".", "cd "+pathWord(folder))
	add(template.Packages != nil, install+strings.Join(template.Packages, " "))
	add(template.Prepare != "", template.Prepare)
	add(template.Service != "", template.Service+" &")
	commands = append(commands, "topohost run --once", template.Show)
	add(template.BadRow, "topohost dead")
	add(template.Service != "", "kill $!")
	return append(commands, install+"pytest", "python3 -m pytest")
}

// pathWord spells a path so that a shell and a command both take it for just that.
func pathWord(path string) string {
	if strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	return shell.Quote(path)
}
