// Package toolchain lists and builds a user's tests with their own go command,
// against a standard library that has the scheduler patched in.
//
// The patched files reach the build through -overlay, so nothing is written to the
// user's module or toolchain. They are made afresh for each command, and so are
// never stale. Go's build cache stays warm all the same, because it knows a file by
// its contents and not by where the overlay keeps it.
package toolchain

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"go/version"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// oldestGo is the first version whose runtime has what the scheduler builds on.
const oldestGo = "go1.26"

// A Config says how to build.
type Config struct {
	Race  bool
	Flags []string // the user's build flags
	// Patch returns the changed and added files of a GOROOT, by their slash paths under src.
	Patch func(goroot string) (map[string][]byte, error)
	// CompilerFlag is for every package outside the standard library, unless Race is set.
	CompilerFlag string
}

// A Toolchain is the Go that the go command selects in the current folder.
type Toolchain struct {
	Version string // as runtime.Version would give it
	GOROOT  string // as the file names in a built binary spell it

	race         bool
	compilerFlag string
	user         buildFlags
	flags        []string // for every go command that loads packages
	work         *workFolder
	overlay      overlay
	gowork       string
}

// goEnv holds the answers of `go env`.
type goEnv struct {
	GOROOT, GOVERSION, GOFLAGS, GOCACHE, GOMODCACHE, GOTMPDIR, GOWORK, GOOS, GOHOSTOS, GOARCH, CC string

	Cgo string `json:"CGO_ENABLED"`
}

