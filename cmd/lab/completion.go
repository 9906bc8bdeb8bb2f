package main

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/contentionlab/contentionlab/internal/suggest"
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
				script, err = c.App.ToFishCompletion()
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

const bashScript = `_lab() {
  local word=${COMP_WORDS[COMP_CWORD]} words=%q flags='--help --version' i
  for ((i = 1; i < COMP_CWORD; i++)); do
    case ${COMP_WORDS[i]} in
%s    esac
  done
  case ${COMP_WORDS[COMP_CWORD-1]} in
    --db) words= ;;
    --mode) words='lockstep stress throughput' ;;
    --format) words='table json csv markdown junit benchfmt html' ;;
  esac
  [[ $word == -* ]] && words=$flags
  COMPREPLY=($(compgen -W "$words" -- "$word"))
}
complete -o default -F _lab lab
`

func bashCompletion(app *cli.App) string {
	arguments := map[string][]string{"daemon": {"status", "stop"}, "completion": shells}
	for _, script := range scripts.List() {
		arguments["examples"] = append(arguments["examples"], script.Name)
	}
	var cases strings.Builder
	for _, command := range app.Commands {
		fmt.Fprintf(&cases, "      %s) words=%q flags=%q; break ;;\n",
			command.Name, strings.Join(arguments[command.Name], " "), "--"+strings.Join(flagNames(command), " --"))
	}
	return fmt.Sprintf(bashScript, strings.Join(commandNames(app), " "), &cases)
}
