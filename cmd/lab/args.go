package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/contentionlab/contentionlab/internal/base/suggest"
	"github.com/urfave/cli/v2"
)

// arrange puts a command line in the one order that the library reads without
// dropping anything: the command, its flags, "--", and its arguments.
func arrange(app *cli.App, args []string) ([]string, error) {
	flags, words, err := split(app, args)
	if err != nil {
		return nil, err
	}
	asks := func(names ...string) bool {
		return slices.ContainsFunc(flags, func(f string) bool { return slices.Contains(names, flagName(f)) })
	}
	help := asks("help", "h")
	if len(words) > 0 && words[0] == "help" {
		help, words = true, words[1:]
	}
	switch {
	case asks("version", "v") && len(words) == 0, slices.Equal(words, []string{"version"}):
		return []string{app.Name, "--version"}, nil
	case len(words) == 0 && (help || len(flags) == 0):
		return []string{app.Name, "--help"}, nil
	case len(words) == 0:
		return nil, fmt.Errorf("%s needs a command; `lab help` lists them", flags[0])
	}
	command := app.Command(words[0])
	if command == nil {
		return nil, unknownCommand(app, words[0])
	}
	if help {
		return []string{app.Name, command.Name, "--help"}, nil
	}
	for _, f := range flags {
		if names := flagNames(command); !slices.Contains(names, flagName(f)) {
			return nil, fmt.Errorf("%s has no flag --%s; %s", command.Name, flagName(f), suggest.Hint(flagName(f), "--", names))
		}
	}
	return slices.Concat([]string{app.Name, command.Name}, flags, []string{"--"}, words[1:]), nil
}

// split parts flags, each joined to its value, from other words.
func split(app *cli.App, args []string) (flags, words []string, err error) {
	candidates := app.Commands // until the command is known, a flag may be any command's
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "--":
			return flags, append(words, args[i+1:]...), nil
		case arg == "-" || !strings.HasPrefix(arg, "-"):
			if command := app.Command(arg); command != nil && len(words) == 0 {
				candidates = []*cli.Command{command}
			}
			words = append(words, arg)
		case strings.Contains(arg, "=") || !takesValue(candidates, flagName(arg)):
			flags = append(flags, arg)
		case i+1 == len(args) || strings.HasPrefix(args[i+1], "--"):
			return nil, nil, fmt.Errorf("%s needs a value", arg)
		default:
			i++
			flags = append(flags, arg+"="+args[i])
		}
	}
	return flags, words, nil
}

func flagName(arg string) string {
	name, _, _ := strings.Cut(strings.TrimLeft(arg, "-"), "=")
	return name
}

func flagNames(command *cli.Command) []string {
	var names []string
	for _, f := range command.Flags {
		names = append(names, f.Names()...)
	}
	return names
}

func takesValue(commands []*cli.Command, name string) bool {
	for _, command := range commands {
		for _, f := range command.Flags {
			if slices.Contains(f.Names(), name) {
				return f.(cli.DocGenerationFlag).TakesValue()
			}
		}
	}
	return false
}

func commandNames(app *cli.App) []string {
	var names []string
	for _, command := range app.Commands {
		names = append(names, command.Name)
	}
	return names
}

func unknownCommand(app *cli.App, word string) error {
	if strings.HasSuffix(word, ".lua") || strings.HasSuffix(word, ".litmus") {
		return fmt.Errorf("unknown command %q; did you mean `lab run %s`?", word, word)
	}
	return fmt.Errorf("unknown command %q; %s", word, suggest.Hint(word, "", commandNames(app)))
}

// usageError spells a flag as users do, and keeps the help off standard output.
func usageError(_ *cli.Context, err error, _ bool) error {
	return errors.New(strings.NewReplacer(" for flag -", " for --", " for -", " for --").Replace(err.Error()))
}

// wantArgs checks the number of a command's arguments. A most below 0 is no limit.
func wantArgs(c *cli.Context, least, most int) error {
	usage := strings.TrimSpace("lab " + c.Command.Name + " " + c.Command.ArgsUsage)
	switch {
	case c.NArg() < least:
		return fmt.Errorf("too few arguments; the usage is `%s`, and `lab help %s` has an example", usage, c.Command.Name)
	case most >= 0 && c.NArg() > most:
		return fmt.Errorf("unexpected argument %q; the usage is `%s`", c.Args().Get(most), usage)
	}
	return nil
}
