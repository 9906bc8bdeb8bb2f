package toolchain

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// ringPatch changes a package that no other imports, so that little has to be compiled.
func ringPatch(string) (map[string][]byte, error) {
	const text = `package ring
import "runtime"
func File() string { _, file, _, _ := runtime.Caller(0); return file }
const Patched = true`
	return map[string][]byte{"container/ring/patched.go": []byte(text)}, nil
}

// patchedModule has a test that compiles only with ringPatch, and prints the paths of its callers.
const patchedModule = `
-- go.mod --
module example.com/m
go 1.21
-- m_test.go --
package m
import ("container/ring"; "runtime"; "testing")
func TestM(t *testing.T) {
	_, own, _, _ := runtime.Caller(0)
	_, caller, _, _ := runtime.Caller(1)
	println(ring.Patched, own, caller, ring.File())
}
`

// enter writes the files of an archive to a new folder, and moves there.
func enter(t *testing.T, archive string) string {
	folder := must(filepath.EvalSymlinks(t.TempDir()))
	check(t, txtar.Write(txtar.Parse([]byte(archive)), folder))
	t.Chdir(folder)
	t.Setenv("GOFLAGS", "-buildvcs=false")
	t.Setenv("GOWORK", "")
	return folder
}

func open(t *testing.T, flags ...string) *Toolchain {
	t.Helper()
	tools, err := Open(t.Context(), Config{Flags: flags, Patch: ringPatch, CompilerFlag: "-d=ssa/intrinsics/off"})
	check(t, err)
	t.Cleanup(tools.Close)
	return tools
}

// buildAndRun returns what the tests of the current folder print.
func buildAndRun(t *testing.T, tools *Toolchain) string {
	t.Helper()
	binary, err := tools.Build(t.Context(), must(tools.List(t.Context(), []string{"."}))[0])
	check(t, err)
	return string(must(exec.Command(binary).CombinedOutput()))
}

func wantWords(t *testing.T, got string, words ...string) {
	t.Helper()
	for _, want := range words {
		if !strings.Contains(got, want) {
			t.Errorf("want %q in:\n%s", want, got)
		}
	}
}

func wantError(t *testing.T, err error, words ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error; want %q", words)
	}
	wantWords(t, err.Error(), words...)
}

// snapshot returns the contents of each file below the current folder.
func snapshot(t *testing.T) map[string]string {
	files := map[string]string{}
	check(t, filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path] = string(must(os.ReadFile(path)))
		}
		return err
	}))
	return files
}

func TestABuildIsPatchedHasRealPathsAndLeavesNothing(t *testing.T) {
	folder := enter(t, patchedModule)
	temporary := t.TempDir()
	t.Setenv("GOTMPDIR", temporary)
	t.Setenv("GOFLAGS", "-trimpath -json -count=1")
	before := snapshot(t)
	tools := open(t)
	wantWords(t, buildAndRun(t, tools), "true "+folder+"/m_test.go "+tools.GOROOT+"/src/testing/")
	tools.Close()
	if left := must(os.ReadDir(temporary)); len(left) > 0 || !maps.Equal(before, snapshot(t)) {
		t.Errorf("left %v, and the module has %v", left, slices.Collect(maps.Keys(snapshot(t))))
	}
}

func TestAToolchainInTheModuleCacheIsPatchedAndStaysCached(t *testing.T) {
	enter(t, patchedModule)
	buildAndRun(t, open(t)) // The build cache now has the same patch, made under another GOROOT.
	cache := t.TempDir()
	goroot := filepath.Join(cache, "toolchain")
	check(t, os.Symlink(must(readEnv(t.Context())).GOROOT, goroot))
	t.Setenv("GOROOT", goroot)
	t.Setenv("PATH", filepath.Join(goroot, "bin")+":"+os.Getenv("PATH"))
	t.Setenv("GOTOOLCHAIN", "local")
	t.Setenv("GOMODCACHE", cache)
	first := open(t)
	t.Cleanup(func() { os.Remove(first.GOROOT) })
	wantWords(t, buildAndRun(t, first), "true ", first.GOROOT+"/src/testing/", first.GOROOT+"/src/container/ring/patched.go")

	second := open(t)
	stale := must(second.run(t.Context(), "list", false, "-f={{.StaleReason}}", "container/ring", "testing"))
	if first.GOROOT == goroot || strings.TrimSpace(string(stale)) != "" {
		t.Errorf("GOROOT is %s, and a second command would compile again: %s", first.GOROOT, stale)
	}
}

