package compile

import (
	"slices"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"

	"github.com/contentionlab/contentionlab/scripting/internal/lua51"
)

// Isolated reports whether a function can reach nothing outside itself but
// numbers, strings, booleans, the builtins that allowed accepts, and functions
// that are isolated too. It assigns no outer variable, and can get hold of no
// outer table, so what it reads stays as it is. source is as in Unit.
func Isolated(fn *lua.LFunction, source func(*lua.LFunction) (*ast.FunctionExpr, bool), allowed func(*lua.LFunction) bool) bool {
	isolated, seen := true, map[*lua.LFunction]bool{fn: true}
	for todo := []*lua.LFunction{fn}; isolated && len(todo) > 0; todo = todo[1:] {
		tree, ok := source(todo[0])
		if !ok {
			isolated = allowed(todo[0])
			continue
		}
		for _, use := range outerUses(todo[0], tree) {
			switch v := use.value.(type) {
			case lua.LNumber, lua.LString, lua.LBool:
			case *lua.LFunction:
				if !seen[v] {
					seen[v], todo = true, append(todo, v)
				}
			case *lua.LTable:
				isolated = isolated && use.onTheWay
			default: // nil too, as a metatable may stand in for it
				isolated = false
			}
			isolated = isolated && !use.Assigned
		}
	}
	return isolated
}

// An outerUse is a name that a closure does not declare, or a path from one such as m.f or m:f().
type outerUse struct {
	lua51.Use
	value    lua.LValue // now
	onTheWay bool       // it is the m of m.f
}

func outerUses(closure *lua.LFunction, tree *ast.FunctionExpr) []outerUse {
	var all []lua51.Use
	lua51.Resolve([]ast.Stmt{&ast.ReturnStmt{Exprs: []ast.Expr{tree}}}, func(use lua51.Use) { all = append(all, use) })
	var found []outerUse
	position := map[ast.Expr]int{}
	for _, plain := range slices.Backward(all) { // each part before its whole
		use := outerUse{Use: plain}
		if use.Free {
			use.value = outerOf(closure, use.Node.(*ast.IdentExpr).Value).get()
		}
		object, key := pathStep(use.Node)
		if at, ok := position[object]; ok {
			if t, ok := found[at].value.(*lua.LTable); ok {
				use.value = t.RawGetString(key)
				_, found[at].onTheWay = use.Node.(*ast.AttrGetExpr)
			}
		}
		if use.value != nil {
			position[use.Node], found = len(found), append(found, use)
		}
	}
	return found
}

// pathStep returns the parts of object.key or object:key().
func pathStep(e ast.Expr) (object ast.Expr, key string) {
	switch e := e.(type) {
	case *ast.AttrGetExpr:
		if s, ok := e.Key.(*ast.StringExpr); ok {
			return e.Object, s.Value
		}
	case *ast.FuncCallExpr:
		return e.Receiver, e.Method
	}
	return nil, ""
}
