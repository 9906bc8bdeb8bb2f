package compile

import (
	"slices"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"

	"github.com/contentionlab/contentionlab/internal/base/suggest"
	"github.com/contentionlab/contentionlab/scripting/internal/lua51"
	"github.com/contentionlab/contentionlab/scripting/internal/outer"
)

// A variable is a local of compiled code. Each links to the one declared
// before it, so it also stands for a scope.
type variable struct {
	name   string
	value  *value // on the current path
	frame  *frame
	shared bool // a nested function may assign it
	ended  bool // it can change, and its scope is over
	before *variable
}

// A frame is one inlined call.
type frame struct {
	fn       *function
	assigned names
	done     *label
	exit     *label // of the innermost loop
	caller   *frame
	callLine int
	depth    int
}

// names maps each name that some code assigns to whether it does so in a nested function.
type names map[string]bool

func (c *compiler) assignments(stmts ...ast.Stmt) names {
	found := names{}
	lua51.Resolve(stmts, func(use lua51.Use) {
		c.steps++
		if name, ok := use.Node.(*ast.IdentExpr); ok && use.Assigned && use.Owner == nil {
			found[name.Value] = found[name.Value] || use.Within != nil
		}
	})
	return found
}

func (c *compiler) assignedBy(fn *ast.FunctionExpr) names {
	if c.assigned == nil {
		c.assigned = map[*ast.FunctionExpr]names{}
	}
	if c.assigned[fn] == nil {
		c.assigned[fn] = c.assignments(fn.Stmts...)
	}
	return c.assigned[fn]
}

func (c *compiler) declare(name string, v *value) *variable {
	shared, assigned := c.frame.assigned[name]
	c.scope = &variable{name: name, value: v, frame: c.frame, shared: shared, before: c.scope}
	if assigned {
		c.mutable = append(c.mutable, c.scope)
	}
	return c.scope
}

func (c *compiler) scoped(body func()) {
	scope, n := c.scope, len(c.mutable)
	body()
	for _, v := range c.mutable[n:] {
		v.ended = true
	}
	c.scope, c.mutable = scope, c.mutable[:n]
}

func (c *compiler) lookup(name string) *variable {
	v := c.scope
	for v != nil && v.name != name {
		v = v.before
	}
	if v != nil && v.ended {
		c.refuse("%s has outlived its block in a closure; pass it as an argument instead", name)
	}
	return v
}

func (c *compiler) variable(name string) *value {
	if v := c.lookup(name); v != nil {
		return v.value
	}
	closure := c.frame.fn.closure
	constant := c.Constants.Variable(closure, name, c.line)
	if constant != lua.LNil || outer.IsUpvalue(closure, name) {
		return c.outer(constant, name)
	}
	known := slices.Concat(c.Locals, closure.Proto.DbgUpvalues, Keys(closure.Env))
	for v := c.scope; v != nil; v = v.before {
		known = append(known, v.name)
	}
	_, isField := c.Fields.Index(name)
	switch near := suggest.Nearest(name, known); {
	case name == "s" || name == "id":
		return c.refuse("%s is not defined here; take it as a parameter: function(s, id)", name)
	case isField:
		return c.refuse("%s is not defined; did you mean s.%s?", name, name)
	case near != "" && near != name:
		return c.refuse("%s is not defined; did you mean %s?", name, near)
	}
	return c.refuse("%s is not defined; declare it as a local, above the function that uses it", name)
}

func (c *compiler) setVariable(name string, to *value) {
	v := c.lookup(name)
	if v == nil {
		c.refuse("%s cannot assign the outer variable %s; keep what threads share in state (s.%s), or declare it local here",
			c.subject, name, name)
		return
	}
	v.value = to
}

// outer returns a value that the top level made.
func (c *compiler) outer(v lua.LValue, name string) *value {
	switch v := v.(type) {
	case lua.LBool:
		return truth(bool(v))
	case lua.LNumber:
		return number(float64(v))
	case lua.LString:
		return text(string(v))
	case *lua.LTable:
		return &value{kind: kindTable, table: v, text: name}
	case *lua.LFunction:
		if builtin, ok := c.Builtins[v]; ok {
			return &value{kind: kindBuiltin, text: builtin}
		}
		if tree, ok := c.Source(v); ok {
			return &value{kind: kindFunc, fn: &function{tree: tree, closure: v}}
		}
		return c.refuse("%s cannot be compiled, as it is not a function written in this script", name)
	case *lua.LNilType:
		return &value{text: name + " has no value"}
	}
	return c.refuse("%s is a %s, which %s cannot use; a lock, channel, atomic or array belongs in state, as a field of s",
		name, v.Type(), c.subject)
}
