package patch

import (
	"bytes"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func goroot(t *testing.T) string {
	t.Helper()
	text, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(string(text))
}

func TestPatchedFilesKeepTheirLines(t *testing.T) {
	root := goroot(t)
	files, err := Files(root)
	if err != nil {
		t.Fatal(err)
	}
	for name := range hooks {
		original, err := readSource(root, name)
		if err != nil {
			t.Fatal(err)
		}
		if original.syntax == nil {
			continue
		}
		positions := token.NewFileSet()
		syntax, err := parser.ParseFile(positions, name, files[name], parser.SkipObjectResolution)
		if err != nil || bytes.Equal(files[name], original.text) {
			t.Fatalf("%s is unchanged or does not parse: %v", name, err)
		}
		patched := (&source{syntax: syntax}).functions()
		for i, function := range original.functions() {
			before, after := original.positions.Line(function.End()), positions.Position(patched[i].End()).Line
			if before != after {
				t.Errorf("%s: %s ended on line %d, and now on %d", name, function.Name, before, after)
			}
		}
	}
}

func TestMissingHooksAreNamed(t *testing.T) {
	changes := strings.NewReplacer(
		"func closechan(", "func shut(", "findRunnable()", "findWork()", "type timer struct", "type clock struct",
		"func (x *Bool) Swap(", "func (x *Bool) Toggle(",
	)
	root, changed := goroot(t), t.TempDir()
	for name := range hooks {
		text, err := os.ReadFile(filepath.Join(root, "src", name))
		path := filepath.Join(changed, "src", name)
		if err == nil {
			err = os.MkdirAll(filepath.Dir(path), 0o777)
		}
		if err == nil && name != "sync/once.go" {
			err = os.WriteFile(path, []byte(changes.Replace(string(text))), 0o666)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	_, err := Files(changed)
	for _, want := range []string{
		"runtime/chan.go has no function closechan", "schedule in runtime/proc.go does not call findRunnable",
		"runtime/time.go has no struct timer", "a new method, Bool.Toggle", "once.go",
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error lacks %q: %v", want, err)
		}
	}
}
