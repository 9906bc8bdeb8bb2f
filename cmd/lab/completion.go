package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/contentionlab/contentionlab/internal/base/suggest"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/report/formats"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/scripts"
	"github.com/urfave/cli/v2"
)

var shells = []string{"bash", "zsh", "fish"}

// The scripts list the words themselves. The library's own would call lab on a
// half-typed line, and after "--" that executes the command.
func completionCommand() *cli.Command {
	return &cli.Command{
		Name:      "completion",
		Usage:     "print the script that completes lab's commands and flags in a shell",
		ArgsUsage: strings.Join(shells, "|"),
		Description: "Examples:\n" +
			"  eval \"$(lab completion bash)\"    # in ~/.bashrc\n" +
			"  lab completion fish | source",
		Action: func(c *cli.Context) (err error) {
			if err := wantArgs(c, 1, 1); err != nil {
				return err
			}
			var script string
			switch shell := c.Args().First(); shell {
			case "bash":
				script = bashCompletion(c.App)
			case "zsh":
				script = "autoload -U +X compinit bashcompinit\n(( $+functions[compdef] )) || compinit\nbashcompinit\n" + bashCompletion(c.App)
			case "fish":
				script, err = fishCompletion(c.App)
			default:
				err = fmt.Errorf("unknown shell %q; %s", shell, suggest.Hint(shell, "", shells))
			}
			if err != nil {
				return err
			}
			if c.Bool("json") {
				return json.NewEncoder(c.App.Writer).Encode(map[string]string{"script": script})
			}
			return verbatim(c.App.Writer, script)
		},
	}
}

// choices returns the words that may follow a command or a flag.
func choices() map[string]string {
	var examples []string
	for _, script := range scripts.List() {
		examples = append(examples, script.Name)
	}
	return map[string]string{
		"daemon": "status stop", "completion": spaced(shells), "examples": spaced(examples),
		"--mode": spaced([]lab.Mode{lab.Lockstep, lab.Stress, lab.Throughput}), "--format": spaced(formats.All()),
		"--status": spaced(runs.Statuses()),
	}
}

func spaced[T ~string](words []T) string { return strings.Trim(fmt.Sprint(words), "[]") }

// Bash makes a word of the "=" in --flag=value.
const bashScript = `_lab() {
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
	after := choices()
	var commands, flags strings.Builder
	for _, command := range app.Commands {
		fmt.Fprintf(&commands, "      %s) words=%q flags=%q; break ;;\n",
			command.Name, after[command.Name], "--"+strings.Join(flagNames(command), " --"))
	}
	for _, word := range slices.Sorted(maps.Keys(after)) {
		if strings.HasPrefix(word, "--") {
			fmt.Fprintf(&flags, "    %s) words=%q ;;\n", word, after[word])
		}
	}
	return fmt.Sprintf(bashScript, strings.Join(commandNames(app), " "), &commands, &flags)
}

// fishCompletion adds the choices to the library's list of commands and flags.
func fishCompletion(app *cli.App) (string, error) {
	script, err := app.ToFishCompletion()
	after := choices()
	for _, word := range slices.Sorted(maps.Keys(after)) {
		where := fmt.Sprintf("-f -n '__fish_seen_subcommand_from %s'", word)
		if flag, ok := strings.CutPrefix(word, "--"); ok {
			where = "-x -l " + flag
		}
		script += fmt.Sprintf("complete -c lab %s -a %q\n", where, after[word])
	}
	return script, err
}
