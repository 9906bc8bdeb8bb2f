package compile

import (
	"fmt"
	"slices"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
)

// Constants are the outer variables and tables whose values are built into
// compiled code, which would therefore not see a hook change them.
type Constants struct {
	variables []variableRead
	tables    []tableRead
	position  map[outerVariable]int // in variables
	noted     map[*lua.LTable]bool
	entries   int // in all tables
}

// An outerVariable is an upvalue, or else a key of the globals or of a library.
type outerVariable struct {
	upvalue *lua.Upvalue
	table   *lua.LTable
	key     string
}

func (v outerVariable) get() lua.LValue {
	if v.upvalue != nil {
		return v.upvalue.Value()
	}
	return v.table.RawGetString(v.key)
}

// outerOf returns what a name that a closure does not declare refers to.
func outerOf(closure *lua.LFunction, name string) outerVariable {
	if i := slices.Index(closure.Proto.DbgUpvalues, name); i >= 0 {
		return outerVariable{upvalue: closure.Upvalues[i]}
	}
	return outerVariable{table: closure.Env, key: name}
}

type read struct {
	name string
	line int
}

type variableRead struct {
	read
	outerVariable
	value lua.LValue
}

type tableRead struct {
	read
	table   *lua.LTable
	entries []lua.LValue // keys and values, in the order of Next
}

func (k *Constants) noteVariable(v outerVariable, name string, line int) {
	if k.position == nil {
		k.position = map[outerVariable]int{}
	}
	if _, ok := k.position[v]; !ok {
		k.position[v] = len(k.variables)
		k.variables = append(k.variables, variableRead{read{name, line}, v, v.get()})
	}
}

func (k *Constants) noteTable(t *lua.LTable, name string, line int) {
	if k.noted[t] {
		return
	}
	if k.noted == nil {
		k.noted = map[*lua.LTable]bool{}
	}
	r := tableRead{read: read{name, line}, table: t}
	for key, v := t.Next(lua.LNil); key != lua.LNil; key, v = t.Next(key) {
		r.entries = append(r.entries, key, v)
	}
	k.noted[t], k.tables, k.entries = true, append(k.tables, r), k.entries+len(r.entries)/2
}

// Size returns how many values Verify compares.
func (k *Constants) Size() int { return len(k.variables) + k.entries }

// Verify returns an error, at the line that reads it, if a hook has changed a constant.
func (k *Constants) Verify(hook string) *Error {
	changed := func(r read, what string) *Error {
		return &Error{Line: r.line, Message: fmt.Sprintf(
			"%s changed %s%s, which is compiled into this line as a constant; keep what changes in state", hook, what, r.name)}
	}
	for i := range k.variables {
		if r := &k.variables[i]; !same(r.get(), r.value) {
			return changed(r.read, "")
		}
	}
	for i := range k.tables {
		if r := &k.tables[i]; !r.intact() {
			return changed(r.read, "the table ")
		}
	}
	return nil
}

func (r *tableRead) intact() bool {
	key, v := r.table.Next(lua.LNil)
	for rest := r.entries; len(rest) > 0; rest = rest[2:] {
		if key != rest[0] || !same(v, rest[1]) {
			return false
		}
		key, v = r.table.Next(key)
	}
	return key == lua.LNil
}

// same is ==, but for NaN.
func same(a, b lua.LValue) bool {
	return a == b || a.Type() == lua.LTNumber && b.Type() == lua.LTNumber && a.String() == b.String()
}

// CheckHook refuses a hook that assigns an outer variable which compiled code
// reads, itself or through the functions that it names. Verify catches the rest.
func (u *Unit) CheckHook(hook string, fn *lua.LFunction) (err error) {
	seen := map[*lua.LFunction]bool{}
	for todo := []lua.LValue{fn}; len(todo) > 0 && err == nil; todo = todo[1:] {
		closure, ok := todo[0].(*lua.LFunction)
		if !ok || seen[closure] {
			continue
		}
		seen[closure] = true
		tree, ok := u.Source(closure)
		if !ok {
			continue
		}
		free := map[ast.Expr]bool{}
		var paths []ast.Expr
		Resolve([]ast.Stmt{&ast.ReturnStmt{Exprs: []ast.Expr{tree}}}, func(use Use) {
			free[use.Node], paths = use.Free, append(paths, use.Node)
			if use.Free && use.Assigned && err == nil {
				err = u.Constants.checkAssignment(hook, closure, use.Node.(*ast.IdentExpr))
			}
		})
		for _, e := range paths {
			todo = append(todo, follow(closure, e, free))
		}
	}
	return err
}

func (k *Constants) checkAssignment(hook string, closure *lua.LFunction, name *ast.IdentExpr) error {
	i, ok := k.position[outerOf(closure, name.Value)]
	if !ok {
		return nil
	}
	return &Error{Line: k.variables[i].line, Message: fmt.Sprintf(
		"%s is compiled into this line as a constant, but %s assigns it on line %d; keep what changes in state (s.%[1]s)",
		name.Value, hook, name.Line())}
}

// follow returns what an outer name, or a path from one such as m.f or m:f(), now stands for.
func follow(closure *lua.LFunction, e ast.Expr, free map[ast.Expr]bool) lua.LValue {
	var object ast.Expr
	var key string
	switch e := e.(type) {
	case *ast.IdentExpr:
		if free[e] {
			return outerOf(closure, e.Value).get()
		}
	case *ast.AttrGetExpr:
		if s, ok := e.Key.(*ast.StringExpr); ok {
			object, key = e.Object, s.Value
		}
	case *ast.FuncCallExpr:
		object, key = e.Receiver, e.Method
	}
	if object != nil {
		if t, ok := follow(closure, object, free).(*lua.LTable); ok {
			return t.RawGetString(key)
		}
	}
	return lua.LNil
}
