package main

import (
	"errors"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// quickExit stops the race detector from sleeping for a second as each process exits.
const quickExit = "GORACE=atexit_sleep_ms=0"

// TestMain puts this binary on the path as lab, so every test drives real processes.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"lab": main})
}

func TestCommands(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		Cmds:                map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, quickExit)
			env.Defer(func() { // a script that fails must not leave its daemon behind
				stop := exec.Command("lab", "daemon", "stop")
				stop.Dir, stop.Env = env.WorkDir, env.Vars
				_ = stop.Run()
			})
			return nil
		},
	})
}

// exits is the script command `exits STATUS PROGRAM ARG...`. It also checks that no Go stack trace shows.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit %d, want %s", code, args[0])
	}
	if strings.Contains(ts.ReadFile("stdout")+ts.ReadFile("stderr"), "goroutine ") {
		ts.Fatalf("a Go stack trace shows")
	}
}

func TestEveryCommandHasAnExampleAndJSON(t *testing.T) {
	for _, command := range newApp().Commands {
		var help strings.Builder
		code := execute(t.Context(), []string{command.Name, "an argument", "--help"}, nil, &help, &help)
		if code != 0 || !strings.Contains(command.Description, "lab "+command.Name) || !strings.Contains(help.String(), "--json") {
			t.Errorf("exit %d:\n%s", code, &help)
		}
	}
}
