package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// A checkout is a user's git repository, in which the steps of the workflow in docs/ci.md are run.
type checkout struct {
	*workspace
	runnerTemp string
}

var workflowStep = regexp.MustCompile(`(?m)^      - name: (.*)\n(?:        if: .*\n)?        run: \|\n((?:          .*\n)+)`)

// step starts the workflow's step with this name, in the shell that GitHub gives it.
func (c checkout) step(name string) *process {
	for _, match := range workflowStep.FindAllStringSubmatch(string(must(os.ReadFile("../../docs/ci.md"))), -1) {
		if match[1] == name {
			p := c.command("bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", match[2])
			p.Env = append(p.Env, "RUNNER_TEMP="+c.runnerTemp, "GITHUB_STEP_SUMMARY="+c.summary())
			return p.start()
		}
	}
	c.Fatalf("the workflow has no step %q", name)
	return nil
}

func (c checkout) summary() string { return filepath.Join(c.runnerTemp, "summary.md") }

func (c checkout) commit() {
	c.shell("git add -A && git -c user.name=test -c user.email=test@example.com commit -qm edit", exitOK)
}

func TestTheWorkflowWorksInAUsersRepository(t *testing.T) {
	// Neither the developer's settings nor the repository of a git hook may reach these commands.
	for _, name := range []string{"GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE"} {
		t.Setenv(name, "")
		os.Unsetenv(name)
	}
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	c := checkout{workspace: newWorkspace(t), runnerTemp: t.TempDir()}
	script := func(call string) string {
		return "-- Most of this text stays,\n-- so that git can follow a rename.\nreturn { mode = 'throughput', duration = '2ms',\n" +
			"actors = { function() " + call + " end } }\n"
	}
	c.shell("git init -q && mkdir bench && go mod init example.com/user && echo .lab/ > .gitignore", exitOK)
	c.write("user_test.go", "package user\n\nimport \"testing\"\n\nfunc TestWrong(t *testing.T) { t.Fail() }\n")
	c.commit()

	c.write("bench/my locks.lua", script(`lab.sleep("1ms")`))
	c.commit()
	c.step("Gate on speed").exits(exitOK) // A new script has no base.

	c.write("bench/my locks.lua", script(`lab.spin(1)`))
	c.commit()
	c.step("Gate on speed").exits(exitOK, "Gate: passed")

	c.shell("git mv 'bench/my locks.lua' bench/renamed.lua", exitOK)
	c.write("bench/renamed.lua", script(`lab.sleep("1ms")`))
	c.commit()
	c.step("Gate on speed").exits(exitFailed, "Gate: failed")

	c.step("Search the Go tests").exits(exitFailed, "TestWrong")
	if summary := string(must(os.ReadFile(c.summary()))); !strings.Contains(summary, "Gate: failed") || !strings.Contains(summary, "TestWrong") {
		t.Errorf("the summary is:\n%s", summary)
	}

	c.step("Export the runs").exits(exitOK)
	c.lab("import", "runs.jsonl", "--db", "ci.db").exits(exitOK)
	c.lab("compare", "4", "--fail-over", "10%", "--db", "ci.db").exits(exitFailed, "Gate: failed")
}
