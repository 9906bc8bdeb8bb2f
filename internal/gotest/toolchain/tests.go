package toolchain

// This file finds a package's tests in its sources, so that they are known before it is built.

import (
	"go/ast"
	"go/doc"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// findTests fills in a package's tests. After a syntax error it has those that could still be made out.
func (t *Toolchain) findTests(pkg *Package, files []string) {
	var tests, fuzzTargets, examples []string
	var functions []*ast.FuncDecl
	for _, name := range files {
		file, err := t.parse(filepath.Join(pkg.Dir, name))
		pkg.Faulty = pkg.Faulty || err != nil
		if file == nil {
			continue
		}
		for _, declaration := range file.Decls {
			function, ok := declaration.(*ast.FuncDecl)
			if !ok {
				continue
			}
			functions = append(functions, function)
			switch {
			case isTest(function, "Test"):
				tests = append(tests, function.Name.Name)
			case isTest(function, "Fuzz"):
				fuzzTargets = append(fuzzTargets, function.Name.Name)
			}
		}
		if err == nil {
			examples = append(examples, examplesIn(file)...)
		}
	}

	parallel := parallelFunctions(functions)
	seen := map[string]bool{}
	for _, name := range slices.Concat(tests, fuzzTargets, examples) {
		if seen[name] {
			continue
		}
		seen[name] = true
		pkg.Tests = append(pkg.Tests, name)
		if parallel[name] && strings.HasPrefix(name, "Test") {
			pkg.Parallel = append(pkg.Parallel, name)
		}
	}
}

func (t *Toolchain) parse(path string) (*ast.File, error) {
	text, err := t.overlay.readFile(path)
	if err != nil {
		return nil, err
	}
	// This parser may be older than the user's Go. With AllErrors it reads on past new syntax, however much there is.
	return parser.ParseFile(token.NewFileSet(), path, text, parser.SkipObjectResolution|parser.AllErrors|parser.ParseComments)
}

// examplesIn returns the examples that go test runs, which are those that state their output.
func examplesIn(file *ast.File) []string {
	examples := doc.Examples(file)
	slices.SortFunc(examples, func(a, b *doc.Example) int { return a.Order - b.Order })
	var names []string
	for _, example := range examples {
		if example.Output != "" || example.EmptyOutput {
			names = append(names, "Example"+example.Name)
		}
	}
	return names
}

// parallelFunctions returns the names of the functions from which a call of Parallel can be reached.
// It goes by names alone. One too many does no harm: that test just runs before the parallel ones.
func parallelFunctions(functions []*ast.FuncDecl) map[string]bool {
	callers := map[string][]string{}
	for _, function := range functions {
		ast.Inspect(function, func(node ast.Node) bool {
			if call, ok := node.(*ast.CallExpr); ok {
				callee := calledName(call)
				callers[callee] = append(callers[callee], function.Name.Name)
			}
			_, isLiteral := node.(*ast.FuncLit) // Such a function is mostly a subtest.
			return !isLiteral
		})
	}
	parallel := map[string]bool{}
	for next := callers["Parallel"]; len(next) > 0; next = next[1:] {
		if name := next[0]; !parallel[name] {
			parallel[name] = true
			next = append(next, callers[name]...)
		}
	}
	return parallel
}

// calledName returns the name of the function or method that is called, or "" if it has none.
func calledName(call *ast.CallExpr) string {
	switch callee := call.Fun.(type) {
	case *ast.Ident:
		return callee.Name
	case *ast.SelectorExpr:
		return callee.Sel.Name
	}
	return ""
}

// isTest follows `go help testfunc`. A test with a wrong signature is left for the build to refuse.
func isTest(function *ast.FuncDecl, prefix string) bool {
	rest, hasPrefix := strings.CutPrefix(function.Name.Name, prefix)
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