func TestGoModIsNeverRewritten(t *testing.T) {
	enter(t, `
-- go.mod --
module example.com/m
go 1.21
replace example.com/dep => ./dep
-- m_test.go --
package m
import _ "example.com/dep"
-- dep/go.mod --
module example.com/dep
-- dep/dep.go --
package dep
`)
	t.Setenv("GOFLAGS", "-mod=mod")
	before := snapshot(t)
	tools := open(t)
	failures := tools.Check(t.Context(), must(tools.List(t.Context(), []string{"."})))
	wantError(t, failures["example.com/m"], "go get example.com/dep")
	if !maps.Equal(before, snapshot(t)) {
		t.Errorf("go.mod is now:\n%s", snapshot(t)["go.mod"])
	}
}

func TestAWorkspaceGetsNoChecksums(t *testing.T) {
	folder := enter(t, `
-- go.work --
go 1.21
use m
-- m/go.mod --
module example.com/m
go 1.21
require example.com/dep v1.0.0
-- m/m_test.go --
package m
import _ "example.com/missing"
-- proxy/example.com/dep/@v/v1.0.0.mod --
module example.com/dep
`)
	t.Setenv("PATH", filepath.Join(must(readEnv(t.Context())).GOROOT, "bin")+":"+os.Getenv("PATH"))
	t.Setenv("GOTOOLCHAIN", "local")
	t.Setenv("GOPROXY", "file://"+folder+"/proxy")
	t.Setenv("GOSUMDB", "off")
	t.Setenv("GOMODCACHE", t.TempDir())
	before := snapshot(t)
	tools := open(t)
	must(tools.List(t.Context(), []string{"./m"}))
	wantWords(t, string(must(os.ReadFile(tools.gowork+".sum"))), "example.com/dep v1.0.0/go.mod")
	if after := snapshot(t); !maps.Equal(before, after) {
		t.Errorf("the workspace has %v", slices.Collect(maps.Keys(after)))
	}
}

// dependent is a module whose test prints a constant of another.
const dependent = `
-- m/go.mod --
module example.com/m
go 1.21
require example.com/dep v1.0.0
replace example.com/dep => ../dep
-- m/m_test.go --
package m_test
import ("example.com/dep"; "testing")
func TestM(t *testing.T) { println(dep.Word) }
-- m/race_test.go --
//go:build race
package m
-- m/unrelated/u.go --
package unrelated
-- dep/go.mod --
module example.com/dep
-- dep/dep.go --
package dep
const Word = "original"
-- dep/generate.go --
//go:build ignore
package main
`

func TestWorkspacesVendoringOverlaysAndModfilesAreHonoured(t *testing.T) {
	const other = dependent + `
-- other/go.mod --
module example.com/dep
-- other/dep.go --
package dep
const Word = "other"
-- m/other.mod --
module example.com/m
go 1.21
require example.com/dep v1.0.0
replace example.com/dep => ../other
-- m/overlay.json --
{"Replace": {"../dep/dep.go": "../other/dep.go"}}
`
	for name, test := range map[string]struct {
		setUp string
		flags []string
	}{
		"modfile":                 {flags: []string{"-modfile", "other.mod"}},
		"overlay":                 {flags: []string{"--overlay=overlay.json"}},
		"workspace":               {setUp: "cd .. && go work init m other"},
		"replaced in a workspace": {setUp: "go work init . && go work edit -replace example.com/dep=../other"},
		"vendored workspace":      {setUp: "go work init . && go work vendor && cp ../other/dep.go vendor/example.com/dep"},
		"vendor":                  {setUp: "go mod vendor && cp ../other/dep.go vendor/example.com/dep"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(filepath.Join(enter(t, other), "m"))
			check(t, exec.Command("sh", "-ec", test.setUp).Run())
			wantWords(t, buildAndRun(t, open(t, test.flags...)), "other")
		})
	}
}

