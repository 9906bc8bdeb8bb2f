package scripting

import (
	"github.com/yuin/gopher-lua/ast"

	"github.com/contentionlab/contentionlab/scripting/internal/lua51"
)

// This file has the small questions about a syntax tree that several checks ask.

// calleeName returns the last name in what a call calls: f, for both f() and t.f().
func calleeName(call *ast.FuncCallExpr) string {
	if name, ok := call.Func.(*ast.IdentExpr); ok {
		return name.Value
	}
	_, key, _ := lua51.FieldOfVariable(call.Func)
	return key
}

// isString reports whether an expression is the literal with the given text.
func isString(expr ast.Expr, text string) bool {
	literal, ok := expr.(*ast.StringExpr)
	return ok && literal.Value == text
}

// fieldWithKey returns the field of a table constructor that has the given name, or nil.
func fieldWithKey(table *ast.TableExpr, name string) *ast.Field {
	for _, field := range table.Fields {
		if isString(field.Key, name) {
			return field
		}
	}
	return nil
}

// firstResults returns the first value of each of a function's own return statements.
func firstResults(function *ast.FunctionExpr) []ast.Expr {
	var results []ast.Expr
	lua51.Inspect(function, func(node ast.PositionHolder) bool {
		if stmt, ok := node.(*ast.ReturnStmt); ok && len(stmt.Exprs) > 0 {
			results = append(results, stmt.Exprs[0])
		}
		nested, isFunction := node.(*ast.FunctionExpr)
		return !isFunction || nested == function
	})
	return results
}

// localNames describes the variables of a function and of those nested in it.
// It goes by name, so it knows nothing of a name that is declared twice.
type localNames struct {
	free     map[*ast.IdentExpr]bool // uses of names that the function does not declare
	settings map[string]int          // how many declarations and assignments a name has
	values   map[string]ast.Expr     // what a local statement gives a name
}

func localNamesOf(function *ast.FunctionExpr) *localNames {
	names := &localNames{free: map[*ast.IdentExpr]bool{}, settings: map[string]int{}, values: map[string]ast.Expr{}}
	// Resolving the function as a value makes its parameters count as declared.
	asValue := []ast.Stmt{&ast.ReturnStmt{Exprs: []ast.Expr{function}}}
	lua51.Resolve(asValue, func(use lua51.Use) {
		if name, ok := use.Node.(*ast.IdentExpr); ok {
			names.free[name] = use.Free
			if use.Assigned {
				names.settings[name.Value]++
			}
		}
	})
	lua51.Inspect(function, func(node ast.PositionHolder) bool {
		names.noteDeclarations(node)
		return true
	})
	return names
}

func (n *localNames) noteDeclarations(node ast.PositionHolder) {
	var declared []string
	switch node := node.(type) {
	case *ast.FunctionExpr:
		declared = node.ParList.Names
	case *ast.NumberForStmt:
		declared = []string{node.Name}
	case *ast.GenericForStmt:
		declared = node.Names
	case *ast.LocalAssignStmt:
		declared = node.Names
		for i := range min(len(node.Names), len(node.Exprs)) {
			n.values[node.Names[i]] = node.Exprs[i]
		}
	}
	for _, name := range declared {
		n.settings[name]++
	}
}

// isFixed reports whether a name is a local or a parameter that is never assigned.
func (n *localNames) isFixed(name *ast.IdentExpr) bool {
	return !n.free[name] && n.settings[name.Value] == 1
}

// onlyValue returns the expression that a local is declared with, if it is never assigned.
func (n *localNames) onlyValue(name *ast.IdentExpr) (ast.Expr, bool) {
	value, ok := n.values[name.Value]
	return value, ok && n.isFixed(name)
}
