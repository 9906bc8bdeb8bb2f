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
	return binary, t.build(ctx, binary, pkg.Args)
}

// Check builds packages only to see whether they compile. It returns the compiler's
// message for each that does not, by import path.
func (t *Toolchain) Check(ctx context.Context, packages []Package) map[string]error {
	var args []string
	for _, pkg := range packages {
		args = append(args, pkg.Args...)
	}
	// One go command is far quicker than many, but does not say which package a message is for.
	if len(packages) == 0 || t.build(ctx, os.DevNull, args) == nil {
		return nil
	}
	failures := map[string]error{}
	for _, pkg := range packages {
		if err := t.build(ctx, os.DevNull, pkg.Args); err != nil {
			failures[pkg.ImportPath] = err
		}
	}
	return failures
}

func (t *Toolchain) build(ctx context.Context, binary string, packages []string) error {
	// A -json in GOFLAGS would wrap the compiler's messages.
	_, err := t.run(ctx, "test", t.race, slices.Concat([]string{"-c", "-o", binary, "-vet=off", "-json=false"}, packages)...)
	return err
}
