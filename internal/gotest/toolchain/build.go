package toolchain

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
)

// Build builds a package's tests, and returns the path of their binary. The caller
// may remove it early. If the package does not compile, the error is the compiler's message.
func (t *Toolchain) Build(ctx context.Context, pkg Package) (string, error) {
	binary := filepath.Join(t.work.path, rand.Text(), filepath.Base(pkg.ImportPath)+".test")
	return binary, t.build(ctx, binary, pkg)
}

// Check builds packages only to see whether they compile. It returns the compiler's
// message for each that does not, by import path.
func (t *Toolchain) Check(ctx context.Context, packages []Package) map[string]error {
	// One go command is far quicker than many, but does not say which package a message is for.
	if len(packages) == 0 || t.build(ctx, os.DevNull, packages...) == nil {
		return nil
	}
	failures := map[string]error{}
	for _, pkg := range packages {
		if err := t.build(ctx, os.DevNull, pkg); err != nil {
			failures[pkg.ImportPath] = err
		}
	}
	return failures
}

func (t *Toolchain) build(ctx context.Context, binary string, packages ...Package) error {
	_, err := t.run(ctx, "test", t.race, t.buildArgs(binary, packages)...)
	return err
}

func (t *Toolchain) buildArgs(binary string, packages []Package) []string {
	var names, nonStandard []string
	for _, pkg := range packages {
		names = append(names, pkg.Args...)
		nonStandard = append(nonStandard, pkg.nonStandard...)
	}
	args := []string{"-c", "-o", binary, "-vet=off", "-json=false"} // a -json in GOFLAGS would wrap the compiler's messages
	if !t.race {
		slices.Sort(nonStandard)
		args = append(args, t.user.withCompilerFlag(t.compilerFlag, slices.Compact(nonStandard), t.GOROOT)...)
	}
	return append(args, names...)
}
