package compile

import (
	"slices"

	"github.com/yuin/gopher-lua/ast"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// maxCallDepth bounds helper calls within one another, and so the compiler's own stack.
const maxCallDepth = 200

// A frame is one inlined call.
type frame struct {
	fn       *function
	caller   *frame
	calls    []ir.CallSite // those that led here, outermost first
	assigned assignments   // by the function's body
	done     *label        // where a return goes
	loopExit *label        // where a break goes; nil outside a loop
}

// calls returns the inlined calls that led to the current line.
func (c *compiler) calls() []ir.CallSite {
	if c.frame == nil {
		return nil
	}
	return c.frame.calls
}

// arguments are the values of a call, and how many expressions gave them.
type arguments struct {
	values  []*value
	written int
}

func (c *compiler) arguments(e *ast.FuncCallExpr) arguments {
	return arguments{values: c.exprList(e.Args), written: len(e.Args)}
}

// at returns an argument, or nil if there are too few.
func (args arguments) at(i int) *value { return nth(args.values, i) }

// checkCount refuses a call with too few or too many arguments. As in Lua, the
// spare results of a call among them are dropped.
func (c *compiler) checkCount(args arguments, least, most int, usage string) {
	if len(args.values) < least || args.written > most {
		c.refuse("wrong number of arguments; write %s", usage)
	}
}

// call compiles a call, and returns all of its results.
func (c *compiler) call(e *ast.FuncCallExpr) []*value {
	before := c.goToLine(e)
	defer func() { c.line = before }()

	if e.Receiver != nil {
		receiver := c.expr(e.Receiver)
		return c.callMethod(receiver, e.Method, c.arguments(e))
	}
	callee := c.expr(e.Func)
	if callee.kind != kindBuiltin {
		return c.apply(callee, c.arguments(e))
	}
	// A division on its own is refused, so this form is one operator.
	if quotient, ok := onlyDivision(e.Args); ok && callee.text == "math.floor" {
		return []*value{c.binary(quotient.Lhs, quotient.Rhs, c.floorDivide)}
	}
	if callee.text == "lab.select" {
		return c.selectCall(e.Args)
	}
	// The function is found first. If it is refused, it is the mistake to name, and
	// not the table or the string that it is given.
	compileCall := c.findBuiltin(callee.text)
	return compileCall(c.arguments(e))
}

// onlyDivision returns the a / b that is the whole of some arguments.
func onlyDivision(args []ast.Expr) (*ast.ArithmeticOpExpr, bool) {
	if len(args) != 1 {
		return nil, false
	}
	e, ok := args[0].(*ast.ArithmeticOpExpr)
	return e, ok && e.Operator == "/"
}

// apply calls whichever function a value is.
func (c *compiler) apply(callee *value, args arguments) []*value {
	return c.eachList(callee, func(callee *value) []*value {
		if callee.kind == kindBuiltin {
			return c.findBuiltin(callee.text)(args)
		}
		return c.inline(callee, args.values)
	})
}

// callMethod compiles receiver:name(args).
func (c *compiler) callMethod(receiver *value, name string, args arguments) []*value {
	someTableHasIt := receiver.mayBe(func(v *value) bool {
		return v.kind == kindTable && !c.element(v, text(name)).isNil()
	})
	return c.eachCell(receiver, func(receiver *value) []*value {
		switch receiver.kind {
		case kindCell:
			return c.callCellMethod(receiver, name, args)
		case kindTable:
			method := c.element(receiver, text(name))
			if method.isNil() && someTableHasIt { // as in: if role.run then role:run(s) end
				method = nilOnSomePath
			}
			withSelf := arguments{values: append([]*value{receiver}, args.values...), written: args.written + 1}
			return c.apply(method, withSelf)
		case kindRecord:
			c.refuse("%s has no methods; write a function that takes it, and call %s(%v)", c.describe(receiver), name, receiver.node)
		case kindString, kindMessage:
			c.refuse("%s cannot call string.%s; join a message with .. instead", c.subject, name)
		default:
			c.mistyped(receiver, "what :"+name+" is called on", "a field of the state or a constant table")
		}
		return nil
	})
}

// inline compiles the body of a Lua function in place of a call, and returns its results.
func (c *compiler) inline(callee *value, args []*value) []*value {
	return c.join(c.inlineBody(callee, args))
}

// inlineBody is inline, but leaves the paths at the label to which they return.
func (c *compiler) inlineBody(callee *value, args []*value) (done *label) {
	done = c.newLabel()
	c.checkInlinable(callee, args)
	if c.block == nil {
		return done
	}
	fn := callee.fn
	callFrame := &frame{fn: fn, caller: c.frame, assigned: c.assignedInFunction(fn.tree), done: done}
	if c.frame != nil { // no line calls the actor itself
		c.callCount++
		callFrame.calls = slices.Concat(c.frame.calls, []ir.CallSite{{Line: c.line, ID: c.callCount}})
	}

	callerScope := c.scope
	c.frame = callFrame
	c.scope = fn.scope
	c.inScope(func() {
		for i, name := range fn.tree.ParList.Names {
			c.declare(name, nth(args, i))
		}
		c.statements(fn.tree.Stmts)
		c.jump(done)
	})
	c.frame = callFrame.caller
	c.scope = callerScope
	return done
}

// checkInlinable ends the path unless a call can be inlined.
func (c *compiler) checkInlinable(callee *value, args []*value) {
	if callee.kind == kindBuiltin {
		c.refuse("%s must be a function written in this script, not %s", c.subject, callee.text)
		return
	}
	if callee.kind != kindFunc {
		c.mistyped(callee, "what is called", "a function")
		return
	}
	depth := 0
	reentered := false
	for active := c.frame; active != nil; active = active.caller {
		depth++
		reentered = reentered || *active.fn == *callee.fn
	}
	// A helper that takes a function can be entered again without recursing, as in
	// with_lock(a, function() with_lock(b, f) end). The limit on depth catches
	// those that do recurse.
	takesFunction := slices.ContainsFunc(args, func(arg *value) bool {
		return arg.mayBe(func(v *value) bool { return v.kind == kindFunc })
	})
	switch {
	case reentered && !takesFunction:
		c.refuse("a helper cannot be recursive, since each call is inlined; write a loop")
	case depth > maxCallDepth:
		c.refuse("helper calls are nested past the limit of %d, or are recursive; write a loop", maxCallDepth)
	}
	c.spend(depth)
}
