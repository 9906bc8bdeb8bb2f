package main

import (
	"os/exec"
	"strings"
	"testing"
)

func TestCompletionInRealShells(t *testing.T) {
	// Each of these prints the completions of the command line that is its argument.
	// The one for bash sets the variables that an interactive bash would.
	drivers := map[string]string{
		"bash": `COMP_WORDS=(${1/=/ = }); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _lab; echo "${COMPREPLY[@]}"`,
		"fish": `complete -C $argv[2]`,
	}
	completions := map[string]string{
		"lab pools":                "poolsize",
		"lab test --sched":         "--schedules",
		"lab run --fail-f":         "--fail-fast",
		"lab examples pete":        "peterson",
		"lab run --mode str":       "stress",
		"lab show 1 --format=mark": "markdown",
		"lab daemon sto":           "stop",
		"lab history --status inc": "inconclusive",
	}
	for shell, driver := range drivers {
		t.Run(shell, func(t *testing.T) {
			if _, err := exec.LookPath(shell); err != nil {
				t.Skip(err)
			}
			script := must(completionScript(newApp(), shell)) + driver
			for line, want := range completions {
				got, err := exec.CommandContext(t.Context(), shell, "-c", script, shell, line).CombinedOutput()
				if err != nil || !strings.Contains(string(got), want) {
					t.Errorf("%q: got %q and %v, want %q", line, got, err, want)
				}
			}
		})
	}
}
