package scripting

import (
	"slices"
	"strconv"
	"strings"

	"github.com/yuin/gopher-lua/ast"

	"github.com/contentionlab/contentionlab/scripting/internal/lua51"
)

// returnedNames gives a heading to each of the values that an outcome function returns.
// A value is named after the field or the local that every return gives in its place, and
// any other is numbered. If all would be numbered, there are no names.
func returnedNames(function *ast.FunctionExpr, values int) []string {
	prefix := ""
	if len(function.ParList.Names) > 0 {
		prefix = function.ParList.Names[0] + "."
	}
	returns := returnsOf(function)
	names := make([]string, values)
	anyNamed := false
	for i := range names {
		name := nameAt(returns[0], i)
		differs := func(other *ast.ReturnStmt) bool { return nameAt(other, i) != name }
		if name == "" || slices.ContainsFunc(returns, differs) {
			names[i] = "value " + strconv.Itoa(i+1)
			continue
		}
		anyNamed = true
		path, isLength := strings.CutPrefix(name, "#")
		names[i] = strings.TrimPrefix(path, prefix)
		if isLength {
			names[i] = "#" + names[i]
		}
	}
	if !anyNamed {
		return nil
	}
	return names
}

// returnsOf returns a function's own return statements, and not those of functions inside it.
func returnsOf(function *ast.FunctionExpr) (returns []*ast.ReturnStmt) {
	for _, stmt := range function.Stmts {
		lua51.Inspect(stmt, func(node ast.PositionHolder) bool {
			if found, ok := node.(*ast.ReturnStmt); ok {
				returns = append(returns, found)
			}
			_, isFunction := node.(*ast.FunctionExpr)
			return !isFunction
		})
	}
	return returns
}

func nameAt(stmt *ast.ReturnStmt, position int) string {
	if position >= len(stmt.Exprs) {
		return ""
	}
	return nameOf(stmt.Exprs[position])
}

// nameOf spells an expression such as total, s.nodes[1].next or #s.jobs. It returns "" for any other.
func nameOf(e ast.Expr) string {
	// join gives up if any part has no name.
	join := func(parts ...string) string {
		if slices.Contains(parts, "") {
			return ""
		}
		return strings.Join(parts, "")
	}
	switch e := e.(type) {
	case *ast.IdentExpr:
		return e.Value
	case *ast.UnaryLenOpExpr:
		return join("#", nameOf(e.Expr))
	case *ast.FuncCallExpr:
		if e.Method == "load" {
			return nameOf(e.Receiver)
		}
	case *ast.AttrGetExpr:
		switch key := e.Key.(type) {
		case *ast.StringExpr:
			return join(nameOf(e.Object), ".", key.Value)
		case *ast.NumberExpr:
			return join(nameOf(e.Object), "[", key.Value, "]")
		default:
			return join(nameOf(e.Object), "[", nameOf(key), "]")
		}
	}
	return ""
}
