package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/contentionlab/contentionlab/internal/base/suggest"
	"github.com/contentionlab/contentionlab/lab/explain"
	"github.com/contentionlab/contentionlab/lab/report/formats"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/scripts"
	"github.com/urfave/cli/v2"
)

var shells = []string{"bash", "zsh", "fish"}

// The completion scripts list the words themselves. Those of urfave/cli would call
// lab on a half-typed line, and after "--" that executes the command.
func completionCommand() *cli.Command {
	return &cli.Command{
		Name:      "completion",
		Usage:     "print the script that completes lab's commands and flags in a shell",
		ArgsUsage: strings.Join(shells, "|"),
		Description: "Examples:\n" +
			"  eval \"$(lab completion bash)\"    # in ~/.bashrc\n" +
			"  lab completion fish | source",
		Action: printCompletion,
	}
}

func printCompletion(c *cli.Context) error {
	if err := wantArgs(c, 1, 1); err != nil {
		return err
	}
	script, err := completionScript(c.App, c.Args().First())
	if err != nil {
		return err
	}
	if c.Bool("json") {
		return json.NewEncoder(c.App.Writer).Encode(map[string]string{"script": script})
	}
	return printScript(c.App.Writer, script)
}

func completionScript(app *cli.App, shell string) (string, error) {
	switch shell {
	case "bash":
		return bashCompletion(app), nil
	case "zsh":
		return zshPreamble + bashCompletion(app), nil
	case "fish":
		return fishCompletion(app)
	}
	return "", fmt.Errorf("unknown shell %q; %s", shell, suggest.Hint(shell, "", shells))
}

// argumentChoices returns the words that may follow some commands, with spaces between them.
func argumentChoices() map[string]string {
	var names []string
	for _, script := range scripts.List() {
		names = append(names, script.Name)
	}
	return map[string]string{"daemon": "status stop", "completion": joinWords(shells), "examples": joinWords(names)}
}

// valueChoices returns the values of some flags, with spaces between them.
func valueChoices() map[string]string {
	return map[string]string{
		"mode": joinWords(modes), "model": joinWords(explain.Models(explain.Arm)),
		"format": joinWords(formats.All()), "status": joinWords(runs.Statuses()),
	}
}

func joinWords[Word ~string](words []Word) string {
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = string(word)
	}
	return strings.Join(texts, " ")
}

// zshPreamble lets zsh use a completion function that is written for bash.
const zshPreamble = `autoload -U +X compinit bashcompinit
(( $+functions[compdef] )) || compinit
bashcompinit
`

// bashTemplate takes the names of the commands, a case for each command, and a case
// for each flag with choices. Its tests for "=" are there because bash splits
// --flag=value into three words. Where it offers no words, bash offers files.
const bashTemplate = `_lab() {
  local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD-1]} words=%q flags='--help --version' i
  [[ $before == "=" ]] && before=${COMP_WORDS[COMP_CWORD-2]}
  [[ $word == "=" ]] && word=
  for ((i = 1; i < COMP_CWORD; i++)); do
    case ${COMP_WORDS[i]} in
%s    esac
  done
  case $before in
    --db) words= ;;
%s  esac
  [[ $word == -* ]] && words=$flags
  COMPREPLY=($(compgen -W "$words" -- "$word"))
}
complete -o default -F _lab lab
`

func bashCompletion(app *cli.App) string {
	var commandCases, flagCases strings.Builder
	arguments := argumentChoices()
	for _, command := range app.Commands {
		flags := "--" + strings.Join(flagNames(command), " --")
		fmt.Fprintf(&commandCases, "      %s) words=%q flags=%q; break ;;\n", command.Name, arguments[command.Name], flags)
	}
	values := valueChoices()
	for _, flag := range slices.Sorted(maps.Keys(values)) {
		fmt.Fprintf(&flagCases, "    --%s) words=%q ;;\n", flag, values[flag])
	}
	return fmt.Sprintf(bashTemplate, joinWords(commandNames(app)), &commandCases, &flagCases)
}

// fishCompletion adds the choices to the library's list of commands and flags.
func fishCompletion(app *cli.App) (string, error) {
	commandsAndFlags, err := app.ToFishCompletion()
	if err != nil {
		return "", err
	}
	var choices strings.Builder
	values := valueChoices()
	for _, flag := range slices.Sorted(maps.Keys(values)) {
		fmt.Fprintf(&choices, "complete -c lab -x -l %s -a %q\n", flag, values[flag])
	}
	arguments := argumentChoices()
	for _, command := range slices.Sorted(maps.Keys(arguments)) {
		fmt.Fprintf(&choices, "complete -c lab -f -n '__fish_seen_subcommand_from %s' -a %q\n", command, arguments[command])
	}
	return commandsAndFlags + choices.String(), nil
}
