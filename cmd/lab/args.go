package main

// urfave/cli v2 ignores every flag that follows an argument, keeps only the last
// value of a repeated flag, and exits by itself on an unknown command. So the
// command line is checked here, and handed over in the one order that the
// library reads in full: the command, its flags, "--", and its arguments.

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/contentionlab/contentionlab/internal/base/suggest"
	"github.com/contentionlab/contentionlab/internal/gotest/toolchain"
	"github.com/urfave/cli/v2"
)

// normalizeArgs returns the command line to pass to the app.
func normalizeArgs(app *cli.App, args []string) ([]string, error) {
	flags, words, err := splitArgs(app, args)
	if err != nil {
		return nil, err
	}
	wantsVersion := slices.Equal(words, []string{"version"}) || len(words) == 0 && hasFlag(flags, "version", "v")
	if wantsVersion {
		return []string{app.Name, "--version"}, nil
	}
	wantsHelp := hasFlag(flags, "help", "h")
	if len(words) > 0 && words[0] == "help" {
		wantsHelp = true
		words = words[1:]
	}
	if len(words) == 0 {
		if wantsHelp || len(flags) == 0 {
			return []string{app.Name, "--help"}, nil
		}
		return nil, fmt.Errorf("%s needs a command; `lab help` lists them", flags[0])
	}

	command := app.Command(words[0])
	if command == nil {
		return nil, unknownCommand(app, words[0])
	}
	if wantsHelp {
		return []string{app.Name, command.Name, "--help"}, nil
	}
	if err := checkFlags(command, flags); err != nil {
		return nil, err
	}
	return slices.Concat([]string{app.Name, command.Name}, flags, []string{"--"}, words[1:]), nil
}

// splitArgs separates the flags from the other words. A flag and its value become one string,
// --name=value. A flag that lacks its value is an error, but the rest are still returned.
func splitArgs(app *cli.App, args []string) (flags, words []string, err error) {
	candidates := app.Commands // until the command is known, a flag may be any command's
	for i := 0; i < len(args); i++ {
		arg := args[i]
		switch {
		case arg == "--":
			return flags, append(words, args[i+1:]...), err
		case arg == "-" || !strings.HasPrefix(arg, "-"):
			if command := app.Command(arg); command != nil && len(words) == 0 {
				candidates = []*cli.Command{command}
			}
			words = append(words, arg)
		case strings.Contains(arg, "=") || !takesValue(candidates, flagName(arg)):
			flags = append(flags, arg)
		case i+1 == len(args) || strings.HasPrefix(args[i+1], "--"):
			err = cmp.Or(err, fmt.Errorf("%s needs a value", arg))
		default:
			i++
			flags = append(flags, arg+"="+args[i])
		}
	}
	return flags, words, err
}

// checkFlags refuses a flag that the command lacks, and one that is given twice but holds one value.
func checkFlags(command *cli.Command, flags []string) error {
	given := map[cli.Flag]bool{}
	for _, arg := range flags {
		name := flagName(arg)
		flag := findFlag(command, name)
		if flag == nil {
			hint := suggest.Hint(name, "--", flagNames(command))
			if command.Name == "test" && toolchain.IsBuildFlag(name) {
				hint = "go's build flags follow a --, as in `lab test ./... -- -tags slow`"
			}
			return fmt.Errorf("%s has no flag --%s; %s", command.Name, name, hint)
		}
		_, repeatable := flag.(*cli.StringSliceFlag)
		if given[flag] && !repeatable {
			return fmt.Errorf("--%s is given twice; give it once", name)
		}
		given[flag] = true
	}
	return nil
}

// flagName returns the name in -name, --name or --name=value.
func flagName(arg string) string {
	name, _, _ := strings.Cut(strings.TrimLeft(arg, "-"), "=")
	return name
}

// hasFlag reports whether one of the flags has one of the names.
func hasFlag(flags []string, names ...string) bool {
	return slices.ContainsFunc(flags, func(arg string) bool { return slices.Contains(names, flagName(arg)) })
}

// findFlag returns nil if the command has no such flag.
func findFlag(command *cli.Command, name string) cli.Flag {
	for _, flag := range command.Flags {
		if slices.Contains(flag.Names(), name) {
			return flag
		}
	}
	return nil
}

// takesValue asks the first of the commands that has the flag.
func takesValue(commands []*cli.Command, name string) bool {
	for _, command := range commands {
		if flag := findFlag(command, name); flag != nil {
			return flag.(cli.DocGenerationFlag).TakesValue()
		}
	}
	return false
}

func flagNames(command *cli.Command) []string {
	var names []string
	for _, flag := range command.Flags {
		names = append(names, flag.Names()...)
	}
	return names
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

// A usageError is a mistake in the command line that was found before the command's action began.
type usageError struct{ error }

// onUsageError respells the flag package's "-name" as "--name". Without a handler,
// urfave/cli would also print the error and the help on standard output.
func onUsageError(_ *cli.Context, err error, _ bool) error {
	respell := strings.NewReplacer(" for flag -", " for --", " for -", " for --")
	return usageError{errors.New(respell.Replace(err.Error()))}
}

// anyNumber, as the upper bound of wantArgs, sets no limit.
const anyNumber = -1

// wantArgs checks the number of a command's arguments.
func wantArgs(c *cli.Context, atLeast, atMost int) error {
	usage := strings.TrimSpace("lab " + c.Command.Name + " " + c.Command.ArgsUsage)
	if c.NArg() < atLeast {
		return fmt.Errorf("too few arguments; the usage is `%s`, and `lab help %s` has an example", usage, c.Command.Name)
	}
	if atMost != anyNumber && c.NArg() > atMost {
		return fmt.Errorf("unexpected argument %q; the usage is `%s`", c.Args().Get(atMost), usage)
	}
	return nil
}
