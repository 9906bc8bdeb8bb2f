package main

import (
	"os/exec"
	"strings"
	"testing"
)

func TestCompletionInRealShells(t *testing.T) {
	for shell, complete := range map[string]string{
		"bash": bashCompletion(newApp()) + `COMP_WORDS=(${1/=/ = }); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _lab; echo "${COMPREPLY[@]}"`,
		"fish": must(fishCompletion(newApp())) + `complete -C $argv[2]`,
	} {
		t.Run(shell, func(t *testing.T) {
			if _, err := exec.LookPath(shell); err != nil {
				t.Skip(err)
			}
			for line, want := range map[string]string{
				"lab pools": "poolsize", "lab run --fail-f": "--fail-fast", "lab examples pete": "peterson",
				"lab run --mode str": "stress", "lab show 1 --format=mark": "markdown", "lab daemon sto": "stop",
				"lab history --status inc": "inconclusive",
			} {
				got, err := exec.CommandContext(t.Context(), shell, "-c", complete, shell, line).CombinedOutput()
				if err != nil || !strings.Contains(string(got), want) {
					t.Errorf("%q: got %q and %v, want %q", line, got, err, want)
				}
			}
		})
	}
}
