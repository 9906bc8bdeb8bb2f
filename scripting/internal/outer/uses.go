package outer

import (
	"slices"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"

	"github.com/contentionlab/contentionlab/scripting/internal/lua51"
)

// A use is an expression in a closure whose value can be looked up without
// running anything: a name that the closure does not declare, or a path from
// one, such as m.f or the f of m:f().
type use struct {
	expr     ast.Expr
	value    lua.LValue // at present
	variable variable   // that a name stands for; zero for a path
	role     role
	call     *ast.FuncCallExpr // if the role is called
}

// A role says what the surrounding code does with a use.
type role int

const (
	// taken is the general case: the value is stored, passed on or written to,
	// and from then on the code can do anything with it.
	taken    role = iota
	assigned      // name = ...
	called        // f(...)
	lookedIn      // t.name or #t, where no metatable takes part
	indexed       // t[key], where no metatable takes part
)

// usesIn returns the uses in a closure and in the functions nested in it.
func usesIn(closure *lua.LFunction, tree *ast.FunctionExpr) []*use {
	var exprs []lua51.Use
	// Resolving the function as a value makes its parameters count as declared.
	asValue := []ast.Stmt{&ast.ReturnStmt{Exprs: []ast.Expr{tree}}}
	lua51.Resolve(asValue, func(expr lua51.Use) { exprs = append(exprs, expr) })

	finder := useFinder{closure: closure, byExpr: map[ast.Expr]*use{}}
	// Resolve puts an expression before its parts, and a path needs its parts first.
	for _, expr := range slices.Backward(exprs) {
		finder.visit(expr)
	}
	slices.Reverse(finder.uses)
	return finder.uses
}

type useFinder struct {
	closure *lua.LFunction
	uses    []*use
	byExpr  map[ast.Expr]*use
}

// visit adds an expression if it is a use, and sets the role of the use that it works on.
func (f *useFinder) visit(expr lua51.Use) {
	switch e := expr.Node.(type) {
	case *ast.IdentExpr:
		if expr.Free {
			f.visitName(e, expr.Assigned)
		}
	case *ast.AttrGetExpr:
		// In t.name = ..., t keeps the role taken.
		if !expr.Assigned {
			f.visitIndex(e)
		}
	case *ast.UnaryLenOpExpr:
		if operand, table := f.table(e.Expr); table != nil && table.Metatable == lua.LNil {
			operand.role = lookedIn
		}
	case *ast.FuncCallExpr:
		f.visitCall(e)
	}
}

func (f *useFinder) visitName(name *ast.IdentExpr, isAssigned bool) {
	v := variableNamed(f.closure, name.Value)
	u := &use{expr: name, value: v.get(), variable: v}
	if isAssigned {
		u.role = assigned
	}
	f.add(u)
}

func (f *useFinder) visitIndex(index *ast.AttrGetExpr) {
	object, table := f.table(index.Object)
	if table == nil {
		return
	}
	plain := table.Metatable == lua.LNil
	key, isName := index.Key.(*ast.StringExpr)
	if !isName {
		if plain {
			object.role = indexed
		}
		return
	}
	// A missing key goes to __index, which is handed the table.
	if value := table.RawGetString(key.Value); plain || value != lua.LNil {
		object.role = lookedIn
		f.add(&use{expr: index, value: value})
	}
}

func (f *useFinder) visitCall(call *ast.FuncCallExpr) {
	if callee := f.byExpr[call.Func]; callee != nil {
		callee.role = called
		callee.call = call
	}
	if _, receiver := f.table(call.Receiver); receiver != nil {
		// The method is no expression of its own, so it stays out of byExpr.
		f.uses = append(f.uses, &use{expr: call, value: receiver.RawGetString(call.Method)})
	}
}

func (f *useFinder) add(u *use) {
	f.uses = append(f.uses, u)
	f.byExpr[u.expr] = u
}

// table returns the use that an expression is, and its value, if that is a table.
func (f *useFinder) table(expr ast.Expr) (*use, *lua.LTable) {
	u := f.byExpr[expr]
	if u == nil {
		return nil, nil
	}
	table, _ := u.value.(*lua.LTable)
	return u, table
}
