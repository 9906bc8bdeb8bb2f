package toolchain

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// A Package is one that the user's patterns name.
type Package struct {
	ImportPath string
	Dir        string
	// Tests are the names of its top-level tests, in the order that go test runs them.
	Tests []string
	// Parallel are those of Tests whose own statements call Parallel.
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
		for _, file := range files {
			tests, err := t.testsIn(filepath.Join(entry.Dir, file))
			for _, test := range tests {
				pkg.Tests = append(pkg.Tests, test.Name.Name)
				if callsParallel(test) {
					pkg.Parallel = append(pkg.Parallel, test.Name.Name)
				}
			}
			pkg.Faulty = pkg.Faulty || err != nil
		}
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

// testsIn returns the tests of a file. After a syntax error it returns those that it could still make out.
func (t *Toolchain) testsIn(path string) ([]*ast.FuncDecl, error) {
	text, err := t.overlay.readFile(path)
	if err != nil {
		return nil, err
	}
	// This parser may be older than the user's Go. With AllErrors it reads on past new syntax, however much there is.
	file, err := parser.ParseFile(token.NewFileSet(), path, text, parser.SkipObjectResolution|parser.AllErrors)
	var tests []*ast.FuncDecl
	for _, declaration := range file.Decls {
		if function, ok := declaration.(*ast.FuncDecl); ok && isTest(function) {
			tests = append(tests, function)
		}
	}
	return tests, err
}

func callsParallel(test *ast.FuncDecl) bool {
	return test.Body != nil && slices.ContainsFunc(test.Body.List, func(statement ast.Stmt) bool {
		call, ok := statement.(*ast.ExprStmt)
		return ok && strings.HasSuffix(types.ExprString(call.X), ".Parallel()")
	})
}

// isTest follows `go help testfunc`. A test with a wrong signature is left for the build to refuse.
func isTest(function *ast.FuncDecl) bool {
	rest, hasPrefix := strings.CutPrefix(function.Name.Name, "Test")
	next, _ := utf8.DecodeRuneInString(rest)
	if function.Recv != nil || !hasPrefix || unicode.IsLower(next) {
		return false
	}
	return function.Name.Name != "TestMain" || takesT(function)
}

// takesT reports whether a function's parameter is a *T, from whichever import.
func takesT(function *ast.FuncDecl) bool {
	parameters := function.Type.Params.List
	if len(parameters) != 1 {
		return false
	}
	spelling := types.ExprString(parameters[0].Type)
	return spelling == "*T" || strings.HasSuffix(spelling, ".T")
}
