package lua51_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/contentionlab/contentionlab/scripting/internal/lua51"
)

// prelude gives a program show, which prints values without their addresses,
// and try, which shows what a call returns or raises.
const prelude = `local function text(v) ` +
	`if v ~= v then return "nan" end ` +
	`if type(v) == "string" then return (("%q"):format(v):gsub("\n", "n")) end ` +
	`return (type(v) == "number" or type(v) == "boolean") and tostring(v) or type(v) end ` +
	`function show(...) local t = {...} for i = 1, select("#", ...) do t[i] = text(t[i]) end print(table.concat(t, " ")) end ` +
	`function try(f, ...) show(pcall(f, ...)) end `

// compare runs a program here and in the real Lua 5.1, and expects the same lines from both.
func compare(t *testing.T, program string) {
	t.Helper()
	reference, err := exec.LookPath("lua5.1")
	if err != nil {
		t.Skip("lua5.1 is not installed")
	}
	cmd := exec.CommandContext(t.Context(), reference, "-")
	cmd.Stdin = strings.NewReader(prelude + program)
	want, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("lua5.1: %v\n%s", err, want[max(0, len(want)-500):])
	}
	var got strings.Builder
	s := lua51.New(lua51.Options{Print: func(line string) { got.WriteString(line + "\n") }})
	fn, err := s.Load("stdin", prelude+program)
	if err == nil {
		err = s.Run(t.Context(), fn, 0)
	}
	if err != nil {
		t.Error(err)
	}
	wantLines, gotLines := strings.Split(string(want), "\n"), strings.Split(got.String(), "\n")
	wrong := 0
	for i := range min(len(wantLines), len(gotLines)) {
		if gotLines[i] != wantLines[i] {
			t.Errorf("output line %d:\n got %s\nwant %s", i+1, gotLines[i], wantLines[i])
			if wrong++; wrong == 10 {
				break
			}
		}
	}
	if len(gotLines) != len(wantLines) || len(wantLines) == 1 {
		t.Errorf("got %d lines, want %d", len(gotLines), len(wantLines))
	}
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
			compare(t, string(program))
		})
	}
}
