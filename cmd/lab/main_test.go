package main

import (
	"errors"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// quickExit stops the race detector from sleeping for a second as each process exits.
const quickExit = "GORACE=atexit_sleep_ms=0"

// goStackTrace matches the heading of a stack trace, which no user should see.
var goStackTrace = regexp.MustCompile(`goroutine \d+ (\w+=\w+ )*\[`)

// TestMain puts this binary on the path as lab, so every test drives real processes.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"lab": main})
}

// TestCommands runs the shell-like scripts in testdata/script.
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
	if exited, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exited.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit %d, want %s", code, args[0])
	}
	if goStackTrace.MatchString(ts.ReadFile("stdout") + ts.ReadFile("stderr")) {
		ts.Fatalf("a Go stack trace shows")
	}
}

func TestEveryCommandHasAnExampleAndJSON(t *testing.T) {
	for _, command := range newApp().Commands {
		var help strings.Builder
		status := execute(t.Context(), []string{command.Name, "an argument", "--help"}, nil, &help, &help)
		if status != exitOK || !strings.Contains(help.String(), "--json") {
			t.Errorf("%v:\n%s", status, &help)
		}
		if !strings.Contains(command.Description, "lab "+command.Name) {
			t.Errorf("the help of %s has no example", command.Name)
		}
	}
}
