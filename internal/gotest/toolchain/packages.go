package toolchain

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"sync"
)

// A Package is one that the user's patterns name.
type Package struct {
	ImportPath string
	Dir        string
	// Tests are the names of its top-level tests, fuzz targets and examples with an output, in the order
	// that go test runs them. A name that the package and its external tests both have is there once.
	Tests []string
	// Parallel are those of Tests that call Parallel, themselves or through a function in the test files.
	Parallel     []string
	HasTestFiles bool
	// Faulty says that it could not be read in full, so Tests may be incomplete. A build gives the reason.
	Faulty bool
	// Args name just this package on a command line in the current folder.
	Args []string
	// Code is a hash of the Go version, and of the sources outside the standard library that its
	// tests are built from. It is the same in any checkout, and with or without the race detector.
	Code [4]byte

	nonStandard []string // package patterns that match those sources
}

// listedPackage has the fields of `go list -json` that are used here.
type listedPackage struct {
	ImportPath, Dir string
	Standard        bool
	Module          *struct{ Main bool }
	Error           *struct{}
	Deps            []string

	GoFiles, TestGoFiles, XTestGoFiles, IgnoredGoFiles     []string
	CgoFiles, CFiles, CXXFiles, HFiles, SFiles, EmbedFiles []string
}

// Asking for only some fields spares the go command from working out the rest.
const (
	testFields  = "ImportPath,Dir,Error,TestGoFiles,XTestGoFiles"
	graphFields = "ImportPath,Dir,Standard,Module,Deps,GoFiles,IgnoredGoFiles,CgoFiles,CFiles,CXXFiles,HFiles,SFiles,EmbedFiles"
)

// filesPackage is the import path that the go command gives to a list of .go files.
const filesPackage = "command-line-arguments"

// List returns the packages that the patterns match.
func (t *Toolchain) List(ctx context.Context, patterns []string) ([]Package, error) {
	var dependencies graph
	var errGraph error
	var loading sync.WaitGroup
	loading.Go(func() { dependencies, errGraph = t.loadGraph(ctx, patterns) })
	listed, err := t.list(ctx, t.race, testFields, patterns...)
	loading.Wait()
	if err := cmp.Or(err, errGraph); err != nil {
		return nil, err
	}
	here, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	var packages []Package
	for _, entry := range listed {
		files := slices.Concat(entry.TestGoFiles, entry.XTestGoFiles)
		pkg := Package{ImportPath: entry.ImportPath, Dir: entry.Dir, HasTestFiles: len(files) > 0, Faulty: entry.Error != nil}
		pkg.Args = entry.args(here, patterns)
		pkg.Code = dependencies.code(t.Version, pkg.ImportPath)
		pkg.nonStandard = dependencies.patterns(t.GOROOT, pkg.ImportPath)
		t.findTests(&pkg, files)
		packages = append(packages, pkg)
	}
	return packages, nil
}

// args prefers the folder of a package to its import path, as users do.
func (p listedPackage) args(here string, patterns []string) []string {
	relative, err := filepath.Rel(here, p.Dir)
	switch {
	case p.ImportPath == filesPackage:
		return patterns
	case err != nil || !filepath.IsLocal(relative):
		return []string{p.ImportPath}
	case relative == ".":
		return []string{"."}
	}
	return []string{"./" + relative}
}

// list runs `go list`. A package that has an error is listed all the same.
func (t *Toolchain) list(ctx context.Context, race bool, fields string, args ...string) ([]listedPackage, error) {
	text, err := t.run(ctx, "list", race, append([]string{"-e", "-json=" + fields}, args...)...)
	if err != nil {
		return nil, err
	}
	var listed []listedPackage
	for decoder := json.NewDecoder(bytes.NewReader(text)); decoder.More(); {
		var entry listedPackage
		if err := decoder.Decode(&entry); err != nil {
			return nil, err
		}
		listed = append(listed, entry)
	}
	return listed, nil
}