func TestCodeFollowsTheSourcesAndNothingElse(t *testing.T) {
	codeAfter := func(script string, race bool) [4]byte {
		t.Chdir(filepath.Join(enter(t, dependent), "m"))
		check(t, exec.Command("sh", "-ec", script).Run())
		tools := open(t)
		tools.race = race
		return must(tools.List(t.Context(), []string{"./..."}))[0].Code
	}
	original := codeAfter("", false)
	if codeAfter("", true) != original {
		t.Error("the race detector changes the code")
	}
	for script, wantSame := range map[string]bool{
		"go mod vendor":          true,
		"echo >> unrelated/u.go": true,
		"echo >> m_test.go":      false,
		"echo >> race_test.go":   false,
		"echo >> ../dep/dep.go":  false,
	} {
		if same := codeAfter(script, false) == original; same != wantSame {
			t.Errorf("after %q the code is the same: %t", script, same)
		}
	}
}

func TestListFindsTheTestsThatGoTestRuns(t *testing.T) {
	enter(t, `
-- go.mod --
module example.com/m
go 1.21
-- a/a_test.go --
package a
import . "testing"
type S struct{}
func TestB(t *T) {}
func Test(t *T) {}
func Testify() {}
func Test_x(t *T) {}
func TestÉ(t *T) {}
func Testé() {}
func (S) TestMethod(t *T) {}
func TestMain(m *M) { m.Run() }
func BenchmarkB(b *B) {}
-- a/0_test.go --
package a_test
import "testing"
func TestMain(t *testing.T) {}
-- a/slow_test.go --
//go:build slow
package a
import "testing"
func TestSlow(t *testing.T) {}
-- a/off_test.go --
//go:build !slow
package a
func TestOff() {}
-- b/b_test.go --
package b
func {
-- c/c.go --
package c
`)
	tools := open(t, "-tags", "slow")
	packages := must(tools.List(t.Context(), []string{"./...", "./missing"}))
	binary := must(tools.Build(t.Context(), packages[0]))
	want := strings.Fields(string(must(exec.Command(binary, "-test.list=Test").Output())))
	if len(want) != 6 || !slices.Equal(packages[0].Tests, want) || !slices.Equal(packages[0].Args, []string{"./a"}) {
		t.Errorf("got %+v, want the tests %v", packages[0], want)
	}
	failures := tools.Check(t.Context(), packages)
	wantError(t, failures["example.com/m/b"], "b_test.go:2")
	wantError(t, failures["./missing"], "directory not found")
	for _, pkg := range packages {
		if pkg.Faulty != (failures[pkg.ImportPath] != nil) {
			t.Errorf("%+v: %v", pkg, failures[pkg.ImportPath])
		}
	}
}

// The go command prints what it would run under -n, so nothing is compiled here.
func TestTheCompilerFlagAndTheUsersBothReachTheRightPackages(t *testing.T) {
	const ours, theirs = " -d=ssa/intrinsics/off ", " -d=checkptr "
	for _, test := range []struct {
		goflags, flag string
		wantTheirs    []string
	}{
		{},
		{flag: "-gcflags=-d=checkptr", wantTheirs: []string{"unicode/m_test"}},
		{flag: "-gcflags=all=-d=checkptr", wantTheirs: []string{"unicode/m_test", "example.com/dep", "unicode/utf8"}},
		{flag: "-gcflags=unicode/utf8=-d=checkptr", wantTheirs: []string{"unicode/utf8"}},
		{goflags: "'-gcflags=example.com/dep=-d=checkptr -e'", wantTheirs: []string{"example.com/dep"}},
		{goflags: "-gcflags=all=-d=checkptr", flag: "-gcflags=", wantTheirs: []string{"example.com/dep", "unicode/utf8"}},
	} {
		// The main module's path begins as that of a standard package does.
		t.Chdir(filepath.Join(enter(t, strings.Replace(dependent, "example.com/m", "unicode/m", 1)), "m"))
		t.Setenv("GOFLAGS", test.goflags)
		tools := open(t, strings.Fields(test.flag)...)
		args := slices.Concat([]string{"test", "-n", "-a"}, tools.flags, tools.buildArgs(os.DevNull, must(tools.List(t.Context(), []string{"."}))))
		commands := string(must(exec.Command("go", args...).CombinedOutput()))
		for _, pkg := range []string{"unicode/m_test", "example.com/dep", "unicode/utf8"} {
			line := must(compileLine(commands, pkg))
			if strings.Contains(line, ours) == (pkg == "unicode/utf8") || strings.Contains(line, theirs) != slices.Contains(test.wantTheirs, pkg) {
				t.Errorf("%+v: %s", test, line)
			}
		}
	}
}

