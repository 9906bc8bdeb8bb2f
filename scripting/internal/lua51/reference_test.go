package lua51_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/contentionlab/contentionlab/scripting/internal/lua51"
)

// prelude gives a program show, which prints values without their addresses,
// and try, which shows what a call returns or raises.
// It is all on one line, so that a program's errors keep their line numbers.
const prelude = `local function text(v) ` +
	`if v ~= v then return "nan" end ` +
	`if type(v) == "string" then return (("%q"):format(v):gsub("\n", "n")) end ` +
	`return (type(v) == "number" or type(v) == "boolean") and tostring(v) or type(v) end ` +
	`function show(...) local t = {...} for i = 1, select("#", ...) do t[i] = text(t[i]) end print(table.concat(t, " ")) end ` +
	`function try(f, ...) show(pcall(f, ...)) end `

// compareWithLua51 runs a program in the sandbox and in the real Lua 5.1, and
// expects the same lines from both.
func compareWithLua51(t *testing.T, program string) {
	t.Helper()
	want := runInLua51(t, prelude+program)
	got := runInSandbox(t, prelude+program)
	if len(want) == 0 {
		t.Fatal("the program prints nothing")
	}
	if len(got) != len(want) {
		t.Errorf("got %d lines, want %d", len(got), len(want))
	}
	const maxReported = 10
	reported := 0
	for i := range min(len(want), len(got)) {
		if got[i] != want[i] && reported < maxReported {
			t.Errorf("output line %d:\n got %q\nwant %q", i+1, got[i], want[i])
			reported++
		}
	}
}

func runInLua51(t *testing.T, program string) (lines []string) {
	t.Helper()
	binary, err := exec.LookPath("lua5.1")
	if err != nil {
		t.Skip("lua5.1 is not installed")
	}
	cmd := exec.CommandContext(t.Context(), binary, "-")
	cmd.Stdin = strings.NewReader(program)
	output, err := cmd.CombinedOutput()
	if err != nil {
		const tailBytes = 500
		t.Fatalf("lua5.1: %v\n%s", err, output[max(0, len(output)-tailBytes):])
	}
	return slices.Collect(strings.Lines(string(output)))
}

func runInSandbox(t *testing.T, program string) (lines []string) {
	t.Helper()
	var output strings.Builder
	s := lua51.New(lua51.Options{Print: func(line string) { output.WriteString(line + "\n") }})
	fn, err := s.Load("stdin", program) // That is lua5.1's name for it in errors.
	if err != nil {
		t.Fatal(err)
	}
	err = s.Run(t.Context(), fn, 0)
	if err != nil {
		t.Error(err)
	}
	return slices.Collect(strings.Lines(output.String()))
}

func TestAnswersOfLua51(t *testing.T) {
	files, err := filepath.Glob("testdata/*.lua")
	if err != nil || len(files) == 0 {
		t.Fatal("no programs in testdata", err)
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			t.Parallel()
			program, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			compareWithLua51(t, string(program))
		})
	}
}
