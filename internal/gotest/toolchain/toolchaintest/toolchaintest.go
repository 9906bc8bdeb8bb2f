// Package toolchaintest builds test binaries with the scheduler, for the tests of the packages that run them.
package toolchaintest

import (
	"testing"

	"github.com/contentionlab/contentionlab/internal/gotest/patch"
	"github.com/contentionlab/contentionlab/internal/gotest/toolchain"
)

// A Binary is the test binary of a package. It is removed when the test that built it ends.
type Binary struct {
	toolchain.Package
	Path, GOROOT string
}

// Build makes a folder the current one, and builds the tests of its package.
func Build(t *testing.T, folder string, race bool) Binary {
	t.Helper()
	t.Chdir(folder)
	tools, err := toolchain.Open(t.Context(), toolchain.Config{Race: race, Patch: patch.Files, CompilerFlag: patch.CompilerFlag})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(tools.Close)
	packages, err := tools.List(t.Context(), []string{"."})
	if err != nil {
		t.Fatal(err)
	}
	path, err := tools.Build(t.Context(), packages[0])
	if err != nil {
		t.Fatal(err)
	}
	return Binary{Package: packages[0], Path: path, GOROOT: tools.GOROOT}
}