func compileLine(commands, pkg string) (string, error) {
	for line := range strings.Lines(commands) {
		if strings.Contains(line, "/compile ") && strings.Contains(line, " -p "+pkg+" ") {
			return line, nil
		}
	}
	return "", errors.New(pkg + " is not compiled")
}

func TestOpenSaysWhatToDo(t *testing.T) {
	enter(t, patchedModule+`
-- old/go --
#!/bin/sh
echo '{"GOVERSION": "go1.25.4 X:jsonv2"}'
`)
	check(t, os.Chmod("old/go", 0o755))
	missingHook := func(string) (map[string][]byte, error) { return nil, errors.New("no runqput") }
	for _, test := range []struct {
		variable, value string
		config          Config
		want            string
	}{
		{variable: "PATH", value: t.TempDir(), want: "no go command"},
		{variable: "PATH", value: must(filepath.Abs("old")), want: "needs go1.26 or later, and the go command selects go1.25.4"},
		{variable: "GOOS", value: "plan9", want: "unset it"},
		{variable: "GOARCH", value: "386", want: "works on amd64 and arm64"},
		{config: Config{Patch: missingHook}, want: "no runqput; upgrade lab"},
		{config: Config{Flags: []string{"-race"}}, want: "contradicts"},
		{config: Config{Flags: []string{"-count=2"}}, want: "-count is not one of go's build flags"},
		{config: Config{Flags: []string{"-tags"}}, want: "needs a value"},
		{config: Config{Flags: []string{"-x", "./pool"}}, want: "packages go before"},
		{config: Config{Flags: []string{"-overlay=go.mod"}, Patch: ringPatch}, want: "-overlay: go.mod: invalid"},
	} {
		t.Run(test.want, func(t *testing.T) {
			if test.variable != "" {
				t.Setenv(test.variable, test.value)
			}
			_, err := Open(t.Context(), test.config)
			wantError(t, err, test.want)
		})
	}
}

func TestTheRaceDetectorsNeedsAreNamed(t *testing.T) {
	env := goEnv{GOVERSION: "devel go1.28-0a1b2c3", GOOS: "linux", GOHOSTOS: "linux", GOARCH: "arm64", CC: "no-such-cc -m64", Cgo: "0"}
	check(t, env.check(false))
	wantError(t, env.check(true), "no-such-cc is not installed", "--race=false")
	env.CC = "sh"
	wantError(t, env.check(true), "CGO_ENABLED=1", "--race=false")
	env.Cgo = "1"
	check(t, env.check(true))
}

func TestOnlyTheFolderOfADeadCommandIsRemoved(t *testing.T) {
	parent := t.TempDir()
	live, dead := must(newWorkFolder(parent)), must(newWorkFolder(parent))
	defer live.remove()
	check(t, dead.lock.Close())
	foreign := filepath.Join(parent, workPrefix+"notes")
	check(t, os.Mkdir(foreign, 0o700))
	longAgo := time.Now().Add(-time.Hour)
	for _, path := range []string{lockPath(live.path), lockPath(dead.path), foreign} {
		check(t, os.Chtimes(path, longAgo, longAgo))
	}
	must(newWorkFolder(parent)).remove()
	left := must(filepath.Glob(filepath.Join(parent, "*")))
	if len(left) != 2 || slices.Contains(left, dead.path) {
		t.Errorf("left %v, want %s and %s", left, live.path, foreign)
	}
}
