package patch

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A source is a file of the standard library, with the changes that are to be made to it.
// No change adds or removes a line, so stack traces still match the user's own sources.
type source struct {
	path      string // under GOROOT/src
	text      []byte
	positions *token.File
	syntax    *ast.File // nil for assembly
	changes   []change
}

// A change replaces the bytes from start up to end.
type change struct {
	start, end int
	text       string
}

func readSource(goroot, path string) (*source, error) {
	text, err := os.ReadFile(filepath.Join(goroot, "src", filepath.FromSlash(path)))
	if err != nil {
		return nil, err
	}
	if strings.HasSuffix(path, ".s") {
		return &source{path: path, text: text}, nil
	}
	files := token.NewFileSet()
	syntax, err := parser.ParseFile(files, path, text, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	return &source{path: path, text: text, positions: files.File(syntax.Pos()), syntax: syntax}, nil
}

func (s *source) replace(start, end token.Pos, text string) {
	s.changes = append(s.changes, change{s.positions.Offset(start), s.positions.Offset(end), text})
}

func (s *source) insert(at token.Pos, text string) { s.replace(at, at, text) }

func (s *source) textOf(node ast.Node) string {
	return string(s.text[s.positions.Offset(node.Pos()):s.positions.Offset(node.End())])
}

// function returns the declaration with a name such as "closechan" or "Mutex.Lock".
func (s *source) function(name string) (*ast.FuncDecl, error) {
	for _, function := range s.functions() {
		if qualifiedName(function) == name && function.Body != nil {
			return function, nil
		}
	}
	return nil, fmt.Errorf("%s has no function %s", s.path, name)
}

func (s *source) functions() []*ast.FuncDecl {
	var functions []*ast.FuncDecl
	for _, declaration := range s.syntax.Decls {
		if function, ok := declaration.(*ast.FuncDecl); ok {
			functions = append(functions, function)
		}
	}
	return functions
}

func qualifiedName(function *ast.FuncDecl) string {
	if function.Recv == nil {
		return function.Name.Name
	}
	receiver := strings.TrimPrefix(types.ExprString(function.Recv.List[0].Type), "*")
	receiver, _, _ = strings.Cut(receiver, "[")
	return receiver + "." + function.Name.Name
}

// linkDirectives returns the comments that let other packages link to a name.
func (s *source) linkDirectives(name string) []*ast.Comment {
	var found []*ast.Comment
	for _, group := range s.syntax.Comments {
		for _, comment := range group.List {
			words := strings.Fields(comment.Text)
			if len(words) > 1 && strings.HasPrefix(words[0], "//go:linkname") && words[1] == name {
				found = append(found, comment)
			}
		}
	}
	return found
}

// calls returns a function's calls of the one that is written as callee, such as "t.Run".
func calls(function *ast.FuncDecl, callee string) []*ast.CallExpr {
	var found []*ast.CallExpr
	ast.Inspect(function.Body, func(node ast.Node) bool {
		if call, ok := node.(*ast.CallExpr); ok && types.ExprString(call.Fun) == callee {
			found = append(found, call)
		}
		return true
	})
	return found
}

// patched returns the file's text with its changes made.
func (s *source) patched() []byte {
	slices.SortStableFunc(s.changes, func(a, b change) int { return cmp.Compare(a.start, b.start) })
	var text []byte
	done := 0
	for _, c := range s.changes {
		text = append(text, s.text[done:c.start]...)
		text = append(text, c.text...)
		done = c.end
	}
	return append(text, s.text[done:]...)
}