// Open finds the toolchain, checks that it can build under the config, and patches a copy of its standard library.
func Open(ctx context.Context, config Config) (*Toolchain, error) {
	env, err := readEnv(ctx)
	if err != nil {
		return nil, err
	}
	if err := env.check(config.Race); err != nil {
		return nil, err
	}
	user, err := parseFlags(env.GOFLAGS, config.Flags, config.Race)
	if err != nil {
		return nil, err
	}
	work, err := newWorkFolder(cmp.Or(env.GOTMPDIR, os.TempDir()))
	if err != nil {
		return nil, err
	}
	t := &Toolchain{Version: env.GOVERSION, GOROOT: env.GOROOT, work: work, race: config.Race, compilerFlag: config.CompilerFlag, user: user}
	if err := t.prepare(env, config); err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

// Scratch returns a folder for temporary files, which is removed even if the command is killed.
func (t *Toolchain) Scratch() string { return t.work.path }

// Close removes the overlay and every binary that was built.
func (t *Toolchain) Close() { t.work.remove() }

func (t *Toolchain) prepare(env goEnv, config Config) error {
	patched, err := config.Patch(env.GOROOT)
	if err != nil {
		return fmt.Errorf("this lab cannot put its scheduler into %s: %w; upgrade lab, or choose another Go with GOTOOLCHAIN", t.Version, err)
	}
	if isInside(env.GOMODCACHE, env.GOROOT) {
		t.GOROOT, err = env.linkToGOROOT()
		if err != nil {
			return err
		}
	}
	t.overlay, err = readOverlay(t.user.last("overlay"))
	if err != nil {
		return err
	}
	overlayFile, err := t.overlay.write(filepath.Join(t.work.path, "overlay"), t.GOROOT, patched)
	if err != nil {
		return err
	}
	t.flags = append(t.user.forGo(), "-overlay="+overlayFile)
	t.gowork, err = t.copyWorkspace(env.GOWORK)
	return err
}

// linkToGOROOT returns another path to the toolchain. The go command refuses to overlay a file under
// GOMODCACHE, which is where it downloads toolchains to, but it compares only the paths' text.
// The link lies in the build cache and is the same for every command, because what is cached holds its path.
func (env goEnv) linkToGOROOT() (string, error) {
	hash := sha256.Sum256([]byte(env.GOROOT))
	link := filepath.Join(env.GOCACHE, fmt.Sprintf("lab-goroot-%x", hash[:8]))
	err := os.MkdirAll(env.GOCACHE, 0o777)
	if err == nil {
		err = os.Symlink(env.GOROOT, link)
	}
	if err != nil && !errors.Is(err, os.ErrExist) {
		return "", fmt.Errorf("cannot write to Go's build cache; set GOCACHE to a folder that you can write: %w", err)
	}
	return link, nil
}

func isInside(folder, path string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}

// readEnv asks the go on the path, which first switches to the toolchain that the module or GOTOOLCHAIN selects.
func readEnv(ctx context.Context) (goEnv, error) {
	var env goEnv
	text, err := output(ctx, exec.CommandContext(ctx, "go", "env", "-json",
		"GOROOT", "GOVERSION", "GOFLAGS", "GOCACHE", "GOMODCACHE", "GOTMPDIR", "GOWORK", "GOOS", "GOHOSTOS", "GOARCH", "CC", "CGO_ENABLED"))
	if errors.Is(err, exec.ErrNotFound) {
		return env, errors.New("there is no go command on the PATH; lab test builds your tests with your own Go, from https://go.dev/dl")
	}
	if err != nil {
		return env, err
	}
	return env, json.Unmarshal(text, &env)
}

// release matches the release in a GOVERSION, such as "go1.26.1 X:jsonv2" or "devel go1.28-0a1b2c3".
var release = regexp.MustCompile(`go\d+\.\d+`)

func (env goEnv) check(race bool) error {
	if version.Compare(release.FindString(env.GOVERSION), oldestGo) < 0 {
		return fmt.Errorf("lab test needs %s or later, and the go command selects %s here; GOTOOLCHAIN=%[1]s.0 makes it download one",
			oldestGo, cmp.Or(env.GOVERSION, "an older one"))
	}
	if env.GOOS != env.GOHOSTOS {
		return fmt.Errorf("GOOS is %s, so the tests could not run on this machine; unset it", env.GOOS)
	}
	// The scheduler finds its callers by frame pointers, which Go keeps only on these.
	if !slices.Contains([]string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64"}, env.GOOS+"/"+env.GOARCH) {
		return fmt.Errorf("lab test works on amd64 and arm64, under Linux or macOS, and the go command builds for %s/%s here", env.GOOS, env.GOARCH)
	}
	// Only on macOS does the race detector work without cgo.
	if !race || env.GOOS == "darwin" {
		return nil
	}
	compiler, err := splitQuoted(env.CC)
	if err != nil || len(compiler) == 0 {
		return fmt.Errorf("CC is %q, which names no C compiler", env.CC)
	}
	if _, err := exec.LookPath(compiler[0]); err != nil {
		return fmt.Errorf("the race detector needs a C compiler, and %s is not installed; install it, or add --race=false to search without the detector", compiler[0])
	}
	if env.Cgo != "1" {
		return errors.New("the race detector needs cgo, which is turned off; set CGO_ENABLED=1, or add --race=false to search without the detector")
	}
	return nil
}

// run runs `go VERB`, with the build flags and then the arguments, and returns its standard output.
func (t *Toolchain) run(ctx context.Context, verb string, race bool, args ...string) ([]byte, error) {
	args = slices.Concat([]string{verb}, t.flags, []string{fmt.Sprint("-race=", race)}, args)
	command := exec.CommandContext(ctx, filepath.Join(t.GOROOT, "bin", "go"), args...)
	// The toolchain is chosen already. What a killed build leaves goes with the work folder.
	command.Env = append(os.Environ(), "GOTOOLCHAIN=local", "GOROOT="+t.GOROOT, "GOTMPDIR="+t.work.path, "GOWORK="+t.gowork)
	return output(ctx, command)
}

// interruptGrace is how long an interrupted go command has to end, before it is killed.
const interruptGrace = time.Second

// output returns a command's standard output. If it fails, the error is what it wrote to standard error.
func output(ctx context.Context, command *exec.Cmd) ([]byte, error) {
	var stderr bytes.Buffer
	command.Stderr = &stderr
	command.Cancel = func() error { return command.Process.Signal(os.Interrupt) }
	command.WaitDelay = interruptGrace
	stdout, err := command.Output()
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil && stderr.Len() > 0:
		return nil, errors.New(strings.TrimSpace(stderr.String()))
	}
	return stdout, err
}
