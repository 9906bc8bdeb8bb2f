package compile

import (
	"slices"

	"github.com/yuin/gopher-lua/ast"

	"github.com/contentionlab/contentionlab/internal/base/suggest"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
	"github.com/contentionlab/contentionlab/scripting/internal/lua51"
	"github.com/contentionlab/contentionlab/scripting/internal/outer"
)

// A variable is a local of compiled code. Each links to the one declared before
// it, so a variable also stands for the scope in which it is the innermost.
type variable struct {
	name     string
	value    *value // on the current path
	frame    *frame
	previous *variable

	assignedByClosure bool
	// expired is set when the block of a mutable local ends. Joins no longer merge
	// its value, so a closure that outlives the block cannot use it.
	expired bool
}

func valuesOf(variables []*variable) []*value {
	values := make([]*value, len(variables))
	for i, v := range variables {
		values[i] = v.value
	}
	return values
}

func setValues(variables []*variable, values []*value) {
	for i, v := range values {
		variables[i].value = v
	}
}

// assignments has each name that some code assigns, and whether it does so inside a closure.
type assignments map[string]bool

// assignedIn returns what some statements assign, but for the locals of the functions that they define.
func (c *compiler) assignedIn(stmts ...ast.Stmt) assignments {
	found := assignments{}
	lua51.Resolve(stmts, func(use lua51.Use) {
		c.steps++
		if name, ok := use.Node.(*ast.IdentExpr); ok && use.Assigned && use.Owner == nil {
			found[name.Value] = found[name.Value] || use.Within != nil
		}
	})
	return found
}

// assignedInFunction is assignedIn, for the body of a function.
func (c *compiler) assignedInFunction(fn *ast.FunctionExpr) assignments {
	if c.assignedBy == nil {
		c.assignedBy = map[*ast.FunctionExpr]assignments{}
	}
	if c.assignedBy[fn] == nil {
		c.assignedBy[fn] = c.assignedIn(fn.Stmts...)
	}
	return c.assignedBy[fn]
}

// declare adds a local to the scope. Most locals are never assigned again, and
// branches and joins need not look at those.
func (c *compiler) declare(name string, initial *value) *variable {
	byClosure, isMutable := c.frame.assigned[name]
	v := &variable{name: name, value: initial, frame: c.frame, previous: c.scope, assignedByClosure: byClosure}
	c.scope = v
	if isMutable {
		c.mutable = append(c.mutable, v)
	}
	return v
}

// inScope compiles a block, whose locals end with it.
func (c *compiler) inScope(body func()) {
	scope := c.scope
	mutableCount := len(c.mutable)
	body()
	for _, v := range c.mutable[mutableCount:] {
		v.expired = true
	}
	c.scope = scope
	c.mutable = c.mutable[:mutableCount]
}

// findLocal returns the local of compiled code that a name means, or nil.
func (c *compiler) findLocal(name string) *variable {
	v := c.scope
	for v != nil && v.name != name {
		v = v.previous
	}
	if v != nil && v.expired {
		c.refuse("%s has outlived its block in a closure; pass it as an argument instead", name)
	}
	return v
}

// readName returns the value of a local, an upvalue or a global.
func (c *compiler) readName(name string) *value {
	if v := c.findLocal(name); v != nil {
		return v.value
	}
	closure := c.frame.fn.closure
	v := c.fromLua(c.Constants.Variable(closure, name, c.line), name)
	// A local of the top level may well be nil. A global that is nil is most likely misspelt.
	if v.kind == kindNil && !outer.IsUpvalue(closure, name) {
		return c.refuseUndefined(name)
	}
	return v
}

func (c *compiler) refuseUndefined(name string) *value {
	if name == "s" || name == "id" {
		return c.refuse("%s is not defined here; take it as a parameter: function(s, id)", name)
	}
	if c.Fields.State.Member(name) != nil {
		return c.refuse("%s is not defined; did you mean s.%s?", name, name)
	}
	if name == "bit" || name == "bit32" { // the libraries of LuaJIT and Lua 5.2
		return c.refuse("%s is not defined; %s", name, lua51.BitsHint)
	}
	closure := c.frame.fn.closure
	known := slices.Concat(c.Locals, closure.Proto.DbgUpvalues, Keys(closure.Env))
	for v := c.scope; v != nil; v = v.previous {
		known = append(known, v.name)
	}
	if nearest := suggest.Nearest(name, known); nearest != "" && nearest != name {
		return c.refuse("%s is not defined; did you mean %s?", name, nearest)
	}
	return c.refuse("%s is not defined; declare it as a local, above the function that uses it", name)
}

func (c *compiler) assignName(name string, to *value) {
	v := c.findLocal(name)
	if v == nil {
		c.refuse("%s cannot assign the outer variable %s; keep what threads share in state (s.%s), or declare it local here",
			c.subject, name, name)
		return
	}
	v.value = to
	if c.block == nil || len(c.block.code) == 0 {
		return
	}
	if last := &c.block.code[len(c.block.code)-1]; last.Op.HasDst() && to.operand == ir.R(last.Dst) {
		last.Local = name
	}
}
